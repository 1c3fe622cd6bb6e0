"""`x.data` is (N, heads * head size), with the heads side by side. `cos` and `sin` are
(N, head size / 2): an angle for each row and each pair, the same in every head. A pair
(a, b) becomes (a cos - b sin, a sin + b cos).

Return Tensor(result, (x,), backward), where backward(g) gives a list of one array, the
gradient of `x`. Change neither `x.data` nor `g`.
"""

# Needs: numpy

import numpy as np

ANGLES = np.array([[0.5, 0.1], [2.0, 0.4]])
X = np.array([[1.0, 2, 3, 4, 5, 6, 7, 8], [0, -1, 2, 1, 3, 0, -2, 1]])


def turned(x, angles):
    """Heads of four entries, turned by way of complex numbers."""
    heads = x.reshape(len(x), -1, 2, 2)
    z = (heads[:, :, 0] + 1j * heads[:, :, 1]) * np.exp(1j * angles[:, None])
    return np.stack([z.real, z.imag], axis=2).reshape(x.shape)


def call(x):
    angles = f"a = np.array({ANGLES.tolist()})"
    turn = "y = rope(x, np.cos(a), np.sin(a))"
    return f"x = Tensor(np.array({x.tolist()})); {angles}; {turn}"


def check_one_pair(attempt):
    quarter = "rope(Tensor(np.array([[1.0, 2.0]])), np.zeros((1, 1)), np.ones((1, 1)))"
    attempt.expect(f"isinstance({quarter}, Tensor)", True, "Return a Tensor.")
    attempt.expect(
        f"{quarter}.data",
        [[-2.0, 1.0]],
        "A quarter turn, with cos 0 and sin 1, takes (a, b) to (-b, a).",
        mistakes=[([[2.0, -1.0]], "That turns the wrong way.")],
    )


def check_one_head(attempt):
    x = X[:, :4].copy()
    neighbours = (x.view(complex) * np.exp(1j * ANGLES)).view(float)
    attempt.expect(
        f"{call(x)}; y.data",
        turned(x, ANGLES),
        "Entries 0 and 2 turn by a row's first angle, and 1 and 3 by its second.",
        mistakes=[(neighbours, "That paired neighbours. Pair the halves of a head.")],
    )
    attempt.expect("x.data", x, "Leave the input as it was, and fill a new array.")


def check_two_heads(attempt):
    halves = "Pair the halves of each head, and not of the whole row."
    attempt.expect(
        f"{call(X)}; y.data", turned(X, ANGLES), halves, [(ValueError, halves)]
    )


def check_the_gradient(attempt):
    attempt.expect(
        f"{call(np.ones((2, 8)))}; (y * np.array({X.tolist()})).backward(); x.grad",
        turned(X, -ANGLES),
        "The gradient of x is that of the result, turned back.",
        mistakes=[
            (turned(X, ANGLES), "The gradient turns the other way."),
            (X, "The gradient must be turned too."),
            (None, "No gradient reached x. List it among the new node's inputs."),
        ],
    )


RIGHT = [
    """
    def turn(rows, sin):
        a, b = np.split(rows.reshape(len(rows), -1, 2 * cos.shape[1]), 2, axis=2)
        c, s = cos[:, None], sin[:, None]
        return np.concatenate([a * c - b * s, a * s + b * c], 2).reshape(rows.shape)

    return Tensor(turn(x.data, sin), (x,), lambda g: [turn(g, -sin)])
    """
]
WRONG = [
    ("ones - ones.T", "ones.T - ones", "the wrong way"),
    ("turn(g, -quarter_turn)", "turn(g, quarter_turn)", "the other way"),
    ("turn(g, -quarter_turn)", "g", "must be turned too"),
    ("half = cos.shape[1]", "half = x.data.shape[1] // 2", "not of the whole row"),
    (
        "    repeats = x.data.shape[1] // half\n",
        "    quarter_turn = np.kron(np.eye(half), [[0, 1], [-1, 0]])\n"
        "    cos, sin, repeats = cos.repeat(2, 1), sin.repeat(2, 1), 1\n",
        "paired neighbours",
    ),
]
