"""Give `generate` a new `engine.decoder()`, with the boundary as the prompt. Take
tokens until the boundary comes or you have `limit` of them, and return them decoded.

A decoder has only `engine.config.block_size` positions. After that many tokens, go on
with a new one, whose prompt is the last token alone.
"""

from types import SimpleNamespace

from microgpt.tokenizer import Tokenizer

LETTERS = Tokenizer(["abcde"])


class Speller:
    """An engine that is sure of a, b, c, d, e (0 to 4) and the boundary (5) in turn."""

    def __init__(self, block_size):
        self.config = SimpleNamespace(block_size=block_size)
        self.read = []  # a list for each decoder

    def decoder(self):
        read = []
        self.read.append(read)

        def feed(tokens):
            read.extend(tokens)
            return [float(token == (read[-1] + 1) % 6) for token in range(6)]

        return SimpleNamespace(feed=feed)


def greedy(logits):
    return logits.index(1.0)


def check_a_short_line(attempt):
    attempt.expect(
        "engine = Speller(block_size=16); sample_line(engine, LETTERS, greedy)",
        "abcde",
        "Start from tokenizer.boundary, and stop when it comes again.",
        mistakes=[([5, 0, 1, 2, 3, 4, 5], "Decode the tokens.")],
    )
    attempt.expect(
        "engine.read", [[5, 0, 1, 2, 3, 4]], "One decoder reads each token just once."
    )


def check_the_limit(attempt):
    attempt.expect(
        "sample_line(Speller(block_size=16), LETTERS, greedy, limit=3)",
        "abc",
        "Stop at `limit` tokens. The opening boundary does not count.",
    )
    attempt.expect(
        "drawn = []; choose = lambda z: drawn.append(greedy(z)) or drawn[-1]; "
        "sample_line(Speller(block_size=16), LETTERS, choose); drawn",
        [0, 1, 2, 3, 4, 5],
        "Choose no more tokens than the line needs, or later names will differ.",
    )


def check_a_line_longer_than_the_window(attempt):
    attempt.expect(
        "engine = Speller(block_size=2); sample_line(engine, LETTERS, greedy)",
        "abcde",
        "When the positions run out, go on from the last token with a new decoder.",
    )
    attempt.expect(
        "[tokens for tokens in engine.read if tokens]",
        [[5, 0], [1, 2], [3, 4]],
        "This is what each decoder read. None may read more than block_size tokens.",
    )


RIGHT = [
    """
    written, token = [], tokenizer.boundary
    for position in range(limit):
        if position % engine.config.block_size == 0:
            decoder = engine.decoder()
        token = choose(decoder.feed([token]))
        if token == tokenizer.boundary:
            break
        written.append(token)
    return tokenizer.decode(written)
    """
]
WRONG = [
    ("tokenizer.decode(tokens)", "tokens", "Decode the tokens"),
    ("token == tokenizer.boundary or ", "", "stop when it comes again"),
    ("> limit", ">= limit", "does not count"),
    ("islice(window, engine.config.block_size)", "window", "more than block_size"),
    ("tokens[-1:]", "tokens[:1]", "from the last token"),
]
