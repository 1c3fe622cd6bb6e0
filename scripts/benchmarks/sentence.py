"""Where DistilGPT2's heads look in the sentence of chapter 6, and what that is worth.

    python -m scripts.benchmarks.sentence > scripts/figures/sentence.json

It downloads the model the first time.
"""

import argparse
import json

import numpy as np

from microgpt.api import load
from microgpt.arrays.engine import ArrayEngine
from microgpt.inference.inspect import look
from microgpt.models.architecture import Rows

MODEL = "hf:distilbert/distilgpt2"
SENTENCE = "The cat that chased the mice"
PLURAL = "The cats that chased the mouse"
FIRST, SUBJECT, PREVIOUS = 0, 1, -2  # places in the sentence


def silence(engine: ArrayEngine, layer: int, head: int) -> None:
    """Turn one head's result to zeros from here on."""
    config = engine.config
    kept = np.arange(config.n_embd) // (config.n_embd // config.n_head) != head

    def hook(name: str, x: Rows) -> Rows:
        return x * kept if name == f"layer{layer}.heads" else x

    engine.hook = hook


def main() -> None:
    model = load(MODEL, engine="numpy")
    engine = model.engine
    assert isinstance(engine, ArrayEngine)
    encode = model.tokenizer.encode

    def verbs(text: str) -> dict[str, float]:
        found = look(engine, encode(text)).probabilities
        return {
            verb: round(found[encode(f" {verb}")[0]], 3) for verb in ("was", "were")
        }

    tokens = encode(SENTENCE)
    last = np.array(look(engine, tokens).attention)[:, :, -1]  # (layer, head, key)
    heads = []
    for place in (SUBJECT, PREVIOUS, FIRST):  # the head that looks hardest at each
        layer, head = divmod(int(last[:, :, place].argmax()), engine.config.n_head)
        weights = [round(float(weight), 2) for weight in last[layer, head]]
        heads.append({"layer": layer, "head": head, "weights": weights})
    record = {
        "tokens": [model.tokenizer.decode([token]) for token in tokens],
        "heads": heads,
        "heads in all": engine.config.n_layer * engine.config.n_head,
        "heads that favour the first token": int((last.argmax(-1) == FIRST).sum()),
        "next": {text: verbs(text) for text in (SENTENCE, PLURAL)},
    }
    silence(engine, *divmod(int(last[:, :, SUBJECT].argmax()), engine.config.n_head))
    record["next, with the first head silenced"] = verbs(SENTENCE)
    print(json.dumps(record, indent=1))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
