"""Divide each entry by the square root of (the mean of the squares + 1e-5). Gradients
must flow back through that divisor too.
"""

from helpers import expect_a_list

X = [2, 4, 6]
RMS = (56 / 3 + 1e-5) ** 0.5


def check_the_result(attempt):
    attempt.expect(
        "x = vector(2, 4, 6); data(rmsnorm(x))",
        [xi / RMS for xi in X],
        "Square the entries, take their mean, add 1e-5, and divide by the root.",
        mistakes=[
            (
                [xi / 56**0.5 for xi in X],
                "That used the sum of squares. Take the mean.",
            ),
            ([xi / RMS**2 for xi in X], "The square root is missing."),
            (
                [xi * RMS for xi in X],
                "Divide by the root mean square. That multiplied.",
            ),
        ],
        tolerance=1e-4,
    )
    attempt.expect("data(x)", [2.0, 4.0, 6.0], "Leave x as it was.")


def check_tiny_entries(attempt):
    attempt.expect(
        "data(rmsnorm(vector(0.003, -0.003)))",
        [0.003 / 1.9e-5**0.5, -0.003 / 1.9e-5**0.5],
        "Add 1e-5 to the mean of the squares, under the root.",
    )
    attempt.expect("data(rmsnorm(vector(0, 0)))", [0.0, 0.0])


def check_the_gradient(attempt):
    attempt.expect(
        "x = vector(2, 4, 6); rmsnorm(x)[0].backward(); grads(x)",
        [(i == 0) / RMS - 2 * xi / (3 * RMS**3) for i, xi in enumerate(X)],
        "Compute with Values throughout. Anything made from `.data` has no gradient.",
        mistakes=[([1 / RMS, 0.0, 0.0], "The divisor depends on x: keep it a Value.")],
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, "rmsnorm(vector(1, 2))")


RIGHT = [
    """
    rms = (sum(xi**2 for xi in x) / len(x) + 0.00001) ** 0.5
    return [xi / rms for xi in x]
    """
]
WRONG = [
    ("    scale = (", "    import math\n    scale = math.sqrt(", "`math` takes floats"),
    (" / len(x)", "", "Take the mean"),
    ("** -0.5", "** -1", "root is missing"),
    ("** -0.5", "** 0.5", "That multiplied"),
    (" + 1e-5", "", "Add 1e-5"),
    ("dot(x, x)", "dot(x, x).data", "keep it a Value"),
]
