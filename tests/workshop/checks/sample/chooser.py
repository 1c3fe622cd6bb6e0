"""Return a function from logits to a token's id. It draws by their `probabilities`,
with one call of `rng.choices` over the ids in order: any other use of `rng` would
write other names. Raise a ValueError at once if the temperature is below 0.
"""

import math
import random

LOGITS = [0.5, 2.0, 1.0, 1.5]
DRAW = "choose = chooser(random.Random(0), {}); [choose({}) for _ in range(15)]"


def draws(temperature):
    rng = random.Random(0)
    exps = [math.exp(z / temperature) for z in LOGITS]
    return rng.choices(range(4), exps, k=15)


def check_it_gives_a_function(attempt):
    attempt.expect(
        "callable(chooser(random.Random(0), 1.0))",
        True,
        "Define a function inside this one, and return it without calling it.",
    )
    attempt.expect(
        "chooser(random.Random(0), 1.0)([0.0, 100.0])",
        1,
        "Return the id that was drawn.",
        mistakes=[([1], "rng.choices gives a list. Take its one item.")],
    )


def check_the_draws(attempt):
    hint = (
        "Draw once for each token, with rng.choices, from the `rng` that you are given."
    )
    attempt.expect(
        DRAW.format(1.0, LOGITS),
        draws(1),
        hint,
        mistakes=[([1] * 15, "That always takes the likeliest. Draw at random.")],
    )
    attempt.expect(
        DRAW.format(0.5, LOGITS),
        draws(0.5),
        hint,
        mistakes=[(draws(1), "Pass the temperature on to `probabilities`.")],
    )


def check_the_lowest_temperatures(attempt):
    allowed = [(ValueError, "A temperature of 0 is allowed: it takes the likeliest.")]
    attempt.expect(DRAW.format(0, LOGITS), [1] * 15, mistakes=allowed)
    attempt.refuse(
        "chooser(random.Random(0), -1.0)",
        ValueError,
        "It would favour the least likely.",
    )


RIGHT = [
    """
    if temperature < 0:
        raise ValueError("a temperature cannot be negative")

    def drop_a_pin(logits):
        pin = rng.random()
        for token, p in enumerate(probabilities(logits, temperature)):
            pin -= p
            if pin < 0:
                break
        return token

    return drop_a_pin
    """
]
WRONG = [
    ("0 <= temperature", "0 < temperature", "0 is allowed"),
    ("))[0]", "))", "its one item"),
    ("rng.choices", "random.Random(rng.random()).choices", "that you are given"),
    ("(logits, temperature)", "(logits)", "temperature on"),
    ("(logits, temperature)", "(logits, 0)", "always takes the likeliest"),
    ("not 0 <= temperature < math.inf", "False", "least likely"),
]
