"""Return (direction, m, v), all plain numbers. The new m is a running mean of g, and
the new v of g squared: each keeps `recipe.beta1` or `recipe.beta2` of its old value.

Correct each for its start at zero, by dividing by `1 - beta ** (step + 1)`. The
direction is the corrected m, over the root of the corrected v plus `recipe.eps`. The
moments that you return are the ones without the correction.
"""

RECIPE = "Recipe(beta1=0.5, beta2=0.75{})"
FIRST = f"adam({RECIPE.format('')}, step=0, g=-4.0, m=0.0, v=0.0)"
SECOND = f"adam({RECIPE.format('')}, step=1, g=2.0, m=-1.0, v=4.0)"


def check_the_first_step(attempt):
    attempt.expect(
        f"{FIRST}[1:]",
        (-2.0, 4.0),
        "m takes in 1 - beta1 of g, and v takes in 1 - beta2 of its square.",
        mistakes=[
            ((-4.0, 16.0), "Return the moments as they are before the correction."),
            ((-2.0, 12.0), "beta2 is the share of the old v that is kept."),
            (ZeroDivisionError, "Steps count from 0, so the power is step + 1."),
        ],
    )
    attempt.expect(
        f"{FIRST}[0]",
        -1.0,
        "With both moments corrected, the first direction is the sign of g.",
        mistakes=[
            (-0.25, "The square root of v is missing."),
            (1.0, "The direction has the sign of g. The caller subtracts it."),
            (-0.01, "Leave the learning rate to the caller."),
        ],
    )


def check_the_second_step(attempt):
    attempt.expect(
        SECOND,
        ((0.5 / 0.75) / (4 / 0.4375) ** 0.5, 0.5, 4.0),
        "Keep beta of each old moment, and divide by 1 - beta ** (step + 1).",
        mistakes=[((0.25, 0.5, 4.0), "Correct both moments for their start at zero.")],
    )


def check_eps(attempt):
    attempt.expect(
        f"adam({RECIPE.format(', eps=1.0')}, step=0, g=3.0, m=0.0, v=0.0)[0]",
        0.75,
        "Add recipe.eps to the divisor.",
        mistakes=[(3 / 10**0.5, "eps goes outside the square root.")],
    )


RIGHT = [
    """
    m += (1 - recipe.beta1) * (g - m)
    v += (1 - recipe.beta2) * (g**2 - v)
    size = math.sqrt(v) / math.sqrt(1 - recipe.beta2 ** (step + 1)) + recipe.eps
    return m / size / (1 - recipe.beta1 ** (step + 1)), m, v
    """
]
WRONG = [
    ("eps), m, v", "eps), m_hat, v_hat", "before the correction"),
    ("beta1 ** (step + 1)", "beta1**step", "Steps count from 0"),
    ("v_hat**0.5", "v_hat", "root of v is missing"),
    ("m_hat / (v_hat**0.5", "m / (v**0.5", "Correct both moments"),
    ("(v_hat**0.5 + recipe.eps)", "(v_hat + recipe.eps) ** 0.5", "outside the square"),
    ("beta2 * v + (1 - beta2) *", "(1 - beta2) * v + beta2 *", "that is kept"),
]
