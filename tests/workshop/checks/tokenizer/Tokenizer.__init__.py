"""Set four attributes. `chars` is the sorted list of the distinct characters in all the
texts. `ids` is a dictionary from each of them to its place in that list. `boundary` is
the id after the last character's, and `vocab_size` counts all the ids.
"""

MADE = 'Tokenizer(["eva", "ava"])'


def check_the_characters(attempt):
    attempt.expect(
        'Tokenizer(["the", "quick", "fox"]).chars',
        list("cefhikoqtux"),
        "List the characters in sorted order, or the ids change from run to run.",
        mistakes=[
            (["fox", "quick", "the"], "Those are the texts. List their characters."),
            (list("eht"), "That is the first text alone."),
        ],
    )
    attempt.expect(f"{MADE}.chars", ["a", "e", "v"], "List each character only once.")
    attempt.expect(
        'Tokenizer(iter(["b a", "B"])).chars',
        [" ", "B", "a", "b"],
        "Every character counts, as it is. `texts` may allow only one pass.",
    )


def check_the_ids(attempt):
    attempt.expect(
        f"{MADE}.ids",
        {"a": 0, "e": 1, "v": 2},
        "Count the characters from zero.",
        mistakes=[
            ({0: "a", 1: "e", 2: "v"}, "Map characters to ids, not the reverse.")
        ],
    )
    attempt.expect(f"{MADE}.boundary", 3, "The boundary has the first unused id.")
    attempt.expect(f"{MADE}.vocab_size", 4, "The boundary is a token too.")


RIGHT = [
    """
    self.chars = list(set("".join(texts)))
    self.chars.sort()
    self.ids = dict(zip(self.chars, range(len(self.chars))))
    self.vocab_size = len(self.ids) + 1
    self.boundary = self.vocab_size - 1
    """
]
WRONG = [
    ("sorted({", "list({", "sorted order"),
    ("{char for text in texts for char in set(text)}", "texts", "Those are the texts"),
    ("{char for text in texts for char in set(text)}", '"".join(texts)', "only once"),
    ("char: i for", "i: char for", "not the reverse"),
    ("enumerate(self.chars)", "enumerate(self.chars, 1)", "from zero"),
    ("boundary = len(self.chars)", "boundary = len(self.chars) - 1", "first unused"),
    ("len(self.chars) + 1", "len(self.chars)", "a token too"),
]
