"""Add no boundaries. If a character is not in the vocabulary, raise a ValueError."""

from helpers import expect_a_list

MADE = 'Tokenizer(["ava", "eva"])'


def check_known_characters(attempt):
    attempt.expect(
        f'{MADE}.encode("eva")',
        [1, 2, 0],
        "Look up each character in self.ids, and return a list.",
        mistakes=[([3, 1, 2, 0, 3], "Leave the boundaries to `frame`.")],
    )
    attempt.expect(f'{MADE}.encode("aav")', [0, 0, 2], "Keep repeated characters.")
    attempt.expect(f'{MADE}.encode("")', [], "An empty text has no tokens.")


def check_an_unknown_character(attempt):
    attempt.refuse(
        f'{MADE}.encode("eve!")',
        ValueError,
        "Do not skip an unknown character: nobody would know that the text changed.",
        mistakes=[(KeyError, "Catch the KeyError, and raise a ValueError instead.")],
    )


def check_spaces_and_capitals(attempt):
    attempt.expect(
        'Tokenizer([" Aa"]).encode(" Aa ")',
        [0, 1, 2, 0],
        "Every character counts, as it is: spaces and capitals too.",
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, 'Tokenizer(["ava"]).encode("a")')


RIGHT = ["return [self.chars.index(char) for char in text]"]
WRONG = [
    ("[self.ids[char] for char in text]", "[3, *map(self.ids.get, text), 3]", "frame"),
    ("for char in text]", "for char in text if char in self.ids]", "Do not skip"),
    ("except KeyError", "except IndexError", "Catch the KeyError"),
    ("in text]", "in text.strip()]", "spaces and capitals"),
    ("in text]", "in text.lower()]", "spaces and capitals"),
    (
        "[self.ids[char] for char in text]",
        "tuple(self.ids[char] for char in text)",
        "return a list",
    ),
]
