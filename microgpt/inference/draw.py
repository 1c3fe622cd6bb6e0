# Generated from docs/appendix/model.md
# Edit the book, then run scripts/tangle.py. Digest: a85d0e2ab8d5-6ba8fe101140
"""Drawing quickly from a large vocabulary, or for many texts."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from microgpt.sample import Chooser

MANY_TOKENS = 2000
BLOCK = 256


def pinned(odds: Any, pin: float) -> int:
    """Whose stretch holds the `pin`, from 0 to 1, if the `odds` are laid end to end."""
    ends = np.add.reduceat(odds, np.arange(0, len(odds), BLOCK)).cumsum()
    distance = pin * ends[-1]
    block = int(ends.searchsorted(distance, "right"))
    distance -= ends[block - 1] if block else 0
    ends = odds[block * BLOCK : (block + 1) * BLOCK].cumsum()
    distance = min(distance, np.nextafter(ends[-1], 0))  # the two sums may differ
    return block * BLOCK + int(ends.searchsorted(distance, "right"))


@np.errstate(over="ignore")
def odds_of(logits: Any, temperature: Any) -> Any:
    """The probabilities, before they are divided by their total."""
    odds = logits - logits.max(axis=-1, keepdims=True)
    odds /= temperature
    return np.exp(odds, out=odds)


def survivors(logits: Any, temperature: float, top_k: int, top_p: float) -> Any:
    """The ids that are left by a `top_k` or, if that is 0, by a `top_p` alone."""
    if top_k:
        ids = np.flatnonzero(logits >= np.partition(logits, -top_k)[-top_k])
    else:
        odds = odds_of(logits, temperature)
        total = odds.sum()
        ids = np.flatnonzero(odds >= min(1, (1 - top_p) * total / len(odds)))
    shortlist = logits[ids]
    best = np.sort(shortlist)[::-1][: top_k or None]
    ends = odds_of(best, temperature).cumsum()
    last = ends[:-1].searchsorted(top_p * (ends[-1] if top_k else total))
    kept = shortlist > best[last]
    tied = np.flatnonzero(shortlist == best[last])
    kept[tied[: last + 1 - kept.sum()]] = True
    return ids[kept]


def draw(logits: Any, pin: float, temperature: float, top_k: int, top_p: float) -> int:
    """The token that `pin` picks from the trimmed probabilities."""
    if temperature == 0:
        return int(logits.argmax())
    top_k = top_k if top_k < len(logits) else 0
    if not top_k and top_p == 1:
        return pinned(odds_of(logits, temperature), pin)
    ids = survivors(logits, temperature, top_k, top_p)
    return int(ids[pinned(odds_of(logits[ids], temperature), pin)])


@dataclass
class Untrimmed:
    """A chooser that may draw any token, at a `temperature` above 0."""

    choose: Chooser
    rng: random.Random
    temperature: float

    def __call__(self, logits: Sequence[float]) -> int:
        return self.choose(logits)


def draw_each(choosers: list[Untrimmed], logits: Any) -> list[int]:
    """The token that each of `choosers` would pick from its own row of `logits`."""
    temperatures = np.array([chooser.temperature for chooser in choosers])
    pins = np.array([chooser.rng.random() for chooser in choosers])
    odds = odds_of(np.asarray(logits), temperatures[:, None])
    ends = (odds / odds.sum(axis=1, keepdims=True)).cumsum(axis=1)
    passed = ends <= pins[:, None] * ends[:, -1:]
    return list(passed.sum(axis=1).tolist())
