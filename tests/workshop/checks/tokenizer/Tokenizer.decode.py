"""Return one string. If an id is below 0, or is vocab_size or more, raise a
ValueError.
"""

MADE = 'Tokenizer(["ava", "eva"])'


def check_characters(attempt):
    attempt.expect(
        f"{MADE}.decode([1, 2, 0])",
        "eva",
        "An id is a place in self.chars.",
        mistakes=[(["e", "v", "a"], 'Join the characters with "".join(...).')],
    )


def check_boundaries(attempt):
    attempt.expect(
        f"{MADE}.decode([3, 1, 3, 0, 3])",
        "ea",
        "Pass over each boundary, and go on to the end.",
        mistakes=[(IndexError, "The boundary, 3 here, has no character. Skip it.")],
    )


def check_ids_that_no_token_has(attempt):
    attempt.refuse(
        f"{MADE}.decode([-1])", ValueError, "To Python, chars[-1] is the last item."
    )
    attempt.refuse(f"{MADE}.decode([4])", ValueError, "The largest id here is 3.")


def check_an_iterator_and_spaces(attempt):
    once = "`tokens` may be an iterator, which has no length and allows only one pass."
    attempt.expect(f"{MADE}.decode(iter([1, 2, 0]))", "eva", once, [(TypeError, once)])
    attempt.expect('Tokenizer([" a"]).decode([0, 1, 0])', " a ", "Keep the spaces.")


RIGHT = [
    """
    spellings = dict(enumerate([*self.chars, ""]))
    try:
        return "".join(spellings[token] for token in tokens)
    except KeyError:
        raise ValueError("unknown id")
    """
]
WRONG = [
    ('"".join(chars)', "chars", "Join the characters"),
    ("if token != self.boundary", "if True", "Skip it"),
    ("0 <= token <", "token <", "the last item"),
    ("< self.vocab_size", "<= self.vocab_size", "largest id"),
    ("chars = []", "chars = []; max(tokens)", "only one pass"),
    ("chars = []", "chars = []; len(tokens)", "no length"),
    ('"".join(chars)', '"".join(chars).strip()', "Keep the spaces"),
]
