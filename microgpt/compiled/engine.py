# Generated from docs/appendix/tape.md
# Edit the book, then run scripts/tangle.py. Digest: 3661e748a7df-a1be23d0b2fa
"""The engine that is built on kernels."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from types import SimpleNamespace

import numpy as np

from microgpt.arrays.engine import ArrayEngine
from microgpt.arrays.optimizer import Adam, unflatten
from microgpt.arrays.tensor import Array, Tensor
from microgpt.batches import Batch, count_targets, share, target_weights
from microgpt.compiled.entry import entry_points, is_compiled
from microgpt.compiled.optimizer import FusedAdam, FusedMuon
from microgpt.compiled.packing import LISTS
from microgpt.compiled.recorder import record
from microgpt.compiled.tape import AT_ONCE, Tape, aligned
from microgpt.compiled.threads import WORK_FOR_A_THREAD, Threads
from microgpt.config import Config
from microgpt.engine import Engine
from microgpt.models.architecture import model_size, unchanged
from microgpt.models.dropout import dropout_mask
from microgpt.optim import Recipe
from microgpt.weights import Weights
from typing import Any

from microgpt.compiled.decoder import CompiledDecoder
from microgpt.compiled.reader import Reader
from microgpt.compiled.stored import OUTPUTS
from microgpt.models import lora
from microgpt.models.limits import LARGE_MODEL
from microgpt.models.quantize import GROUP, is_compact

NO_WEIGHTS = np.zeros(0)
NO_DRAWS = np.zeros((0, 1, 1), np.uint8)
ALIGNED = SimpleNamespace(  # the optimizer's `xp`
    zeros_like=lambda a: aligned(a.shape, a.dtype), stack=np.stack
)


@lru_cache(64)
def equal_weights(n: int) -> Array:
    """The weights that make a mean of `n` targets."""
    return np.full(n, 1 / n)


class Worker:
    """Plays a tape of its own on some texts, and adds to a `grad` of its own."""

    def __init__(self, tape: Tape, limits: Array, panel: Any, grad: Array) -> None:
        self.tape = tape  # which keeps alive all that the table points to
        self.limits = limits
        self.panel = panel
        self.grad = grad
        self.play = entry_points().play
        self.make_room(AT_ONCE)

    def make_room(self, n: int) -> None:
        """Get ready for up to `n` tokens."""
        self.tape.find_room(n, self.grad.dtype)
        self.table = self.tape.table()
        self.logprobs = np.zeros(n, self.grad.dtype)
        self.rows = np.zeros((LISTS, n), np.intp)

    def run(
        self, batch: Batch, n: int, weights: Array, draws: Array, threshold: int
    ) -> list[float]:
        """The `n` log-probabilities or, given `weights`, the terms of the loss."""
        if n > AT_ONCE and len(batch) > 1:
            found = []
            for texts, rows in (share(batch, 0, 2), share(batch, 1, 2)):
                half = rows.stop - rows.start, weights[rows], draws[rows], threshold
                found += self.run(texts, *half)
            return found
        if n > len(self.logprobs):
            self.make_room(n + n // 8)
        tokens: list[int] = []
        for text in batch:
            tokens += text
            tokens.append(-1)
        given: Any = np.array(tokens, np.intp), weights, draws, threshold
        given += self.limits, self.rows
        loss = self.play(self.logprobs, self.table, self.panel, *given)
        return [loss] if len(weights) else self.logprobs[:n].tolist()


class CompiledEngine(ArrayEngine):
    """Machine code, in the precision of the weights that it is given."""

    update = Engine.update

    def __init__(
        self, config: Config, weights: Weights, recipe: Recipe | None = None
    ) -> None:
        super().__init__(config, weights, recipe)
        for tensor in self.params.values():
            tensor.data = np.ascontiguousarray(tensor.data, self.dtype)
        for name, matrix in weights.items():
            if is_compact(matrix):
                self.params[name] = Compact(matrix)
        self.size = model_size(config)
        self.threads = Threads()
        self.workers: dict[tuple[bool, int], Worker] = {}
        self.reader: Any = None  # for decoding
        self.padded: Weights = {}  # the adapters, as the reader has them
        self.announce: Callable[[], None] = lambda: None  # called before compiling

    @cached_property
    def optimizer(self) -> Adam:
        shapes = {name: self.params[name].data.shape for name in self.trained}
        flat = aligned((sum(r * c for r, c in shapes.values()),), self.dtype)
        for name, view in unflatten(flat, shapes).items():
            view[:] = self.params[name].data
            self.params[name] = Tensor(view)
        self.workers.clear()  # their tapes point to where the weights were
        self.reader = None
        kind = FusedMuon if self.recipe.optimizer == "muon" else FusedAdam
        fused = kind(ALIGNED, flat, shapes, self.recipe, self.trained, self.size)
        fused.threads = self.threads
        return fused

    def worker(self, training: bool, thread: int) -> Worker:
        """The worker for one thread, made when it is first wanted."""
        if (training, thread) not in self.workers:
            grad = np.zeros(0, self.dtype)
            grads = {}
            if training:
                grad = self.optimizer.grad
                grad = ALIGNED.zeros_like(grad) if thread else grad
                grads = unflatten(grad, self.optimizer.shapes)
            config = self.config
            dropout = training and self.recipe.dropout > 0
            tape = record(config, self.head, self.as_held(), grads, dropout)
            panel = self.panel()
            if not is_compiled(self.dtype.name, stored=panel is not None):
                self.announce()
            sharing = self.size >= LARGE_MODEL and not dropout
            limits = np.array([config.vocab_size, config.block_size, sharing], np.intp)
            self.workers[training, thread] = Worker(tape, limits, panel, grad)
        return self.workers[training, thread]

    def needs_python(self) -> bool:
        """Whether anything has been replaced that the kernels would pass over."""
        return (
            self.hook is not unchanged
            or self.layers is not ArrayEngine.layers
            or self.attention is not ArrayEngine.attention
        )

    def share_out(
        self, batch: Batch, n: int, weights: Array, draws: Array, threshold: int
    ) -> list[float]:
        """`Worker.run`, with as many threads as the batch is worth."""
        training = len(weights) > 0
        first = self.worker(training, 0)
        if n * self.size < WORK_FOR_A_THREAD:
            first.grad.fill(0)
            return first.run(batch, n, weights, draws, threshold)
        count = self.threads.worth(n * self.size)
        team = [self.worker(training, thread) for thread in range(count)]

        def work(thread: int) -> list[float]:
            texts, rows = share(batch, thread, count)
            team[thread].grad.fill(0)
            mine = rows.stop - rows.start, weights[rows], draws[rows], threshold
            return team[thread].run(texts, *mine)

        parts = self.threads.map(work, count)
        for other in team[1:]:
            first.grad += other.grad
        return [number for part in parts for number in part]

    def logprobs(self, batch: Batch) -> list[float]:
        if self.needs_python():
            return super().logprobs(batch)
        return self.share_out(batch, count_targets(batch), NO_WEIGHTS, NO_DRAWS, 0)

    def backward(self, batch: Batch, weights: Sequence[float] | None = None) -> float:
        if self.needs_python():
            return super().backward(batch, weights)
        n = count_targets(batch)
        factors = equal_weights(n)
        if weights is not None:
            factors = np.array(target_weights(batch, weights), float)
        draws = NO_DRAWS
        threshold = 0
        if self.recipe.dropout:
            mask = dropout_mask(self.config, self.recipe, self.step, n)
            draws = self.draws(mask)
            threshold = mask.threshold
        return sum(self.share_out(batch, n, factors, draws, threshold))

    def compile(self) -> None:
        """Make the kernels ready."""
        self.logprobs([[0, 0]])

    def usable(self, weights: Weights) -> Weights:
        """`weights`, with nothing yet in the place of those that are compact."""
        nothing = np.zeros((0, 0), np.float32)
        return {name: nothing if is_compact(w) else w for name, w in weights.items()}

    def as_held(self) -> Weights:
        """The weights, with those left compact that the kernels can read so."""
        found = {}
        for name, tensor in self.params.items():
            stored = getattr(tensor, "stored", None)
            rows, columns = (1, 1) if stored is None else stored.shape
            suits = rows > 1 and columns % GROUP == 0 and self.dtype == np.float32
            found[name] = stored if suits else tensor.data
        return found

    def panel(self) -> Any:
        """Room to expand a few rows of any compact matrix, if there is one."""
        widths = [w.shape[1] for w in self.as_held().values() if is_compact(w)]
        return aligned((OUTPUTS, max(widths)), self.dtype) if widths else None

    def for_reader(self) -> Weights:
        """`as_held`, with fresh copies of any adapters, padded to whole groups."""
        found = self.as_held()
        for name, w in found.items():
            if name.endswith((lora.A, lora.B)):
                if name not in self.padded:
                    shape = list(w.shape)
                    axis = 0 if name.endswith(lora.A) else 1  # that of the rank
                    shape[axis] += -shape[axis] % GROUP
                    self.padded[name] = aligned(tuple(shape), self.dtype)
                found[name] = self.padded[name]
                found[name][: w.shape[0], : w.shape[1]] = w
        return found

    def decoder(self) -> Any:
        weights = self.for_reader()
        widths = (w.shape[1] for w in weights.values())
        suits = all(width % GROUP == 0 for width in widths)
        suits &= self.size >= LARGE_MODEL and self.dtype == np.float32
        if not suits or self.needs_python():
            return super().decoder()
        if self.reader is None:
            if not is_compiled("float32", "decode", stored=True):
                self.announce()
            self.reader = Reader(self.config, self.head, weights, self.threads)
        return CompiledDecoder(self.reader, super().decoder)


class Compact(Tensor):
    """A matrix in few bits, which is expanded if its `data` is wanted."""

    def __init__(self, stored: Any) -> None:
        super().__init__(None)
        del self.data
        self.stored = stored

    @cached_property
    def data(self) -> Array:
        return np.asarray(self.stored, np.float32)
