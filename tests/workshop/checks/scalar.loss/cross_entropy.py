"""Do not go by way of softmax, whose smallest probabilities round to 0. With m the
largest logit, the loss is `log(sum of exp(z - m)) - (z[target] - m)`.
"""

import math

EXPS = [math.exp(z) for z in (2, 1, 0.1)]
P = [e / sum(EXPS) for e in EXPS]


def check_the_loss(attempt):
    attempt.expect(
        "data(cross_entropy(vector(2, 1, 0.1), 1))",
        -math.log(P[1]),
        "Take the log of the sum of the exponentials, less the target's logit.",
        mistakes=[
            (math.log(P[1]), "The sign is wrong. A loss is minus the log."),
            (-math.log(P[1]) - 2, "Subtract the largest from the target's logit too."),
        ],
    )


def check_the_gradient(attempt):
    attempt.expect(
        "z = vector(2, 1, 0.1); cross_entropy(z, 1).backward(); grads(z)",
        [P[0], P[1] - 1, P[2]],
        "Each gradient is a probability, less 1 for the target. Keep to Values.",
    )


def check_extreme_logits(attempt):
    shift = "Subtract the largest logit from them all, before the exponential."
    rounded = "The target's probability rounded to 0. Never compute it: stay with logs."
    attempt.expect(
        "data(cross_entropy(vector(1000, 1000), 0))",
        math.log(2),
        shift,
        mistakes=[(OverflowError, shift)],
    )
    attempt.expect(
        "data(cross_entropy(vector(1000, -1000), 1))",
        2000.0,
        rounded,
        mistakes=[(OverflowError, shift), (ValueError, rounded)],
    )


RIGHT = [
    """
    import math
    numbers = [z.data for z in logits]
    top = max(numbers)
    log_total = top + math.log(math.fsum(math.exp(z - top) for z in numbers))
    slopes = [math.exp(z - log_total) - (i == target) for i, z in enumerate(numbers)]
    return Value(log_total - numbers[target], logits, slopes)
    """
]
WRONG = [
    (
        "total.log() - (logits[target] - top)",
        "logits[target] - top - total.log()",
        "sign",
    ),
    ("(logits[target] - top)", "logits[target]", "target's logit too"),
    ("logits[target] -", "logits[target].data -", "Keep to Values"),
    ("max(z.data for z in logits)", "0", "before the exponential"),
    (
        "total.log() - (logits[target] - top)",
        "-((logits[target] - top).exp() / total).log()",
        "rounded to 0",
    ),
]
