"""These are plain floats, of any size, and need no gradient. At a temperature of 0,
give 1.0 to the largest logit, or to the first of several that tie, and 0.0 to the rest.
"""

import math


def wanted(temperature):
    exps = [math.exp(z / temperature) for z in (2, 1, 0.1)]
    return [e / sum(exps) for e in exps]


def check_temperatures(attempt):
    attempt.expect(
        "probabilities([2.0, 1.0, 0.1])", wanted(1), "At 1, this is plain softmax."
    )
    attempt.expect(
        "probabilities([2.0, 1.0, 0.1], 0.5)",
        wanted(0.5),
        "Divide the logits by the temperature, before the exponential.",
        mistakes=[
            (wanted(2), "That multiplied. A low temperature favours the leader.")
        ],
    )


def check_large_numbers(attempt):
    shift = "Subtract the largest logit, or a low temperature will overflow."
    mistakes = [(OverflowError, shift), (ZeroDivisionError, shift)]
    attempt.expect("probabilities([1.0, 9.0], 0.001)", [0.0, 1.0], shift, mistakes)
    attempt.expect("probabilities([-1000.0, -1000.0])", [0.5, 0.5], shift, mistakes)


def check_zero(attempt):
    attempt.expect(
        "probabilities([1.0, 3.0, 2.0, 3.0], 0)",
        [0.0, 1.0, 0.0, 0.0],
        "The first of the largest takes all, so that the total is still 1.",
        mistakes=[
            (ZeroDivisionError, "Treat a temperature of 0 as a case of its own.")
        ],
    )


RIGHT = [
    """
    if not temperature:
        result = [0] * len(logits)
        result[max(range(len(logits)), key=lambda i: logits[i])] = 1
        return result
    scaled = [z / temperature for z in logits]
    log_total = max(scaled) + math.log(sum(math.exp(z - max(scaled)) for z in scaled))
    return [math.exp(z - log_total) for z in scaled]
    """
]
WRONG = [
    ("top) / temperature", "top) * temperature", "That multiplied"),
    ("top) / temperature", "top)", "Divide the logits"),
    ("(z - top)", "z", "Subtract the largest"),
    ("temperature == 0", "False", "case of its own"),
    ("token == best", "logits[token] == top", "first of the largest"),
]
