"""It is `recipe.learning_rate` at step 0, and falls in a straight line that would reach
zero at step `recipe.steps`, one after the last.
"""


def check_the_line(attempt):
    attempt.expect(
        "[learning_rate(Recipe(steps=4, learning_rate=2.0), s) for s in range(4)]",
        [2.0, 1.5, 1.0, 0.5],
        "Multiply the recipe's rate by the share of its steps that are still to come.",
        mistakes=[
            ([1.5, 1.0, 0.5, 0.0], "Step 0 gets the full rate."),
            ([2.0, 4 / 3, 2 / 3, 0.0], "The last step should still move: it is not 0."),
        ],
    )
    attempt.expect(
        "learning_rate(Recipe(1000, 0.01), 250)", 0.0075, "Use the recipe's numbers."
    )


RIGHT = ["return (recipe.steps - step) * recipe.learning_rate / recipe.steps"]
WRONG = [
    ("step / recipe", "(step + 1) / recipe", "full rate"),
    ("recipe.steps", "(recipe.steps - 1)", "still move"),
    ("1 - step", "step", "still to come"),
]
