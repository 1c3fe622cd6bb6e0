# Generated from docs/appendix/decoding.md
# Edit the book, then run scripts/tangle.py. Digest: aa585b307d0e-b101f2f0142c
"""Playing a decoder's tape on several threads, which take its tasks in turn."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from microgpt.arrays.tensor import Array
from microgpt.compiled import layers
from microgpt.compiled.cached import cached_attention, remember
from microgpt.compiled.kernels import kernel
from microgpt.compiled.lanes import LANE_BYTES
from microgpt.compiled.stored import BYTES, expand, prefetch, stored_linear
from microgpt.compiled.tape import EACH_TOKEN, Op, matrix, play_small

TOKENS = 16  # in one task of a small kernel
TAKEN = 0  # the places of the two counters, which are in different cache lines
DONE = 16
MOST_AHEAD = 2**18  # bytes to fetch while waiting


@intrinsic
def count_one(typing: Any, counters: Any, i: Any) -> Any:
    """Add 1 to `counters[i]` in one indivisible step, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counters)(context, builder, args[0]).data
        address = builder.gep(data, [args[1]])
        return builder.atomic_rmw("add", address, args[1].type(1), "acq_rel")

    return types.intp(counters, types.intp), emit


@intrinsic
def counted(typing: Any, counters: Any, i: Any) -> Any:
    """`counters[i]`, read afresh, and with it all that was written before it rose."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counters)(context, builder, args[0]).data
        return builder.load_atomic(builder.gep(data, [args[1]]), "acquire", 8)

    return types.intp(counters, types.intp), emit


@kernel
def run_task(call: Array, task: int, n: int, given: Any, room: Array) -> None:
    """One task of a `call` on `n` tokens."""
    rows, tiles, wanted, cache, threads = given
    op = call[-1, 0]
    number = call[-1, 1]
    a = matrix(call, np.intp(0), n, room)
    b = matrix(call, np.intp(1), n, room)
    c = matrix(call, np.intp(2), n, room)
    d = matrix(call, np.intp(3), n, room)
    codes = matrix(call, np.intp(1), n, BYTES)
    w = codes, matrix(call, np.intp(2), n, BYTES), number
    mine = slice(task * TOKENS, (task + 1) * TOKENS)
    if op == Op.STORED_LINEAR:
        start = len(codes) * task // threads
        stored_linear(a, w, start, len(codes) * (task + 1) // threads, room, d)
    elif op == Op.ATTENTION:
        tile, head = divmod(task, cache.shape[3])
        cached_attention(a, rows, tiles[tile], head, cache[number], room, b)
    elif op == Op.REMEMBER:
        remember(a[mine], b[mine], rows[2][mine], rows[1][mine], cache[number])
    elif op == Op.STORED_LOOKUP:
        for i in range(mine.start, min(mine.stop, n)):
            expand(w, rows[a.shape[1], i], d, i)
    elif op == Op.SELECT:
        every = matrix(call, np.intp(0), rows.shape[1], room)
        layers.lookup(every, wanted[mine], b[mine])
    else:
        b = b[mine] if call[1, 1] == EACH_TOKEN else b  # a weight or a table is whole
        c = c[mine] if call[2, 1] == EACH_TOKEN else c
        play_small(op, number, a[mine], b, c, d[mine], rows[1][mine])


@kernel
def by_token(call: Array) -> bool:
    """Whether `call` is a small kernel, in which each token needs only its own rows."""
    op = call[-1, 0]
    return bool(op != Op.STORED_LINEAR and op != Op.ATTENTION and op != Op.SELECT)


@kernel
def wait(counters: Array, needed: int, call: Array, part: float) -> None:
    """Wait for `needed` tasks. Meanwhile, fetch the weights from this `part` on."""
    codes = matrix(call, np.intp(1), 0, BYTES)
    most = min(MOST_AHEAD, codes.size) if call[-1, 0] == Op.STORED_LINEAR else 0
    ahead = 0
    while counted(counters, DONE) < needed:
        if ahead < most:
            prefetch(codes, int(part * len(codes)), ahead)
            ahead += LANE_BYTES


@kernel
def take_tasks(table: Array, given: Any, counters: Array, room: Array) -> None:
    """Do whichever task is next, until all have been done by someone."""
    rows, tiles, wanted, cache, threads = given
    n = rows.shape[1]
    task = count_one(counters, TAKEN)
    start = 0  # the number of this call's first task
    needed = 0  # how many tasks must be done before any of this call's
    i = 0
    while i < len(table):
        call = table[i]
        op = call[-1, 0]
        n = len(wanted) if op == Op.SELECT else n
        count = (n + TOKENS - 1) // TOKENS
        if op == Op.STORED_LINEAR:
            count = threads
        elif op == Op.ATTENTION:
            count = len(tiles) * cache.shape[3]
        before = table[i - 1]
        both_linear = op == before[-1, 0] == Op.STORED_LINEAR
        if not (both_linear and call[0, 0] == before[0, 0]):
            needed = start
        stop = i + 1
        while stop < len(table) and by_token(call) and by_token(table[stop]):
            stop += 1
        while task < start + count:
            wait(counters, needed, call, (task - start) / count)
            for each in table[i:stop]:
                run_task(each, task - start, n, given, room)
            count_one(counters, DONE)
            task = count_one(counters, TAKEN)
        start += count
        i = stop
    wait(counters, start, table[0], 0.0)
