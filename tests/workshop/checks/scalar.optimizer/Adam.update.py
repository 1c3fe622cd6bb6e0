"""For weight i, call `adam` with its `grad`, `self.m[i]` and `self.v[i]`, and keep the
new moments. Subtract the direction, times this step's `learning_rate`, from the
weight's `data`. Leave its `grad` alone.

If `self.recipe.optimizer` is "lazy-adam", pass over any weight whose gradient is
exactly 0: neither it nor its moments change.
"""

START = (
    "w = vector(1, 1); recipe = Recipe(4, 0.1, beta1=0.5, beta2=0.75, optimizer={!r}); "
    "optimizer = Adam(list(w), recipe); w[0].grad = 4.0; w[1].grad = -2.0; "
    "optimizer.update(0)"
)
LAZY = START.format("lazy-adam")
AGAIN = "w[0].grad = 4.0; w[1].grad = 0.0; optimizer.update(1)"


def check_the_first_step(attempt):
    attempt.expect(
        f"{LAZY}; data(w)",
        [0.9, 1.1],
        "The first step moves each weight by the rate, against its gradient.",
        mistakes=[
            ([1.1, 0.9], "That climbs the hill. Subtract."),
            ([1.0, 1.0], "Nothing moved. Change each weight's `data`, in place."),
            ([0.0, 2.0], "Multiply the direction by the learning rate."),
        ],
    )
    attempt.expect(
        "optimizer.m, optimizer.v",
        ([2.0, -1.0], [4.0, 1.0]),
        "Keep the new moments in self.m and self.v, for the next step.",
    )
    attempt.expect(
        "grads(w)", [4.0, -2.0], "Leave the gradients for the engine to clear."
    )


def check_the_second_step(attempt):
    attempt.expect(
        f"{LAZY}; {AGAIN}; w[0].data",
        0.825,
        "Give `adam` the step's number, and the weight's own moments.",
        mistakes=[(0.8, "The rate falls. Ask learning_rate for this step's.")],
    )
    attempt.expect(
        f"{LAZY}; {AGAIN}; w[1].data, optimizer.m[1], optimizer.v[1]",
        (1.1, -1.0, 1.0),
        "Lazy Adam passes over a weight whose gradient is 0, moments and all.",
    )
    attempt.expect(
        f"{START.format('adam')}; {AGAIN}; w[1].data",
        1.1 + 0.075 * (0.5 / 0.75) / (0.75 / 0.4375) ** 0.5,
        'With the optimizer "adam", a weight moves on even when its gradient is 0.',
    )


def check_a_tiny_gradient(attempt):
    attempt.expect(
        "w = vector(1); optimizer = Adam(w, Recipe(4, 0.1, eps=1e-30)); "
        "w[0].grad = 1e-20; optimizer.update(0); data(w)",
        [0.9],
        "Pass over a gradient only if it is exactly 0. Adam scales a tiny one up.",
    )


RIGHT = [
    """
    for i in range(len(self.weights)):
        w = self.weights[i]
        if self.recipe.optimizer == "lazy-adam" and not w.grad:
            continue
        d, self.m[i], self.v[i] = adam(self.recipe, step, w.grad, self.m[i], self.v[i])
        w.data = w.data - d * learning_rate(self.recipe, step)
    """
]
WRONG = [
    ("data -=", "data +=", "climbs the hill"),
    ("weight.data -=", "weight -=", "in place"),
    ("rate * direction", "direction", "by the learning rate"),
    ("direction, m[i], v[i] =", "direction, _, _ =", "Keep the new moments"),
    ("learning_rate(recipe, step)", "recipe.learning_rate", "rate falls"),
    ("weight.grad != 0", "True", "passes over"),
    (' or recipe.optimizer != "lazy-adam"', "", "moves on even"),
    ("weight.grad != 0", "abs(weight.grad) > 1e-12", "exactly 0"),
    ("weight.data -=", "self.weights[i] -=", "in place"),
]
