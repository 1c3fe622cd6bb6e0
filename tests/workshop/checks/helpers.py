"""What the checks of Part I write their inputs and read their results with.

This file is put in front of each of them, in place of any `from helpers import`.
"""

import random

from microgpt.scalar.value import Value


def vector(*numbers):
    return [Value(float(number)) for number in numbers]


def matrix(*rows):
    return [vector(*row) for row in rows]


def read(x, field):
    if isinstance(x, list | tuple):
        return [read(item, field) for item in x]
    assert not isinstance(x, int | float), (
        f"Where a Value belongs, you gave the plain number {x:.7g}. It has forgotten "
        "where it came from, so no gradient can flow back through it."
    )
    if not isinstance(x, Value):
        return x
    assert not isinstance(x.data, Value), (
        "You gave a Value whose `data` is another Value. `data` is a plain number."
    )
    return getattr(x, field)


def data(x):
    """The `data` of a Value, or of each in a list."""
    return read(x, "data")


def grads(x):
    """The `grad` of each Value in a list."""
    return read(x, "grad")


def tiny(n_layer=1):
    """The config and weights of a GPT with 3 tokens, a width of 4, and 2 heads."""
    from microgpt.config import Config
    from microgpt.weights import init_weights

    config = Config(vocab_size=3, n_layer=n_layer, n_embd=4, n_head=2, block_size=4)
    return config, init_weights(config, random.Random(0), std=0.5)


def tiny_gpt(n_layer=1):
    """A GPT with 3 tokens, a width of 4, 2 heads, and always the same weights."""
    from microgpt.scalar.model import GPT

    return GPT(*tiny(n_layer))


def expect_a_list(attempt, call):
    """Other checks let a tuple stand for a list, but the learner's own code may not."""
    hint = "The contents are right, but return a list: other functions count on one."
    attempt.expect(f"type({call}).__name__", "list", hint)
