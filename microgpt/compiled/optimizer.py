# Generated from docs/appendix/tape.md
# Edit the book, then run scripts/tangle.py. Digest: e14e2354414e-305c9e7b1fdc
"""The optimizers, with their arithmetic handed to kernels."""

import math
from typing import Any

import numpy as np

from microgpt.arrays import muon
from microgpt.arrays.optimizer import Adam
from microgpt.compiled.entry import entry_points
from microgpt.compiled.threads import Threads
from microgpt.optim import decay_factor, learning_rate


class FusedAdam(Adam):
    """Adam, in one pass over each span."""

    threads: Threads  # the engine's

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.kernel = entry_points().adamw
        self.is_lazy = self.recipe.optimizer == "lazy-adam"
        beta1 = self.recipe.beta1
        beta2 = self.recipe.beta2
        constants = [beta1, beta2, 1 - beta1, 1 - beta2, self.recipe.eps]
        self.numbers = np.array(constants + [0] * 5, self.weights.dtype)

    def sum_of_squares(self) -> float:
        return float(np.einsum("i,i", self.grad, self.grad))  # wakes no other thread

    def move(self, step: int, views: Any, clip: float, decay: float) -> None:
        recipe = self.recipe
        fix1 = 1 / (1 - recipe.beta1 ** (step + 1))
        fix2 = 1 / (1 - recipe.beta2 ** (step + 1))
        self.numbers[5:] = learning_rate(recipe, step), fix1, fix2, clip, decay
        self.kernel(*views, self.numbers, self.is_lazy)


class FusedMuon(muon.Muon, FusedAdam):
    """Muon, with each thread moving some of the matrices."""

    def move_stack(self, step: int, names: list[str], clip: float) -> None:
        if self.orthogonalize is not muon.orthogonalize:
            return super().move_stack(step, names, clip)
        recipe = self.recipe
        dtype = self.weights.dtype
        quintics = np.array(muon.QUINTICS, dtype)
        calls = []
        for name in names:
            w = self.matrices[name]
            rate = learning_rate(recipe, step) * muon.ADAM_RMS * math.sqrt(max(w.shape))
            decay = decay_factor(recipe, step) if self.decayed[name] else 1.0
            numbers = [recipe.beta1, (1 - recipe.beta1) * clip, rate, decay]
            numbers += [muon.NEGLIGIBLE, muon.EPS]
            arrays = w, self.gradients[name], self.momenta[name]
            calls.append((*arrays, np.array(numbers, dtype), quintics))
        count = self.threads.worth(len(quintics) * len(calls) * w.size * min(w.shape))
        kernel = entry_points().muon
        self.threads.map(lambda i: [kernel(*call) for call in calls[i::count]], count)
