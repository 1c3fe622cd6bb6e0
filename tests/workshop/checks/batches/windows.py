"""A window has at most `block_size + 1` tokens, and each begins with the last token of
the one before. So every token after the first is a target exactly once.
"""


def check_a_short_line(attempt):
    attempt.expect(
        "windows([0, 1, 2], 4)",
        [[0, 1, 2]],
        "A line that fits is a list of one window.",
    )


def check_a_long_line(attempt):
    attempt.expect(
        "windows([0, 1, 2, 3, 4, 5], 2)",
        [[0, 1, 2], [2, 3, 4], [4, 5]],
        "A window starts every block_size tokens, and holds one token more than that.",
        mistakes=[
            ([[0, 1, 2]], "That dropped the tail. Go on to the end."),
            (
                [[0, 1, 2], [3, 4, 5]],
                "3 is never a target. Windows overlap by a token.",
            ),
        ],
    )


def check_a_line_that_just_fits(attempt):
    attempt.expect(
        "windows([0, 1, 2], 2)",
        [[0, 1, 2]],
        "Three tokens are two targets. A window of one token would have none.",
    )


RIGHT = [
    """
    pieces = []
    while len(tokens) > 1:
        pieces.append(tokens[: block_size + 1])
        tokens = tokens[block_size:]
    return pieces
    """
]
WRONG = [
    ("block_size + 1", "block_size", "one token more"),
    ("- 1, block_size)", "- 1, block_size + 1)", "overlap by a token"),
    ("len(tokens) - 1", "1", "dropped the tail"),
    ("len(tokens) - 1", "len(tokens)", "would have none"),
]
