"""This is a generator that never ends by itself. `decoder.feed(tokens)` reads a list of
tokens, remembers them, and returns the logits for the next. Feed the prompt. Then, for
ever: choose a token, yield it, and only then feed it.
"""

from itertools import islice  # noqa: F401

START = (
    "decoder = Counter(); tokens = generate(decoder, [3, 1], lambda z: z.index(1.0))"
)


class Counter:
    """A decoder that is sure that t + 1 follows t, and notes what it has `read`."""

    def __init__(self):
        self.read = []

    def feed(self, tokens):
        self.read += tokens
        return [float(token == (self.read[-1] + 1) % 10) for token in range(10)]


def check_the_tokens(attempt):
    attempt.expect(
        f"{START}; list(islice(tokens, 3))",
        [2, 3, 4],
        "Yield each token that is chosen, and go on for as long as you are asked.",
        mistakes=[
            ([2, 2, 2], "Feed each new token to the decoder, and use the new logits."),
            ([3, 1, 2], "Yield only what follows the prompt."),
            (TypeError, "`feed` takes a list of tokens, even for one."),
        ],
    )


def check_what_is_read(attempt):
    attempt.expect(
        f"{START}; list(islice(tokens, 3)); decoder.read",
        [3, 1, 2, 3],
        "The decoder remembers, so feed it each token just once.",
        mistakes=[
            ([3, 1, 2, 3, 4], "Yield before you feed: there may be no position left.")
        ],
    )


RIGHT = [
    """
    unread = prompt
    while True:
        unread = [choose(decoder.feed(unread))]
        yield from unread
    """
]
WRONG = [
    ("logits = decoder.feed([token])", "pass", "use the new logits"),
    ("feed([token])", "feed(token)", "takes a list"),
    ("feed([token])", "feed(prompt := prompt + [token])", "just once"),
    ("    while True:", "    yield from prompt\n    while True:", "only what follows"),
    (
        "yield token\n        logits = decoder.feed([token])",
        "logits = decoder.feed([token])\n        yield token",
        "before you feed",
    ),
]
