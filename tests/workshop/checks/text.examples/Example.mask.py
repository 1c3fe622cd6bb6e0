"""The text is `self.prompt` and then `self.reply`, and every token but the first is a
target. Return a list with True for each target that is in the reply, down to its stop
token, and False for those in the prompt.

But a conversation's prompt holds earlier replies, which count too: `self.earlier` is
the set of their places in `self.prompt`, counted from 0.
"""

# Needs: numpy


def check_one_turn(attempt):
    attempt.expect(
        "Example(prompt=[9, 1, 2], reply=[3, 4, 9]).mask",
        [False, False, True, True, True],
        "The targets are 1, 2, 3, 4 and 9, and the last three are the reply.",
        mistakes=[
            ([False] * 3 + [True] * 3, "The first token is nobody's target."),
            ([False] * 3 + [True] * 2, "The reply's first token counts too."),
            ([False, False, True, True, False], "The stop token must be learned too."),
            ([False, False, True, True], "The stop token must be learned too."),
            ([True, True, False, False, False], "True is for the targets that count."),
        ],
    )
    attempt.expect(
        "Example(prompt=[9], reply=[9]).mask", [True], "One target, which is the reply."
    )


def check_earlier_replies(attempt):
    attempt.expect(
        "Example([9, 7, 8, 9, 7], [8, 9], earlier=frozenset([2, 3])).mask",
        [False, True, True, False, True, True],
        "Places 2 and 3 of the prompt count too. `earlier` holds places, not tokens.",
        mistakes=[
            (
                [False, False, True, True, True, True],
                "That is one place late. The token at place 2 is target number 1.",
            )
        ],
    )


RIGHT = [
    """
    places = range(len(self.tokens))
    return [i >= len(self.prompt) or i in self.earlier for i in places][1:]
    """
]
WRONG = [
    ("range(1, len", "range(0, len", "nobody's target"),
    (
        "[True] * len(self.reply)",
        "[False] + [True] * len(self.reply[1:])",
        "first token",
    ),
    ("len(self.reply)", "len(self.reply[1:]) + [False]", "stop token"),
    ("place in self.earlier", "False", "count too"),
    ("place in self.earlier", "self.prompt[place] in self.earlier", "not tokens"),
    ("place in self.earlier", "place - 1 in self.earlier", "one place late"),
]
