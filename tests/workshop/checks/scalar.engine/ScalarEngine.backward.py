"""Find the gradients of one batch, and return its loss as a plain float.

`target_weights(batch, weights)` gives one weight for each target of the whole batch.
Set the `grad` of all `self.leaves` to 0. Then take the `surprise` of `self.model` at
each text, with that text's share of the weights, and run its backward pass. The loss is
the total over the texts.
"""

from helpers import tiny_gpt

from microgpt.scalar.loss import token_losses

BATCH = [[2, 0, 1, 2], [2, 1]]
START = "engine = ScalarEngine(*tiny())"
HEAD = 'engine.gradients()["lm_head"][0]'


def weighted(weights):
    """The loss with these weights, and the gradient of the head's first row."""
    model = tiny_gpt()
    losses = [loss for text in BATCH for loss in token_losses(model, text)]
    total = sum(w * loss for w, loss in zip(weights, losses, strict=True))
    total.backward()
    return total.data, [w.grad for w in model.params["lm_head"][0]]


def check_the_loss(attempt):
    attempt.expect(
        f"{START}; type(engine.backward({BATCH})).__name__",
        "float",
        "Return a plain float: the loss's `data`.",
    )
    attempt.expect(
        f"{START}; engine.backward({BATCH})",
        weighted([0.25] * 4)[0],
        "With no weights given, this is the mean over all four targets.",
        mistakes=[
            (weighted([1] * 4)[0], "That is the sum. Use target_weights."),
            (weighted([0, 0, 0, 0.25])[0], "That is the last text alone."),
        ],
    )
    attempt.expect(
        f"{START}; engine.backward({BATCH}, [1, 2, 3, 4])",
        weighted([1, 2, 3, 4])[0],
        "Multiply each target's loss by its own weight.",
        mistakes=[
            (
                weighted([1, 2, 3, 1])[0],
                "The second text began the weights again. Share one iter(...).",
            )
        ],
    )


def check_the_gradient(attempt):
    _, wanted = weighted([0.25] * 4)
    attempt.expect(
        f"{START}; engine.backward({BATCH}); {HEAD}",
        wanted,
        "The leaves must collect the gradient of the very loss that you return.",
        mistakes=[
            ([0.0] * 4, "There are no gradients. Call each loss's backward()."),
            (weighted([0, 0, 0, 0.25])[1], "Clear once, and not for each text."),
        ],
    )
    attempt.expect(
        f"{START}; engine.backward({BATCH}); engine.backward({BATCH}); {HEAD}",
        wanted,
        "The last batch's gradients are still there. Clear self.leaves first.",
    )
    attempt.expect(
        "engine.step, engine.weights() == tiny()[1]",
        (0, True),
        "Leave the step to `update`.",
    )


RIGHT = [
    """
    for rows in self.trained.values():
        for row in rows:
            for weight in row:
                weight.grad = 0
    losses = [loss for text in batch for loss in token_losses(self.model, text)]
    total = sum(w * loss for w, loss in zip(target_weights(batch, weights), losses))
    total.backward()
    return total.data
    """
]
WRONG = [
    ("loss.data", "loss", "plain float"),
    ("hook, remaining", "hook", "That is the sum"),
    ("total +=", "total =", "last text alone"),
    ("iter(weights)", "weights", "began the weights again"),
    ("loss.backward()", "pass", "no gradients"),
    ("leaf.grad = 0.0", "pass", "still there"),
    (
        "        loss.backward()",
        "        for leaf in self.leaves:\n"
        "            leaf.grad = 0.0\n"
        "        loss.backward()",
        "Clear once",
    ),
    ("hook, remaining", "remaining", "give the next by name"),
]
