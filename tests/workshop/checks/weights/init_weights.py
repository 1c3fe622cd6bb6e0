"""Return a dictionary from each name of `shapes(config)` to a list of rows of floats.
Draw each with one call of `rng.gauss(0, std)`: matrix by matrix in the order of
`shapes`, row by row, from left to right. Another order would train another model.
"""

import random

CONFIG = "Config(vocab_size=3, n_layer=1, n_embd=2, n_head=1, block_size=1)"
MAKE = f"rng = random.Random(0); weights = init_weights({CONFIG}, rng"


def draws(count, std=0.08):
    rng = random.Random(0)
    return [rng.gauss(0, std) for _ in range(count)]


def check_the_shapes(attempt):
    attempt.expect(
        f"{MAKE}); [(name, len(m), len(m[0])) for name, m in weights.items()]",
        [
            ("wte", 3, 2),
            ("wpe", 1, 2),
            ("lm_head", 3, 2),
            *[(f"layer0.attn_w{letter}", 2, 2) for letter in "qkvo"],
            ("layer0.mlp_fc1", 8, 2),
            ("layer0.mlp_fc2", 2, 8),
        ],
        "Each matrix is a list of its rows, in the order and shape of `shapes`.",
    )


def check_the_draws(attempt):
    a, b, c, d, e, f = draws(6)
    attempt.expect(
        f'{MAKE}); weights["wte"]',
        [[a, b], [c, d], [e, f]],
        "Draw each with rng.gauss(0, std): from the `rng` that you are given.",
        mistakes=[
            ([[a, d], [b, e], [c, f]], "That filled the columns first. Go row by row."),
            ([[a, b]] * 3, "Multiplying a list repeats it. Draw each row afresh."),
        ],
    )
    attempt.expect(
        'weights["layer0.mlp_fc2"][-1][-1], rng.gauss(0, 0.08)',
        draws(63)[-2:],
        "Draw exactly once for each weight, matrix by matrix.",
    )
    attempt.expect(
        f'{MAKE}, std=2.0); weights["wte"][0]', draws(2, 2.0), "Use the argument `std`."
    )


RIGHT = [
    """
    weights = {}
    for name, (rows, columns) in shapes(config).items():
        flat = [std * rng.gauss(0, 1) for _ in range(rows * columns)]
        weights[name] = [flat[i : i + columns] for i in range(0, len(flat), columns)]
    return weights
    """
]
WRONG = [
    ("name, (rows, columns)", "name, (columns, rows)", "list of its rows"),
    ("rng.gauss", "random.gauss", "that you are given"),
    ("] for _ in range(rows)]", "]] * rows", "Draw each row afresh"),
    (
        "[[rng.gauss(0, std) for _ in range(columns)] for _ in range(rows)]",
        "[*zip(*[[rng.gauss(0, std) for _ in range(rows)] for _ in range(columns)])]",
        "columns first",
    ),
    ("(0, std)", "(0, 0.08)", "the argument `std`"),
]
