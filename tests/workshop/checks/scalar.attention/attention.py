"""The matrices are `params[f"{name}.attn_wq"]`, and likewise attn_wk, attn_wv and
attn_wo. Make a query, a key and a value from `x`, and append the whole key and value to
`cache.keys` and `cache.values`.

Each head takes its own run of `len(x) // n_head` neighbouring entries, from the query
and from every key and value, and calls `attend`. Join the heads' results end to end,
and return them after attn_wo. Set `cache.shares` to a list of each head's attention
weights, for this token alone.
"""

import math

from helpers import matrix

X1, X2 = (1, 0, 2, -1), (0, 1, -1, 3)
FIRST = f'attention(vector{X1}, params, "layer1", 2, cache)'
SECOND = f'attention(vector{X2}, params, "layer1", 2, cache)'
START = "params = multiples(wq=0.5, wk=2, wv=3, wo=10); cache = Cache()"


def multiples(**factors):
    """Matrices that each just multiply a vector by a number."""
    return {
        f"layer1.attn_{name}": matrix(
            *[[f * (i == j) for j in range(4)] for i in range(4)]
        )
        for name, f in factors.items()
    }


def shares(*scores):
    exps = [math.exp(score / 2**0.5) for score in scores]
    return [e / sum(exps) for e in exps]


HEADS = [shares(0, 1), shares(-5, 10)]
THIRD = {  # what the tiny model's third token gathers, by the number of heads
    1: [-0.1341694, -0.1341838, -0.1462806, -0.1490394],
    4: [-0.159884, -0.1817844, -0.1246173, -0.159253],
}


def check_the_first_token(attempt):
    sizes = (
        "Some list is empty, or has the wrong length. Append to the cache before you "
        "attend, and cut the query, the keys and the values alike."
    )
    attempt.expect(
        f"{START}; data({FIRST})",
        [30.0 * x for x in X1],
        "Alone, a token gets its own value, which then goes through attn_wo.",
        mistakes=[
            ([3.0 * x for x in X1], "Pass the joined heads through attn_wo."),
            (
                [20.0 * x for x in X1],
                "That gathered the key. Values come from attn_wv.",
            ),
            ([31.0 * x for x in X1], "Do not add x here. `forward` will do that."),
            ([30.0, 60.0, 0.0, -30.0], "A head's entries are neighbours: 0 and 1."),
            (ValueError, sizes),
            (KeyError, 'Begin each matrix\'s name with `name`, here "layer1".'),
        ],
    )
    attempt.expect(
        "data([cache.keys, cache.values])",
        [[[2.0 * x for x in X1]], [[3.0 * x for x in X1]]],
        "The cache holds one whole key and one whole value for each token.",
    )


def check_the_second_token(attempt):
    attempt.expect(
        f"{START}; {FIRST}; y = {SECOND}; len(cache.keys), len(cache.values)",
        (2, 2),
        "The cache grows by one key and one value for each token.",
    )
    attempt.expect(
        f"{START}; {FIRST}; y = {SECOND}; data(cache.shares)",
        HEADS,
        "Head 0 has entries 0 and 1 of the query and the keys. Head 1 has 2 and 3.",
        mistakes=[
            ([[1.0], [1.0], *HEADS], "Start cache.shares afresh for each token."),
            ([], "Keep each head's attention weights in cache.shares."),
            ([shares(0, 2), shares(-10, 20)], "The query comes from attn_wq."),
        ],
    )
    attempt.expect(
        "data(y)",
        [30 * (HEADS[i // 2][0] * X1[i] + HEADS[i // 2][1] * X2[i]) for i in range(4)],
        "Each head averages its own entries of the values. Join them in order.",
    )


def check_the_gradient(attempt):
    attempt.expect(
        f'{START}; x = vector{X1}; attention(x, params, "layer1", 2, cache); '
        f"{SECOND}[0].backward(); grads(x)[:2]",
        [30 * HEADS[0][0], 30 * HEADS[0][0] * HEADS[0][1] / 2**0.5],
        "Gradients reach earlier tokens through the cache. Keep the very Values there.",
    )


def check_other_sizes(attempt):
    hint = "There are n_head heads, each of len(x) // n_head entries."
    for n_head, wanted in THIRD.items():
        attempt.expect(
            "params = tiny_gpt().params; cache = Cache(); "
            f'ys = [attention(x, params, "layer0", {n_head}, cache) '
            'for x in params["wte"]]; data(ys[2])',
            wanted,
            hint,
            mistakes=[(ValueError, hint)],
        )


RIGHT = [
    """
    q, k, v = (linear(x, params[name + ".attn_w" + letter]) for letter in "qkv")
    cache.keys = cache.keys + [k]
    cache.values = cache.values + [v]
    size = len(q) // n_head
    heads = [
        attend(
            q[i : i + size],
            [key[i : i + size] for key in cache.keys],
            [value[i : i + size] for value in cache.values],
        )
        for i in range(0, len(q), size)
    ]
    cache.shares = [weights for _, weights in heads]
    return linear([y for ys, _ in heads for y in ys], params[name + ".attn_wo"])
    """
]
WRONG = [
    ("in cache.keys]", "in cache.keys[:-1]]", "before you attend"),
    ("query[part]", "query", "cut the query"),
    ('linear(joined, params[f"{name}.attn_wo"])', "joined", "through attn_wo"),
    ("{name}.attn_wv", "{name}.attn_wk", "gathered the key"),
    ("{name}.attn_wq", "layer0.attn_wq", "with `name`"),
    ('linear(x, params[f"{name}.attn_wq"])', "x", "query comes from"),
    ("cache.shares = []", "pass", "afresh"),
    ("cache.shares.append(shares)", "pass", "Keep each head's"),
    ("head * n, (head + 1) * n", "head, None, n_head", "are neighbours"),
    ("n = len(x) // n_head", "n = n_head", "each of len(x) // n_head"),
    (
        "    joined = []\n",
        "    joined = []\n"
        "    cache.keys[-1] = [type(k)(k.data) for k in cache.keys[-1]]\n",
        "the very Values",
    ),
]
