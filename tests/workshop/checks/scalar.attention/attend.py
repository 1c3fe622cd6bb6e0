"""Score each key by its dot product with `query`, over the square root of the query's
length. The softmax of the scores gives the attention weights, one for each position.
Return the rows of `values` added up in those proportions, and then the weights.

If you use `dot` on a column, make it a list first: `zip` gives tuples.
"""

import math

INPUTS = (
    "q = vector(1, 2); k = matrix([1, 0], [0, 1], [-1, 1]); "
    "v = matrix([1, 0], [0, 10], [2, 4])"
)
V = [[1, 0], [0, 10], [2, 4]]


def shares(divisor):
    exps = [math.exp(score / divisor) for score in (1, 2, 1)]
    return [e / sum(exps) for e in exps]


A = shares(2**0.5)
Y = [sum(a * row[i] for a, row in zip(A, V, strict=True)) for i in (0, 1)]


def check_one_position(attempt):
    attempt.expect(
        "data(attend(vector(1, 2), matrix([3, 4]), matrix([5, 6])))",
        ([5.0, 6.0], [1.0]),
        "A lone position gets all the attention, so the result is its value.",
        mistakes=[
            (([1.0], [5.0, 6.0]), "Return the average first, and the weights second."),
            ([5.0, 6.0], "Return the weights too, as the second of a pair."),
            (([3.0, 4.0], [1.0]), "That averaged the keys. Average the values."),
        ],
    )


def check_three_positions(attempt):
    attempt.expect(
        f"{INPUTS}; data(attend(q, k, v)[1])",
        A,
        "The scores are 1, 2 and 1, each over the root of 2. Then comes softmax.",
        mistakes=[
            (shares(1), "The scores are not scaled. Divide by the root of len(query)."),
            (shares(2), "Divide by the square root of the length, not by the length."),
            (shares(3**0.5), "Scale by the query's length, not the number of keys."),
        ],
    )
    attempt.expect(
        f"{INPUTS}; data(attend(q, k, v)[0])",
        Y,
        "Entry i of the result is the sum of each weight times entry i of its value.",
    )


def check_the_gradient(attempt):
    scores = [a * (row[1] - Y[1]) / 2**0.5 for a, row in zip(A, V, strict=True)]
    attempt.expect(
        f"{INPUTS}; attend(q, k, v)[0][1].backward(); grads([q, k, v])",
        [
            [scores[0] - scores[2], scores[1] + scores[2]],
            [[s, 2 * s] for s in scores],
            [[0.0, a] for a in A],
        ],
        "Gradients must reach the query, the keys and the values. Do not use `.data`.",
    )


RIGHT = [
    """
    import math
    weights = softmax([s * (1 / math.sqrt(len(query))) for s in linear(query, keys)])
    total = [weights[0] * entry for entry in values[0]]
    for weight, value in zip(weights[1:], values[1:]):
        total = [t + weight * entry for t, entry in zip(total, value)]
    return total, weights
    """
]
WRONG = [
    (" / len(query) ** 0.5", "", "not scaled"),
    (" ** 0.5", "", "not by the length"),
    ("len(query)", "len(keys)", "number of keys"),
    ("*values", "*keys", "Average the values"),
    ("columns], shares", "columns]", "weights too"),
    ("dot(shares, list(column))", "sum(column) / len(column)", "each weight times"),
    (
        "dot(shares, list(column))",
        "sum(a.data * v for a, v in zip(shares, column))",
        "Do not use `.data`",
    ),
    ("list(column)", "column", "not tuples"),
]
