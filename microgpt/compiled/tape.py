# Generated from docs/appendix/tape.md
# Edit the book, then run scripts/tangle.py. Digest: a5a280d3a792-7c88b9115075
"""The tape: a list of kernel calls, and the arrays that they work on."""

from collections import defaultdict
from enum import IntEnum
from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from microgpt.arrays.tensor import Array
from microgpt.compiled import kernels, layers
from microgpt.compiled.kernels import kernel

MOST_MATRICES = 8  # in one call
AT_ONCE = 512  # tokens, whose activations then stay in the cache
EACH_TOKEN = -1  # in place of a number of rows


class Op(IntEnum):
    """Which kernel to call."""

    ADD = 0
    GATE = 1
    RMSNORM = 2
    GAINED = 3
    ROPE = 4
    SWIGLU = 5  # the last that `play_small` plays
    LINEAR = 6
    LINEAR_BACK = 7
    LINEAR_WEIGHT = 8
    CLEAR = 9
    DROP = 10
    LOOKUP = 11
    LOOKUP_BACK = 12
    RMSNORM_BACK = 13
    GAINED_BACK = 14
    SWIGLU_BACK = 15
    ATTENTION = 16
    CROSS_ENTROPY = 17
    SELECT = 18
    SELECT_BACK = 19
    STORED_LINEAR = 20
    STORED_LINEAR_BACK = 21
    STORED_LOOKUP = 22
    REMEMBER = 23  # in the decoder's cache


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start at a multiple of 64 bytes, where vectors load fastest."""
    size = int(np.prod(shape))
    room = np.zeros(size + 16, dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size].reshape(shape)


class Slot:
    """Stands for a matrix with a row for each token, which is yet to be computed."""

    def __init__(self, tape: "Tape", width: int) -> None:
        self.tape = tape
        self.width = width

    def __add__(self, other: "Slot") -> "Slot":
        if other.width != self.width:
            raise ValueError("cannot add rows of different widths")
        return self.tape.result(Op.ADD, self.width, self, other)


class Tape:
    """Calls that are written down now, to be made for each batch."""

    def __init__(self) -> None:
        self.calls: list[tuple[Op, int, tuple[Any, ...]]] = []
        self.arrays: dict[Slot, Array] = {}

    def call(self, op: Op, *matrices: Any, number: int = 0) -> None:
        """Write down a call on some slots and arrays, and perhaps a `number`."""
        self.calls.append((op, number, matrices))

    def result(self, op: Op, width: int, *matrices: Any, number: int = 0) -> Slot:
        """Write down a call whose last matrix is a new slot, and return that."""
        slot = Slot(self, width)
        self.call(op, *matrices, slot, number=number)
        return slot

    def find_room(self, rows: int, dtype: Any) -> None:
        """Give each slot an array, and pass the array on when the slot is done with."""
        last = {id(x): i for i, call in enumerate(self.calls) for x in call[2]}
        self.arrays.clear()
        spare: dict[int, list[Array]] = defaultdict(list)
        for i, (_, _, matrices) in enumerate(self.calls):
            slots = dict.fromkeys(x for x in matrices if isinstance(x, Slot))
            for slot in slots:
                if slot not in self.arrays:
                    free = spare[slot.width] or [aligned((rows, slot.width), dtype)]
                    self.arrays[slot] = free.pop()
            for slot in slots:
                if last[id(slot)] == i:
                    spare[slot.width].append(self.arrays[slot])

    def table(self) -> Array:
        """The calls as numbers: each matrix is its address, rows and columns."""
        table = np.zeros((len(self.calls), 1 + MOST_MATRICES, 3), np.intp)
        for row, (op, number, matrices) in zip(table, self.calls):
            row[-1] = op, number, 0
            for i, x in enumerate(matrices):
                if isinstance(x, Slot):
                    row[i] = self.arrays[x].ctypes.data, EACH_TOKEN, x.width
                else:
                    row[i] = x.ctypes.data, *x.shape
        return table


@intrinsic
def pointer(typing: Any, address: Any, like: Any) -> Any:
    """An `address`, as that of numbers like those of the array `like`."""
    kind = types.CPointer(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(kind))

    return kind(address, like), emit


@kernel
def matrix(call: Array, i: Any, n: int, like: Array) -> Array:
    """Matrix number `i` of a `call`, for `n` tokens."""
    rows = n if call[i, 1] == EACH_TOKEN else call[i, 1]
    return carray(pointer(call[i, 0], like), (rows, call[i, 2]))


@kernel
def play_small(
    op: int, number: int, a: Array, b: Array, c: Array, d: Array, positions: Array
) -> None:
    """Call one of the small kernels on its matrices."""
    if op == Op.ADD:
        layers.add(a, b, c)
    elif op == Op.GATE:
        layers.gate(a, b, c)
    elif op == Op.RMSNORM:
        kernels.rmsnorm(a, c, b[:, 0])
    elif op == Op.GAINED:
        layers.gained(a, b, c)
    elif op == Op.ROPE:
        layers.rope(a, b, c, positions, number, d)
    else:
        layers.swiglu(a, b, c, d)
