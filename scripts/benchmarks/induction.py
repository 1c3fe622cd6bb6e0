"""The induction heads of chapter 34, for many seeds, and those of SmolLM2.

    python -m scripts.benchmarks.induction > scripts/figures/induction.json

It takes about two minutes, and downloads the model the first time.
"""

import argparse
import json
import random
from typing import Any

import numpy as np

from microgpt.api import load
from microgpt.arrays.engine import ArrayEngine
from microgpt.arrays.tensor import Array, Tensor
from microgpt.batches import Batch
from microgpt.config import Config
from microgpt.engine import Engine
from microgpt.inference.inspect import look
from microgpt.models.architecture import Rows, unchanged
from microgpt.models.init import fresh_weights
from microgpt.optim import Recipe
from microgpt.train import train

SEEDS = range(8)
SHOWN_SEED = 2  # the run on the page
SHOWN_TEXTS = ("cloudcloudcloudc", "keyboardkeyboard")
EVERY = 20  # steps between measurements
MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def loops(seed: int | str, n: int = 16) -> Batch:
    rng = random.Random(seed)
    return [(rng.sample(range(26), rng.randint(3, 12)) * 25)[:25] for _ in range(n)]


def repeat_loss(engine: Engine, texts: Batch) -> float:
    """The loss of the guesses made from a token that has come up before."""
    repeats = [t in text[:i] for text in texts for i, t in enumerate(text[:-1])]
    return round(float(-np.array(engine.logprobs(texts))[repeats].mean()), 3)


def scores(engine: Engine, texts: Batch) -> tuple[Array, Array]:
    """The previous-token score and the induction score, by layer and head."""
    previous, induction = [], []
    for text in texts:
        attention = np.array(look(engine, text[:-1]).attention)
        for t in range(1, len(text) - 1):
            row = attention[:, :, t]
            previous.append(row[:, :, t - 1])
            if after := [j + 1 for j in range(t) if text[j] == text[t]]:
                induction.append(row[:, :, after].sum(axis=-1))
    return np.mean(previous, axis=0).round(3), np.mean(induction, axis=0).round(3)


def loss_without(engine: ArrayEngine, layer: int, head: int, texts: Batch) -> float:
    """`repeat_loss`, with one head's result replaced by its mean."""
    columns = np.arange(engine.config.n_embd) // engine.config.head_size == head

    def hook(name: str, x: Rows) -> Rows:
        if name == f"layer{layer}.heads":
            return Tensor(np.where(columns, x.data.mean(axis=0), x.data))
        return x

    engine.hook = hook
    loss = repeat_loss(engine, texts)
    engine.hook = unchanged
    return loss


def run(n_layer: int, seed: int) -> dict[str, Any]:
    config = Config(26, n_layer, 48, 3, 24, "llama", n_hidden=16)
    start = {n: w.astype(float) for n, w in fresh_weights(config, seed, 0.02).items()}
    recipe = Recipe(600, 0.04, optimizer="muon", warmup=20, weight_decay=0.1)
    engine = ArrayEngine(config, start, recipe)
    test = loops("test", 50)
    shown = (n_layer, seed) == (2, SHOWN_SEED)
    found: dict[str, Any] = {"losses": []}
    for step in train(engine, loops):
        if step.number % EVERY == 0:
            found["losses"].append(repeat_loss(engine, test))
            if shown:
                best = scores(engine, test[:10])[1].max()
                found.setdefault("best scores", []).append(best)
    previous, induction = scores(engine, test[:10])
    found["previous"] = previous.tolist()
    found["induction"] = induction.tolist()
    found["without"] = [
        [loss_without(engine, layer, head, test) for head in range(config.n_head)]
        for layer in range(n_layer)
    ]
    if shown:
        found["patterns"] = {}
        for text in SHOWN_TEXTS:
            seen = look(engine, [ord(letter) - ord("a") for letter in text])
            squares = np.reshape(seen.attention, (-1, len(text), len(text)))
            two = squares[[previous.argmax(), induction.argmax()]]
            found["patterns"][text] = two.round(2).tolist()
    return found


def main() -> None:
    twice = random.Random(0).sample(range(1000, 10000), 20) * 2
    record = {
        "every": EVERY,
        "shown seed": SHOWN_SEED,
        "one layer": [run(1, seed) for seed in SEEDS],
        "two layers": [run(2, seed) for seed in SEEDS],
        "SmolLM2": scores(load(MODEL, engine="numpy").engine, [twice])[1].tolist(),
    }
    print(json.dumps(record))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
