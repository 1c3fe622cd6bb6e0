"""Use `token_losses`, and pass it the hook. `weights` may be an iterator that several
texts share: take one weight from it for each loss, and not one more. `zip(losses,
weights)` does that, with the losses first.
"""

import sys

from helpers import data, tiny_gpt

TOKENS = [2, 0, 1]


def losses(attempt):
    return data(attempt.names["token_losses"](tiny_gpt(), TOKENS))


def guarded_repeat(item, times=None):
    """itertools.repeat, but a list of an endless one does not fill the memory."""
    yield from [item] * (10_000 if times is None else times)
    if times is None:
        raise OverflowError("repeat(...) never ends, so it cannot be made into a list")


def check_the_sum(attempt):
    module = sys.modules["microgpt.scalar.loss"]
    module.repeat = guarded_repeat
    a, b = losses(attempt)
    attempt.expect(
        f"data(surprise(tiny_gpt(), {TOKENS}))",
        a + b,
        "With no weights, add up the losses as they are.",
        mistakes=[((a + b) / 2, "That is the mean. The weights will see to that.")],
    )


def check_the_weights(attempt):
    a, b = losses(attempt)
    attempt.expect(
        f"data(surprise(tiny_gpt(), {TOKENS}, weights=[0.5, -2.0]))",
        0.5 * a - 2 * b,
        "Multiply each loss by its own weight.",
        mistakes=[
            (TypeError, "`weights` may be a list or an iterator: zip takes both.")
        ],
    )
    attempt.expect(
        f"left = iter([1, 2, 3, 4]); surprise(tiny_gpt(), {TOKENS}, weights=left); "
        "list(left)",
        [3, 4],
        "Leave the other weights for the next text. Do not make a list of them.",
        mistakes=[([4], "One weight was lost. In zip, put the losses first.")],
    )


def check_the_hook_and_the_gradient(attempt):
    attempt.expect(
        "calls = []; hook = lambda name, y: calls.append(name) or y; "
        "model = tiny_gpt(); surprise(model, [2, 0], hook).backward(); calls",
        ["attention", "mlp"],
        "Pass the hook on to token_losses.",
    )
    attempt.expect(
        'all(grads(model.params["wte"][2]))', True, "Add up Values, not their `.data`."
    )


RIGHT = [
    """
    losses = token_losses(model, tokens, hook)
    if weights is not None:
        weights = iter(weights)
        losses = [next(weights) * loss for loss in losses]
    return sum(reversed(losses))
    """
]
WRONG = [
    ("Value(0.0))", "Value(0.0)) / len(losses)", "That is the mean"),
    (" * float(weight)", "", "its own weight"),
    ("else weights", "else list(weights)", "for the next text"),
    ("repeat(1.0)", "list(repeat(1.0))", "never ends"),
    (
        "zip(losses, repeat(1.0) if weights is None else weights)",
        "[p[::-1] for p in zip(weights or repeat(1.0), losses)]",
        "losses first",
    ),
    ("tokens, hook)", "tokens)", "Pass the hook on"),
    ("(loss * float", "(loss.data * float", "not their `.data`"),
    ("else weights", "else [next(weights) for _ in losses]", "takes both"),
]
