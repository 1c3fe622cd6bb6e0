"""Take the exponential of each logit, and divide by their total. It must work for
logits of any size, and gradients must flow back to them.
"""

import math

from helpers import expect_a_list

LOGITS = [2, 1, 0.1]
EXPS = [math.exp(z) for z in LOGITS]
P = [e / sum(EXPS) for e in EXPS]


def check_small_logits(attempt):
    attempt.expect(
        "z = vector(2, 1, 0.1); data(softmax(z))",
        P,
        "Each is the exponential of its logit, over the sum of all the exponentials.",
        mistakes=[
            (EXPS, "Divide by the total."),
            ([e / EXPS[0] for e in EXPS], "Divide by the total."),
            ([z / 3.1 for z in LOGITS], "Take the exponential of each logit first."),
        ],
    )
    attempt.expect("data(z)", [2.0, 1.0, 0.1], "Leave the logits as they were.")


def check_the_gradient(attempt):
    attempt.expect(
        "z = vector(2, 1, 0.1); softmax(z)[1].backward(); grads(z)",
        [P[1] * ((i == 1) - p) for i, p in enumerate(P)],
        "Compute with Values throughout. Only the largest logit may be a plain float.",
        mistakes=[
            ([0.0, P[1], 0.0], "The total depends on the logits: keep it a Value.")
        ],
    )


def check_large_logits(attempt):
    shift = "Subtract the largest logit from them all, before the exponential."
    mistakes = [(OverflowError, shift), (ZeroDivisionError, shift)]
    attempt.expect("data(softmax(vector(1002, 1001, 1000.1)))", P, shift, mistakes)
    attempt.expect("data(softmax(vector(-998, -999, -999.9)))", P, shift, mistakes)
    attempt.expect("data(softmax(vector(-2000, 2000)))", [0.0, 1.0], shift, mistakes)


def check_the_total(attempt):
    attempt.expect(
        "1 - sum(data(softmax(vector(0, 0)))) < 1e-14",
        True,
        "Add nothing to the total. After the shift it is at least 1, and so never 0.",
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, "softmax(vector(1, 2))")


RIGHT = [
    """
    top = max(logits, key=lambda z: z.data)
    log_total = sum((z - top).exp() for z in logits).log() + top
    return [(z - log_total).exp() for z in logits]
    """
]
WRONG = [
    ("z.data for", "z for", "Compare their `data`"),
    ("e * scale", "e", "Divide by the total"),
    ("(z - top).exp()", "z", "exponential of each logit first"),
    ("(z - top)", "z", "Subtract the largest"),
    ("= max(", "= min(", "Subtract the largest"),
    ("sum(exps)", "sum(exps).data", "keep it a Value"),
    ("sum(exps)", "(sum(exps) + 1e-9)", "Add nothing"),
]
