"""Return one flat list of ids."""

from helpers import expect_a_list


def check_both_ends(attempt):
    attempt.expect(
        'Tokenizer(["ava", "eva"]).frame("eva")',
        [3, 1, 2, 0, 3],
        "Put self.boundary before and after the line's ids.",
        mistakes=[
            ([3, 1, 2, 0], "With no closing boundary, a model never learns to stop."),
            ([1, 2, 0, 3], "With no opening boundary, it cannot guess a first letter."),
            ([3, [1, 2, 0], 3], "That is a list within a list. Make it flat."),
        ],
    )
    attempt.expect(
        'Tokenizer(["ab"]).frame("")', [2, 2], "The boundary depends on the vocabulary."
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, 'Tokenizer(["ava"]).frame("a")')


RIGHT = ["return [self.boundary] + self.encode(line) + [self.boundary]"]
WRONG = [
    (", self.boundary]", "]", "learns to stop"),
    ("[self.boundary, ", "[", "first letter"),
    ("*self", "self", "Make it flat"),
]
