"""Add the token's row of `params["wte"]` to the position's row of `params["wpe"]`, and
pass the sum through rmsnorm.
"""

from helpers import expect_a_list

TABLES = (
    'params = {"wte": matrix([1, 0.5], [0.5, -0.25], [-1, 0]), '
    '"wpe": matrix([0.25, 0], [0, 1], [-0.5, 0.5])}'
)


def normed(a, b):
    rms = ((a * a + b * b) / 2 + 1e-5) ** 0.5
    return [a / rms, b / rms]


def check_the_vector(attempt):
    attempt.expect(
        f"{TABLES}; data(embed(params, 1, 2))",
        normed(0, 0.25),
        "Add the two rows entry by entry, and then normalise the sum.",
        mistakes=[
            ([0.0, 0.25], "That is the sum. Now pass it through rmsnorm."),
            (normed(0.5, -0.25), "That is the token alone. Add its position's row."),
            (normed(-1, 1), "The token picks the row of wte, and the position of wpe."),
            (
                [x / (0.8125 / 4 + 1e-5) ** 0.5 for x in (0.5, -0.25, -0.5, 0.5)],
                "On lists, + joins them end to end. Use `add`.",
            ),
        ],
    )


def check_the_gradient(attempt):
    attempt.expect(
        f"{TABLES}; embed(params, 0, 1)[0].backward(); "
        '[[row[0].grad != 0 for row in params[name]] for name in ("wte", "wpe")]',
        [[True, False, False], [False, True, False]],
        "A gradient must reach the two rows that were used, and no others.",
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, "embed(tiny_gpt().params, 0, 0)")


RIGHT = [
    """
    rows = zip(params["wpe"][position], params["wte"][token])
    return rmsnorm([place + letter for place, letter in rows])
    """
]
WRONG = [
    ("return rmsnorm(", "return (", "Now pass it through"),
    ('params["wpe"][position]', "[0, 0]", "token alone"),
    ('[token], params["wpe"][position]', '[position], params["wpe"][token]', "picks"),
    ('add(params["wte"][token],', '(params["wte"][token] +', "end to end"),
]
