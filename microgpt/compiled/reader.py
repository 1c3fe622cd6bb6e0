# Generated from docs/appendix/decoding.md
# Edit the book, then run scripts/tangle.py. Digest: 26990c37e1a4-0b9a87596ca7
"""Recording and playing the tape with which a model reads tokens into a cache."""

from threading import Lock
from typing import Any

import numpy as np

from microgpt.arrays.tensor import Array, Tensor
from microgpt.compiled.crew import Crew
from microgpt.compiled.entry import entry_points
from microgpt.compiled.recorder import TOKENS, Recorder, require
from microgpt.compiled.stored import LANES, OUTPUTS
from microgpt.compiled.tape import Op, Slot, aligned
from microgpt.compiled.tasks import DONE
from microgpt.compiled.threads import Threads
from microgpt.config import Config
from microgpt.models.architecture import Ops, architecture
from microgpt.weights import Weights

AT_ONCE = 256  # tokens


class DecodingRecorder(Recorder):
    """The layers of a forward pass on weights as they are stored, with a cache."""

    def reads_stored(self, w: Any) -> bool:
        return True

    def attend(self, layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        config = self.config
        require(k.data.width == v.data.width == config.kv_heads * config.head_size)
        require(q.data.width == config.n_embd and layer < config.n_layer)
        self.tape.call(Op.REMEMBER, k.data, v.data, number=layer)
        y = self.tape.result(Op.ATTENTION, config.n_embd, q.data, number=layer)
        return Tensor(y)


class Reader:
    """A model's tape for decoding, which all its decoders share."""

    def __init__(
        self, config: Config, head: str, weights: Weights, threads: Threads
    ) -> None:
        self.config = config
        self.threads = threads
        recorder = DecodingRecorder(config, np.dtype(np.float32))
        self.tape = recorder.tape
        params = {name: Tensor(w) for name, w in weights.items()}
        op = Ops(recorder, params, recorder.attend)
        positions = np.arange(config.block_size)
        x = architecture(config.arch).forward(op, config, TOKENS, positions)
        logits: Slot = op.linear(recorder.select(x), head).data
        self.tape.find_room(AT_ONCE, np.float32)
        self.table = self.tape.table()
        self.logits = self.tape.arrays[logits]
        panel = OUTPUTS * max(w.shape[1] for w in weights.values()) // LANES
        shape = (max(panel, 2 * config.block_size + config.head_size), LANES)
        self.rooms = [aligned(shape, np.float32) for _ in range(threads.count)]
        self.crew = Crew(threads.count)
        self.lock = Lock()

    def tiles(self, texts: Array) -> Array:
        """The first and the stop of each vector's worth of one text's queries."""
        group = self.config.n_head // self.config.kv_heads
        edges = [0, *(np.flatnonzero(np.diff(texts)) + 1).tolist(), len(texts)]
        found = []
        for start, stop in zip(edges, edges[1:]):
            for first in range(start * group, stop * group, LANES):
                found.append((first, min(first + LANES, stop * group)))
        return np.array(found, np.intp)

    def read(self, rows: Array, wanted: Array, cache: Array) -> Array:
        """Add `rows` (tokens, positions, texts) to the cache. Gives `wanted` logits."""
        given = rows, self.tiles(rows[2]), wanted, cache, len(self.rooms)
        args = self.table, given, np.zeros(2 * DONE, np.intp)
        play = entry_points().decode
        with self.lock, self.crew.at_work() as count:
            for room in self.rooms[1:count]:
                self.threads.pool.submit(play, room, *args)
            play(self.rooms[0], *args)
            return self.logits[: len(wanted)].astype(float)
