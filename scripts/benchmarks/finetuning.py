"""The experiments of chapters 35 to 37, on the tiny model, from five seeds.

    python -m scripts.benchmarks.finetuning

It writes scripts/figures/finetuning.json, in which each result is a list by seed.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from microgpt.arrays.engine import ArrayEngine
from microgpt.inference.answers import accuracy
from microgpt.inference.score import score
from microgpt.models.lora import A, adapters
from microgpt.optim import Recipe
from microgpt.text import sums
from microgpt.text.examples import Example, line_example
from microgpt.text.modes import LINES
from microgpt.training.objectives import sft
from microgpt.training.tiny import CONFIG, TOKENIZER, pretrain
from microgpt.weights import Weights
from scripts.benchmarks.record import save

Task = Callable[[int, int], sums.Question]
SEEDS = range(5)
STEPS = 200
EVERY = 10  # steps between the points of a curve
RATE = 0.002
LORA_RATE = 0.01
MENDING = 4  # times lower, the rates for a task that needs only a small change
RANKS = (1, 2, 4, 8, 16)
PAIRS, HELD_OUT = sums.split_pairs()
EASY = [pair for pair in HELD_OUT if not sums.carries(*pair)]


def bracketed(a: int, b: int) -> sums.Question:
    return f"<{a}+{b}>", str(a + b)


def swapped(a: int, b: int) -> sums.Question:
    return f"{a},{b}=", f"{b},{a}"


def examples(task: Task) -> list[Example]:
    return [line_example(TOKENIZER, *task(*pair)) for pair in PAIRS[:1000]]


def right(weights: Weights, task: Task, pairs: list[sums.Pair] = HELD_OUT) -> float:
    questions = [task(*pair) for pair in pairs]
    return accuracy(ArrayEngine(CONFIG, weights), TOKENIZER, questions).share


def start(weights: Weights, rate: float, frozen: Any = ()) -> ArrayEngine:
    recipe = Recipe(STEPS, rate, optimizer="adam", clip=1, frozen=frozenset(frozen))
    return ArrayEngine(CONFIG, weights, recipe)


def tuned(engine: ArrayEngine, data: list[Example], seed: int) -> Weights:
    list(sft(engine, data, 16, seed))
    return engine.weights()


def judging(base: Weights, seed: int) -> dict[str, Any]:
    """Two teachers who are equally hard to predict, and a test that has leaked."""
    found = {}
    other = pretrain(ArrayEngine, seed, sums.teacher_lines(PAIRS, seed, 0.4))
    for careless, weights in [(0.6, base), (0.4, other)]:
        text = "\n".join(sums.teacher_lines(HELD_OUT, 1, careless))
        loss = score(ArrayEngine(CONFIG, weights), TOKENIZER, LINES, text).loss
        found[f"careless {careless}"] = [loss, right(weights, sums.question)]
    test = HELD_OUT[:100]
    fresh = [(a, b) for a, b in HELD_OUT[100:] if (b, a) not in test]
    leak = ["".join(sums.question(*pair)) for pair in test]
    leaked = pretrain(ArrayEngine, seed, sums.teacher_lines(PAIRS, seed) + leak * 40)
    for name, weights in [("clean", base), ("leaked", leaked)]:
        found[name] = [right(weights, sums.question, part) for part in (test, fresh)]
    return found


def masking(base: Weights, seed: int) -> dict[str, Any]:
    """The new task and the old, after tuning with the mask and without it."""
    masked = examples(bracketed)
    unmasked = [Example(e.tokens[:1], e.tokens[1:]) for e in masked]
    found = {}
    for name, data in [("masked", masked), ("unmasked", unmasked)]:
        weights = tuned(start(base, RATE), data, seed)
        found[name] = [right(weights, bracketed), right(weights, sums.question, EASY)]
    return found


def forgetting(base: Weights, seed: int) -> dict[str, Any]:
    """Curves of the new task and the old, under each remedy."""
    data = examples(swapped)
    lines = sums.teacher_lines(PAIRS[1000:1500], 0)[:500]
    old = [line_example(TOKENIZER, line[:6], line[6:]) for line in lines]
    runs = {
        "plain": (start(base, RATE), data),
        "a quarter of the rate": (start(base, RATE / 4), data),
        "replay": (start(base, RATE), data + old),
        "LoRA": (start(base | adapters(base, 2, seed), LORA_RATE, base), data),
    }

    def both(weights: Weights) -> list[float]:
        return [
            right(weights, swapped, HELD_OUT[:200]),
            right(weights, sums.question, EASY[:200]),
        ]

    found = {}
    for name, (engine, taught) in runs.items():
        steps = sft(engine, taught, 16, seed)
        later = [both(engine.weights()) for s in steps if s.number % EVERY == 0]
        found[name] = [both(base), *later]
    return found


def ranks(base: Weights, seed: int, task: Task, gentler: float) -> dict[str, Any]:
    """A free change of the layers' matrices, its best parts, and adapters."""
    data = examples(task)
    names = [name for name in base if name + A in adapters(base, 1)]
    free = tuned(start(base, RATE / gentler, base.keys() - names), data, seed)
    parts = {n: np.linalg.svd(free[n] - base[n], full_matrices=False) for n in names}
    found: dict[str, Any] = {"free": right(free, task), "cut": [], "LoRA": []}
    for r in RANKS:
        cut = {
            n: base[n] + u[:, :r] * s[:r] @ vt[:r] for n, (u, s, vt) in parts.items()
        }
        found["cut"].append(right(base | cut, task))
        engine = start(base | adapters(base, r, seed), LORA_RATE / gentler, base)
        found["LoRA"].append(right(tuned(engine, data, seed), task))
    return found


def main() -> None:
    results: dict[str, dict[str, list[Any]]] = {}
    for seed in SEEDS:
        base = pretrain(ArrayEngine, seed)
        experiments = {
            "judging": judging(base, seed),
            "masking": masking(base, seed),
            "forgetting": forgetting(base, seed),
            "carrying": ranks(base, seed, sums.question, MENDING),
            "swapping": ranks(base, seed, swapped, 1),
        }
        for experiment, found in experiments.items():
            for name, value in found.items():
                results.setdefault(experiment, {}).setdefault(name, []).append(value)
    save("finetuning", {"every": EVERY, "ranks": RANKS, **results})


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
