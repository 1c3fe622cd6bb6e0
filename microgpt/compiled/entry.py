# Generated from docs/appendix/tape.md
# Edit the book, then run scripts/tangle.py. Digest: 3104801c616f-7da2d9948c00
"""Playing a tape, and the functions through which Python calls the kernels."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types

from microgpt.arrays.tensor import Array
from microgpt.compiled import kernels, layers
from microgpt.compiled.attention import attention
from microgpt.compiled.kernels import OPTIONS
from microgpt.compiled.matmul import add_matmul, matmul
from microgpt.compiled.muon import move_matrix
from microgpt.compiled.packing import POSITION, SOURCE, unpack
from microgpt.compiled.tape import Op, matrix, play_small
from microgpt.compiled.stored import play_stored
from microgpt.compiled.tasks import take_tasks


class Entries(NamedTuple):
    """The compiled functions that Python calls."""

    play: Any
    adamw: Any
    muon: Any
    decode: Any


@cache
def entry_points() -> Entries:
    """Each is compiled on its first call, or else read from disk."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()

    def play(logprobs: Array, table: Array, panel: Any, *rest: Any) -> float:
        _ = digest
        texts, weights, draws, threshold, limits, rows = rest
        n_rows, n_targets = unpack(texts, weights, limits, rows)
        n = n_rows
        loss = 0.0
        for call in table:
            op = call[-1, 0]
            number = call[-1, 1]
            a = matrix(call, np.intp(0), n, logprobs)
            b = matrix(call, np.intp(1), n, logprobs)
            c = matrix(call, np.intp(2), n, logprobs)
            d = matrix(call, np.intp(3), n, logprobs)
            e = matrix(call, np.intp(4), n, logprobs)
            f = matrix(call, np.intp(5), n, logprobs)
            if op <= Op.SWIGLU:
                play_small(op, number, a, b, c, d, rows[POSITION])
            elif op == Op.LINEAR:
                matmul(a, b.T, c)
            elif op == Op.LINEAR_BACK:
                matmul(a, b, c)
            elif op == Op.LINEAR_WEIGHT:
                add_matmul(a.T, b, c)
            elif op == Op.CLEAR:
                layers.clear(a)
            elif op == Op.DROP:
                layers.drop(a, draws, number, threshold, b)
            elif op == Op.LOOKUP:
                layers.lookup(a, rows[number], b)
            elif op == Op.LOOKUP_BACK:
                layers.lookup_back(a, rows[number], b)
            elif op == Op.RMSNORM_BACK:
                kernels.rmsnorm_back(a, b, c[:, 0], d)
            elif op == Op.GAINED_BACK:
                layers.gained_back(a, b, c)
            elif op == Op.SWIGLU_BACK:
                layers.swiglu_back(a, b, c, d, e, f)
            elif op == Op.ATTENTION:
                g_k = matrix(call, np.intp(6), n, logprobs)
                g_v = matrix(call, np.intp(7), n, logprobs)
                attention((b, c, d, e), (f, g_k, g_v), rows, number, a)
            elif op == Op.SELECT:
                n = n_targets
                layers.lookup(a, rows[SOURCE], matrix(call, np.intp(1), n, logprobs))
            elif op == Op.SELECT_BACK:
                n = n_rows
                grad = matrix(call, np.intp(1), n, logprobs)
                layers.clear(grad)
                layers.lookup_back(a, rows[SOURCE], grad)
            elif op == Op.CROSS_ENTROPY:
                loss = layers.cross_entropy(a, rows, weights, logprobs)
            elif panel is not None:
                play_stored(call, n, rows, panel)
        return loss

    def adamw(w: Any, g: Any, m: Any, v: Any, numbers: Any, lazy: bool) -> None:
        _ = digest
        kernels.adamw(w, g, m, v, numbers, lazy)

    def muon(w: Array, g: Array, m: Array, numbers: Array, quintics: Array) -> None:
        _ = digest
        move_matrix(w, g, m, numbers, quintics)

    def decode(room: Array, table: Array, given: Any, counters: Array) -> None:
        _ = digest
        take_tasks(table, given, counters, room)

    compiled = Entries(*map(njit(**OPTIONS), (play, adamw, muon, decode)))
    with suppress(RuntimeError):  # nowhere to write: then we compile every time
        for function in compiled:
            function.enable_caching()
    return compiled


def is_compiled(dtype: str, name: str = "play", stored: bool = False) -> bool:
    """Whether an entry point is in hand, for this source and this processor."""
    entry = getattr(entry_points(), name)
    index = getattr(entry._cache, "_cache_file", None)
    keys = index._load_index() if index else ()
    codegen = entry.targetctx.codegen()
    ready = [key[0] for key in keys if key == entry._cache._index_key(key[0], codegen)]
    return any(
        str(kinds[0].dtype) == dtype and (types.none not in kinds) == stored
        for kinds in [*ready, *entry.signatures]
    )
