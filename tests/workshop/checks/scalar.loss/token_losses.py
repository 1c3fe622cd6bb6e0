"""Start with `model.new_caches()`. Give each token but the last to `model.forward`,
with those caches and the hook, and score its logits against the token that follows.
"""

from helpers import expect_a_list, tiny_gpt

TOKENS = [2, 0, 1, 2]
CALL = f"token_losses(tiny_gpt(), {TOKENS})"


def check_the_losses(attempt):
    attempt.expect(
        f"len({CALL})", 3, "Four tokens ask three questions: the first is no target."
    )
    model = tiny_gpt()
    loss = attempt.names["cross_entropy"]
    caches = model.new_caches()
    logits = [model.forward(token, caches) for token in TOKENS[:-1]]
    alone = [model.forward(token, model.new_caches()) for token in TOKENS[:-1]]

    def scored(guesses, targets):
        return [loss(z, y).data for z, y in zip(guesses, targets, strict=True)]

    attempt.expect(
        f"data({CALL})",
        scored(logits, TOKENS[1:]),
        "Return the cross_entropy of each guess, in order.",
        mistakes=[
            (
                scored(logits, TOKENS[:-1]),
                "The target is the next token, not this one.",
            ),
            (
                scored(alone, TOKENS[1:]),
                "That forgot the context. Make the caches once.",
            ),
        ],
    )


def check_the_hook(attempt):
    attempt.expect(
        "calls = []; hook = lambda name, y: calls.append(name) or y; "
        "token_losses(tiny_gpt(), [2, 0, 1], hook); calls",
        ["attention", "mlp"] * 2,
        "Pass the hook on to model.forward, and do not read the last token.",
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, "token_losses(tiny_gpt(), [2, 0])")


RIGHT = [
    """
    memory, losses = model.new_caches(), []
    for t in range(1, len(tokens)):
        logits = model.forward(tokens[t - 1], memory, hook=hook)
        losses.append(cross_entropy(logits, tokens[t]))
    return losses
    """
]
WRONG = [
    ("pairwise(tokens)", "zip(tokens, tokens)", "three questions"),
    ("hook), target)", "hook), token)", "not this one"),
    ("token, caches,", "token, model.new_caches(),", "forgot the context"),
    ("caches, hook)", "caches)", "Pass the hook on"),
]
