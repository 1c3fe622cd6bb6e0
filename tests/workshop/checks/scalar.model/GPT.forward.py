"""Start the residual stream with `embed`. The position is the number of keys that the
first cache holds.

Each layer has a cache, and a name: "layer0", "layer1" and so on. In each, first
`attention` and then `mlp` reads the rmsnorm of the stream. Its result y goes through
`hook("attention", y)` or `hook("mlp", y)`, and what the hook returns is added to the
stream.

Return the stream after `self.params["lm_head"]`, with no norm before it.
"""

from helpers import data, tiny_gpt

from microgpt.scalar.attention import Cache, attention
from microgpt.scalar.embedding import embed
from microgpt.scalar.layers import add, linear, rmsnorm, softmax
from microgpt.scalar.value import Value

START = "model = tiny_gpt(n_layer=2); caches = model.new_caches(); hook = Ones()"


class Ones:
    """A hook that notes the `names` and `results` it is given, and returns ones."""

    def __init__(self):
        self.names = []
        self.results = []

    def __call__(self, name, y):
        self.names.append(name)
        self.results.append(y)
        return [Value(1.0) for _ in y]


def stream(params, added, position=0):
    """The stream of token 1, once `added` vectors of ones have joined it."""
    return [x + added for x in embed(params, 1, position)]


def check_the_sublayers(attempt):
    attempt.expect(
        f"{START}; model.forward(1, caches, hook); hook.names",
        ["attention", "mlp", "attention", "mlp"],
        "Each layer calls the hook twice: after attention, and then after the MLP.",
        mistakes=[
            (["attention", "mlp"], "There are two layers here. Run them all."),
            (ValueError, "On lists, + and += join them end to end. Use `add`."),
        ],
    )
    attempt.expect(
        "[len(cache.keys) for cache in caches]",
        [1, 1],
        "Give each layer its own cache.",
    )


def check_the_stream(attempt):
    params = tiny_gpt(n_layer=2).params

    def logits(x):
        return linear(x, params["lm_head"])

    attempt.expect(
        f"{START}; data(model.forward(1, caches, hook))",
        data(logits(stream(params, 4))),
        "This hook returns ones. Add what it returns to the stream itself, and not to "
        "the stream's rmsnorm.",
        mistakes=[
            (
                data(logits(rmsnorm(stream(params, 4)))),
                "We have no norm before lm_head.",
            ),
            (
                data(softmax(logits(stream(params, 4)))),
                "Return logits, with no softmax.",
            ),
            (data(stream(params, 4)), "That is the stream. Pass it through lm_head."),
            *[
                (
                    data(logits([Value(n)] * 4)),
                    "A sublayer adds to the stream: use `add`.",
                )
                for n in (1.0, 2.0)
            ],
        ],
    )
    attempt.expect(
        f"{START}; model.forward(2, caches); data(model.forward(1, caches, hook))",
        data(logits(stream(params, 4, position=1))),
        "The second token is at position 1: the number of keys already in a cache.",
    )


def check_what_the_sublayers_read(attempt):
    params = tiny_gpt(n_layer=2).params
    mlp = attempt.names["mlp"]
    before, after = stream(params, 0), stream(params, 1)
    attempt.expect(
        f"{START}; model.forward(1, caches, hook); data(hook.results[1])",
        data(mlp(rmsnorm(after), params, "layer0")),
        "Give the hook the MLP's result alone, before it joins the stream.",
        mistakes=[
            (data(mlp(after, params, "layer0")), "The MLP reads the stream's rmsnorm."),
            (
                data(mlp(rmsnorm(before), params, "layer0")),
                "The MLP reads the stream after attention has added to it.",
            ),
        ],
    )

    def gathered(x, name):
        return data(attention(x, params, name, 2, Cache()))

    x = stream(params, 2)
    own = "Each layer has its own matrices. The second's name is layer1."
    attempt.expect(
        f"{START}; model.forward(1, caches, hook); data(hook.results[2])",
        gathered(rmsnorm(x), "layer1"),
        "Give the hook attention's result alone, before it joins the stream.",
        mistakes=[
            (gathered(x, "layer1"), "Attention reads the stream's rmsnorm."),
            (gathered(rmsnorm(x), "layer0"), own),
        ],
    )
    last = mlp(rmsnorm(add(x, [Value(1.0)] * 4)), params, "layer1")
    attempt.expect("data(hook.results[3])", data(last), own)
    attempt.expect(
        "[len(cache.shares) for cache in caches]",
        [2, 2],
        "Take the number of heads from self.config.n_head.",
    )


def check_the_gradient(attempt):
    attempt.expect(
        "model = tiny_gpt(n_layer=1); caches = model.new_caches(); "
        "model.forward(2, caches); model.forward(1, caches)[0].backward(); "
        "[name for name, w in model.params.items() if not any(map(any, grads(w)))]",
        [],
        "No gradient reached these matrices. Do not use `.data`.",
    )


RIGHT = [
    """
    x = embed(self.params, token, len(caches[-1].values))
    for i in range(self.config.n_layer):
        name = "layer" + str(i)
        y = attention(rmsnorm(x), self.params, name, self.config.n_head, caches[i])
        x = [b + a for a, b in zip(x, hook("attention", y))]
        x = add(hook("mlp", mlp(rmsnorm(x), self.params, name)), x)
    return linear(x, self.params["lm_head"])
    """
]
WRONG = [
    (
        'add(x, hook("attention", gathered))',
        'x + hook("attention", gathered)',
        "end to end",
    ),
    ('hook("mlp", concluded)', "concluded", "calls the hook twice"),
    ("enumerate(caches)", "enumerate(caches[:1])", "Run them all"),
    ("n_head, cache)", "n_head, caches[0])", "its own cache"),
    ("linear(x,", "linear(rmsnorm(x),", "no norm before"),
    ('add(x, hook("mlp", concluded))', 'hook("mlp", concluded)', "adds to the stream"),
    ('add(x, hook("mlp"', 'add(rmsnorm(x), hook("mlp"', "the stream itself"),
    ("len(caches[0].keys)", "0", "position 1"),
    ("mlp(rmsnorm(x),", "mlp(x,", "The MLP reads the stream's rmsnorm"),
    ("attention(rmsnorm(x),", "attention(x,", "Attention reads"),
    ('f"layer{layer}"', '"layer0"', "its own matrices"),
    ("self.config.n_head", "4", "number of heads"),
]
