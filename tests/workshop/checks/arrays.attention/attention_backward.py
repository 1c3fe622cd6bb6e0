"""`q`, `k`, `v` and `g` are all (..., T, n), for T positions and a head of size n. `a`
is `causal_shares(q, k)`, of shape (..., T, T), and `g` is the gradient of `a @ v`.

Go back through that product, then the softmax, then the scaled scores. Return a list of
the three gradients, each with the shape of its array. Change none of the arguments.
"""

# Needs: numpy

import numpy as np

NAMES = "g, q, k, v, a"
CALL = f"dq, dk, dv = attention_backward({NAMES})"
BY_HAND = (
    "g = np.array([[1.0, 0, 0, 0], [2, 0, 0, 0]]); "
    "q = np.array([[1.0, 0, 0, 0], [0, 2, 0, 0]]); "
    "k = np.array([[0.0, 0, 4, 0], [0, 0, 0, 8]]); "
    "v = np.array([[3.0, 0, 0, 0], [1, 0, 0, 0]]); "
    "a = np.array([[1.0, 0], [0.5, 0.5]])"
)


def shares_of(q, k):
    exps = np.tril(np.exp(q @ k.mT / q.shape[-1] ** 0.5))
    return exps / exps.sum(-1, keepdims=True)


def stacks():
    """Random g, q, k and v of shape (2, 2, 3, 5), and the `a` of that q and k."""
    g, q, k, v = np.random.default_rng(0).normal(size=(4, 2, 2, 3, 5))
    return g, q, k, v, shares_of(q, k)


def check_by_hand(attempt):
    attempt.expect(
        f"{BY_HAND}; len(attention_backward({NAMES}))", 3, "Return three gradients."
    )
    attempt.expect(
        f"{BY_HAND}; {CALL}; dv",
        [[2.0, 0, 0, 0], [1.0, 0, 0, 0]],
        "The values come third. Each gets every row of g, times its share there.",
        mistakes=[
            ([[1.0, 0, 0, 0], [1.5, 0, 0, 0]], "A value's shares are a column of a."),
            ([[1.0, 0, 0, 0], [0.5, 0, 0, 0]], "The values were never scaled."),
        ],
    )
    q, k = attempt.names["q"], attempt.names["k"]
    right = np.array([[0.0, 0], [1, -1]])  # the gradient of the scores
    slips = [
        ([[3, 1], [6, 2]], "That is the gradient of a. Go back through the softmax."),
        ([[3, 0], [3, 1]], "First take from each row of h its average, weighted by a."),
        ([[0, -2], [2, -2]], "After taking off the average, multiply by a."),
        ([[1, 0], [1, -1]], "The average of a row of h is weighted by a."),
        ([[-3, 0], [0, 0.5]], "The average is along each row, and not down a column."),
        ([[0, 0], [1.5, -1]], "Keep the averages as a column, with keepdims."),
        ([[0, 0], [1.5, 0.5]], "That is only the direct path, a * (1 - a) * h."),
        (-right, "The sign is wrong. It is h less its average."),
        (2 * right, "The scores were divided by the root of n, and so is this."),
        (right / 2, "Divide by the square root of n, and only once."),
        (right * 2**0.5, "n is the size of a head, which is the last axis of q."),
    ]
    attempt.expect(
        "dq",
        right @ k / 2,
        "The gradient of a is h = [[3, 1], [6, 2]], and so that of the scores is "
        "[[0, 0], [1, -1]]. The queries get that times k, divided by the root of n.",
        mistakes=[(np.array(wrong) @ k / 2, why) for wrong, why in slips],
    )
    attempt.expect(
        "dk",
        right.T @ q / 2,
        "The keys get the transpose of the scores' gradient, times q, and scaled.",
        mistakes=[
            (
                right @ q / 2,
                "A key's scores are a column, so transpose their gradient.",
            ),
            (right.T @ q, "The keys' gradient is divided by the root of n too."),
        ],
    )


def check_a_stack(attempt):
    g, q, k, v, a = stacks()
    h = g @ v.mT
    scores = a * (h - (a * h).sum(-1, keepdims=True)) / 5**0.5
    axes = "In a stack, transpose with .mT, and count axes from the end."
    attempt.expect(
        f"{NAMES} = stacks(); attention_backward({NAMES})",
        [scores @ k, scores.mT @ q, a.mT @ g],
        axes,
        mistakes=[(ValueError, axes)],
    )
    attempt.expect(
        f"all(map(np.array_equal, [{NAMES}], stacks()))",
        True,
        "Leave the arguments as they were. An operator such as *= changes its array.",
    )


RIGHT = [
    """
    da = np.einsum("...tn,...sn->...ts", g, v)
    jacobian = a[..., None] * (np.eye(a.shape[-1]) - a[..., None, :])
    ds = np.einsum("...ti,...tij->...tj", da, jacobian) / np.sqrt(k.shape[-1])
    return ds @ k, ds.swapaxes(-1, -2) @ q, a.swapaxes(-1, -2) @ g
    """
]
WRONG = [
    ("a.mT @ g", "a @ g", "a column of a"),
    ("a.mT @ g", "a.mT @ g * scale", "never scaled"),
    ("h -= row_dots(a, h)", "pass", "First take from each row"),
    ("h *= a ", "pass ", "multiply by a"),
    ("h -= row_dots(a, h)\n    h *= a", "pass", "back through the softmax"),
    ("row_dots(a, h)", "h.mean(-1, keepdims=True)", "is weighted by a"),
    ("row_dots(a, h)", "(a * h).sum(-2, keepdims=True)", "not down a column"),
    ("row_dots(a, h)", "(a * h).sum(-1)", "with keepdims"),
    ("row_dots(a, h)", "a * h", "only the direct path"),
    ("h *= a ", "h *= -a ", "sign is wrong"),
    ("h @ k * scale", "h @ k", "and so is this"),
    ("-0.5", "-1.0", "only once"),
    ("shape[-1]", "shape[-2]", "last axis of q"),
    ("h.mT @ q", "h @ q", "transpose their gradient"),
    ("@ q * scale", "@ q", "root of n too"),
    ("v.mT", "v.T", "with .mT"),
    ("    return [", "    v *= 0\n    return [", "Leave the arguments"),
]
