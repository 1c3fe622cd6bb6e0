"""With d = n_embd, there are three matrices first: "wte" has a row of d for each token,
"wpe" a row of d for each of block_size positions, and "lm_head" a row of d for each
token.

Then come six for each layer, with names such as "layer0.attn_wq". "attn_wq", "attn_wk",
"attn_wv" and "attn_wo" take d numbers to d, "mlp_fc1" takes d to `4 * d`, and "mlp_fc2"
takes them back. A matrix has a row for each output.

Keep to this order, a layer at a time, since the weights are drawn in it.
"""

CONFIG = "Config(vocab_size=5, n_layer=2, n_embd=6, n_head=2, block_size=3)"
LAYER = ["attn_wq", "attn_wk", "attn_wv", "attn_wo", "mlp_fc1", "mlp_fc2"]
NAMES = ["wte", "wpe", "lm_head", *(f"layer{n}.{m}" for n in (0, 1) for m in LAYER)]
SHAPES = [(5, 6), (3, 6), (5, 6), *2 * [*4 * [(6, 6)], (24, 6), (6, 24)]]


def check_the_names(attempt):
    attempt.expect(
        f"list(shapes({CONFIG}))",
        NAMES,
        "Use these names in this order, or another seed's weights will not be ours.",
        mistakes=[(NAMES[:9], "Every one of config.n_layer layers has its own six.")],
    )


def check_the_shapes(attempt):
    for name, (rows, columns) in zip(NAMES, SHAPES, strict=True):
        attempt.expect(
            f"shapes({CONFIG})[{name!r}]",
            (rows, columns),
            "Take every size from the config.",
            mistakes=[((columns, rows), "That is transposed. Rows come first.")],
        )


RIGHT = [
    """
    d = config.n_embd
    result = dict(wte=(config.vocab_size, d), wpe=(config.block_size, d))
    result["lm_head"] = result["wte"]
    each = {f"attn_w{letter}": (d, d) for letter in "qkvo"}
    each.update(mlp_fc1=(4 * d, d), mlp_fc2=(d, 4 * d))
    for i in range(config.n_layer):
        result |= {f"layer{i}.{name}": shape for name, shape in each.items()}
    return result
    """
]
WRONG = [
    ("return table", "return dict(sorted(table.items()))", "in this order"),
    ("config.n_layer", "1", "its own six"),
    ("(4 * d, d)", "(d, 4 * d)", "transposed"),
    ("config.block_size", "16", "from the config"),
]
