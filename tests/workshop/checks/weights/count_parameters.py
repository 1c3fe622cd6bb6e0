"""Work it out from `shapes(config)`."""


def check_our_model(attempt):
    attempt.expect(
        "count_parameters(Config(27, n_layer=1, n_embd=16, n_head=4, block_size=16))",
        4192,
        "A matrix holds its rows times its columns.",
        mistakes=[(9, "That counts the matrices. Count the numbers in them.")],
    )


def check_another_size(attempt):
    attempt.expect(
        "count_parameters(Config(5, n_layer=2, n_embd=6, n_head=2, block_size=3))",
        942,
        "The count depends on the config.",
    )


RIGHT = [
    """
    d = config.n_embd
    return d * (2 * config.vocab_size + config.block_size + 12 * config.n_layer * d)
    """
]
WRONG = [
    ("rows * columns", "rows + columns", "rows times its columns"),
    ("rows * columns", "1", "counts the matrices"),
    ("shapes(config)", "shapes(Config(27))", "depends on the config"),
]
