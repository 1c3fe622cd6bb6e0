"""The runs of chapter 40, from five seeds: sifted data, and a calculator.

    python -m scripts.benchmarks.frontier

It writes scripts/figures/frontier.json. The runs on the page are those of seed 0.
"""

import argparse
import random
import re
from collections.abc import Callable

from microgpt.arrays.engine import ArrayEngine
from microgpt.inference.answers import accuracy, replies, reply_text
from microgpt.models.init import fresh_weights
from microgpt.optim import Recipe
from microgpt.text.examples import Example, joined, line_example
from microgpt.text.modes import LINES
from microgpt.text.sums import question, split_pairs, teacher_lines
from microgpt.training.objectives import sft
from microgpt.training.tiny import CONFIG, TOKENIZER, pretrain
from scripts.benchmarks.feedback import SEEDS, TEST, start
from scripts.benchmarks.record import save

RECIPE = Recipe(300, 0.01, 0.9, optimizer="muon", clip=1)
HELD_OUT = 200


def plausible(line: str) -> bool:
    """Whether a sum survives casting out nines."""
    sides = line.replace("+", "").split("=")
    left, right = (sum(map(int, side)) for side in sides)
    return left % 9 == right % 9


def alone(a: int, b: int) -> Example:
    return line_example(TOKENIZER, *question(a, b))


def with_tool(a: int, b: int) -> Example:
    call = line_example(TOKENIZER, f"{a}+{b}=", f"<{a}+{b}>")
    result = TOKENIZER.encode(str(a + b))
    ending = [*TOKENIZER.encode(f"={a + b}"), TOKENIZER.boundary]
    return joined([call, Example(call.tokens + result, ending)])[0]


def solve(engine: ArrayEngine, asked: str) -> str:
    """The whole text that the model and the calculator write between them."""
    tokens = LINES.opening(TOKENIZER, asked)
    while len(tokens) < CONFIG.block_size:
        [reply] = replies(engine, TOKENIZER, [tokens], 10)
        tokens += reply
        call = re.fullmatch(r"<(\d+)\+(\d+)>", reply_text(TOKENIZER, reply))
        if not call:
            break
        tokens += TOKENIZER.encode(str(int(call[1]) + int(call[2])))
    return TOKENIZER.decode(tokens)


def long_sums(example: Callable[[int, int], Example], seed: int) -> int:
    """How many held-out sums of three digits a new model gets right."""
    drawn = random.Random(seed).sample(range(900 * 900), 5000 + HELD_OUT)
    sums = [(100 + n // 900, 100 + n % 900) for n in drawn]
    engine = start(fresh_weights(CONFIG, seed, 0.125), RECIPE)
    list(sft(engine, [example(a, b) for a, b in sums[HELD_OUT:]], 16, seed))
    asked = (question(a, b) for a, b in sums[:HELD_OUT])
    return sum(solve(engine, q).endswith(f"={answer}") for q, answer in asked)


def record(seed: int) -> dict[str, float]:
    kept = list(filter(plausible, teacher_lines(split_pairs()[0], seed)))
    sifted = ArrayEngine(CONFIG, pretrain(ArrayEngine, seed, kept))
    return {
        "sifted": accuracy(sifted, TOKENIZER, TEST).share,
        "alone": long_sums(alone, seed),
        "with the tool": long_sums(with_tool, seed),
    }


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    save("frontier", {"seeds": [record(seed) for seed in SEEDS]})
