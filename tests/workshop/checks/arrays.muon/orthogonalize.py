"""`stack` is (..., rows, columns): one matrix, or many. Divide each by its own norm
plus EPS, where the norm is the root of the sum of its squared entries. Then take one
turn of Newton-Schulz for each (a, b, c) of `quintics`, in order. A turn takes each
singular value s to `a s + b s**3 + c s**5`, by matrix products alone.

Return a new array of the same shape. Transposing a tall matrix saves time, but does not
change the result.
"""

# Needs: numpy

import numpy as np

G = np.array([[2.0, 3.0], [-3.0, -2.0]])
DIAGONAL = "np.diag([3.0, 4.0])"
CLOSE = 1e-4  # wherever EPS is added
USUAL = [
    (7.7110, -22.1138, 16.2487),
    (3.2153, -2.4112, 0.5013),
    (2.2183, -1.594, 0.4107),
]


def drawn(*shape):
    """A random array of this shape."""
    return np.random.default_rng(0).normal(size=shape)


def by_svd(stack, quintics, norm=None):
    u, s, vt = np.linalg.svd(stack, full_matrices=False)
    s = s / (norm or np.linalg.norm(s, axis=-1, keepdims=True))
    for a, b, c in quintics:
        s = a * s + b * s**3 + c * s**5
    return u * s[..., None, :] @ vt


def check_the_norm(attempt):
    attempt.expect(
        f"x = {DIAGONAL}; orthogonalize(x, [(1, 0, 0)])",
        np.diag([0.6, 0.8]),
        "This quintic changes nothing, so it only remains to divide by the norm, 5.",
        mistakes=[
            (np.diag([3.0, 4.0]), "First divide the matrix by its norm."),
            (np.diag([0.12, 0.16]), "The norm is the square root of that sum."),
            (np.eye(2), "Use one norm for the whole matrix, and products, not an SVD."),
            (
                by_svd(np.diag([3.0, 4.0]), USUAL),
                "Use the quintics that are passed in.",
            ),
        ],
        tolerance=CLOSE,
    )
    attempt.expect(
        "x", np.diag([3.0, 4.0]), "Leave the input as it was: /= changes it."
    )


def check_each_term(attempt):
    x = G / 26**0.5
    for quintic, hint in [
        ((2, 0, 0), "The first term is a times X."),
        (
            (0, 2, 0),
            "The second term is b times A X, where A is X times its transpose.",
        ),
        ((0, 0, 2), "The third term is c times A A X."),
    ]:
        entries = "That multiplies entry by entry. Matrix products are written with @."
        attempt.expect(
            f"orthogonalize(np.array({G.tolist()}), [{quintic}])",
            by_svd(G, [quintic]),
            hint,
            mistakes=[
                (2 * x**3, entries),
                (2 * (x @ x.T) ** 2 @ x, entries),
                (2 * x @ x @ x, "The Gram matrix is X times its transpose."),
                (2 * x.T @ x @ x, "For A X, the transpose in A comes second."),
            ],
            tolerance=CLOSE,
        )


def check_several_turns(attempt):
    attempt.expect(
        f"orthogonalize({DIAGONAL}, [(2, 0, 0), (0, 1, 0)])",
        np.diag([1.2**3, 1.6**3]),
        "0.6 and 0.8 are doubled, and then cubed. Each turn starts from the last's X.",
        mistakes=[
            (np.diag([0.432, 1.024]), "Go in order, with a new Gram matrix each turn."),
            (np.diag([0.216, 0.512]), "Divide by the norm once only, before any turn."),
        ],
        tolerance=CLOSE,
    )


def check_other_shapes(attempt):
    shape = "The result has the input's shape. If you transpose, transpose back."
    for size in (2, 3), (3, 2):
        wanted = by_svd(drawn(*size), USUAL)
        code = f"orthogonalize(drawn{size})"
        attempt.expect(code, wanted, shape, [(ValueError, shape)], CLOSE)
    axes = "In a stack, transpose with .mT, and take norms over axes (-2, -1), kept."
    for size in (2, 3, 4), (3, 4, 2):
        stack = drawn(*size)
        together = by_svd(stack, USUAL, np.linalg.norm(stack))
        attempt.expect(
            f"orthogonalize(drawn{size})",
            by_svd(stack, USUAL),
            axes,
            [
                (together, "Each matrix of a stack has its own norm."),
                (ValueError, axes),
            ],
            CLOSE,
        )


def check_zeros(attempt):
    with np.errstate(all="ignore"):
        attempt.expect(
            "orthogonalize(np.zeros((2, 2)))",
            np.zeros((2, 2)),
            "A gradient may be all zeros. Add EPS to the norm.",
        )


def check_the_quintics_are_passed_on(attempt):
    for size in (3, 2), (2, 2, 3):
        attempt.expect(
            f"orthogonalize(drawn{size}, [(2, 0, 0)])",
            by_svd(drawn(*size), [(2, 0, 0)]),
            "If the function calls itself, pass `quintics` on.",
            tolerance=CLOSE,
        )


RIGHT = [
    """
    import numpy as np

    x = stack / (np.linalg.norm(stack, axis=(-2, -1), keepdims=True) + 1e-7)
    for a, b, c in quintics:
        gram = x.swapaxes(-1, -2) @ x
        x = a * x + b * x @ gram + c * x @ gram @ gram
    return x
    """
]
WRONG = [
    ("stack / (norms + EPS)", "stack", "First divide"),
    (" ** 0.5", "", "square root"),
    ("axis=(-2, -1)", "axis=-1", "one norm for the whole"),
    ("axis=(-2, -1)", "axis=None", "its own norm"),
    ("in quintics", "in QUINTICS", "passed in"),
    ("in quintics", "in quintics[::-1]", "Go in order"),
    ("x = stack / (norms + EPS)", "x = stack; x /= norms + EPS", "Leave the input"),
    ("(gram @ gram)", "gram**2", "entry by entry"),
    ("(gram @ gram)", "gram", "third term"),
    ("x @ x.mT", "x @ x", "times its transpose"),
    ("x @ x.mT", "x.mT @ x", "comes second"),
    ("x @ x.mT", "x @ x.T", "with .mT"),
    ("quintics).mT", "quintics)", "transpose back"),
    (
        "        gram =",
        "        x = x / (x * x).sum() ** 0.5\n        gram =",
        "once only",
    ),
    (" + EPS", "", "Add EPS"),
    ("stack.mT, quintics", "stack.mT", "pass `quintics` on"),
]
