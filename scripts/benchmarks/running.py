"""What attention and the MLP add to the running model of chapters 5 to 7.

    python -m scripts.benchmarks.running > scripts/figures/running.json

Each model is trained from five seeds, on the first 1,000 names and on all but the
held-out ones, and is always scored on the same 500. It takes a few minutes.
"""

import argparse
import json
import math
from statistics import fmean

from microgpt.arrays.engine import ArrayEngine
from microgpt.batches import Batch
from microgpt.models.architecture import Rows
from scripts.figures.running import texts, trained

SEEDS = (42, 1, 2, 3, 4)
MODELS = {  # and the sublayers that each goes without
    "embeddings": ("attention", "mlp"),
    "+ attention": ("mlp",),
    "+ MLP": ("attention",),
    "+ both": (),
}


def third_in_a_row(engine: ArrayEngine, names: Batch) -> float:
    """The mean probability of the same letter again, after each doubled letter."""
    tripled = [
        [*tokens[: t + 1], tokens[t]]
        for tokens in names
        for t in range(1, len(tokens))
        if tokens[t] == tokens[t - 1]
    ]
    return fmean(math.exp(engine.logprobs([tokens])[-1]) for tokens in tripled)


def silent_neurons(engine: ArrayEngine, names: Batch) -> float:
    """The fraction of the ReLU's outputs that are zero."""
    fractions = []
    usual = engine.hook

    def listen(name: str, x: Rows) -> Rows:
        if name == "layer0.neurons":
            fractions.append(float((x.data == 0).mean()))
        return usual(name, x)

    engine.hook = listen
    engine.logprobs(names)
    engine.hook = usual
    return fmean(fractions)


def measure(names: Batch, held_out: Batch, model: str) -> dict[str, list[float]]:
    """Each measure of one model, for each seed."""
    engines = [trained(names, MODELS[model], seed) for seed in SEEDS]
    found = {
        "loss": [engine.loss(held_out) for engine in engines],
        "third in a row": [third_in_a_row(engine, held_out) for engine in engines],
    }
    if "mlp" not in MODELS[model]:
        found["silent neurons"] = [silent_neurons(e, held_out) for e in engines]
    return {key: [round(x, 4) for x in values] for key, values in found.items()}


def main() -> None:
    _, names, held_out = texts()
    record = {
        n: {model: measure(names[:n], held_out, model) for model in MODELS}
        for n in (1000, len(names))
    }
    print(json.dumps(record, indent=1))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
