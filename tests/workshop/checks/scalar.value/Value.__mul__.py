"""As __add__, but for the product. Work out the local derivative for each input."""

TWO = "a, b = Value(2.0), Value(-3.0)"
WRAP = [(AttributeError, "A plain number has no `data`. Wrap it in a Value first.")]


def check_the_product(attempt):
    attempt.expect(f"{TWO}; data(a * b)", -6.0, "Multiply the two numbers.")
    attempt.expect("a.data, b.data", (2.0, -3.0), "Leave the inputs as they were.")


def check_the_gradient(attempt):
    attempt.expect(
        f"{TWO}; (a * b).backward(); a.grad, b.grad",
        (-3.0, 2.0),
        "The derivative of a * b with respect to a is b. Slopes are plain numbers.",
        mistakes=[
            ((0.0, 0.0), "Give the new Value its inputs and their slopes."),
            ((2.0, -3.0), "Those are swapped. Each input's slope is the other's data."),
        ],
    )
    attempt.expect(
        "a = Value(3.0); (a * a).backward(); a.grad", 6.0, "List `a` twice, once a use."
    )


def check_plain_numbers(attempt):
    attempt.expect(
        "data([Value(2.0) * 1.5, 4 * Value(2.0)])", [3.0, 8.0], mistakes=WRAP
    )
    attempt.expect(
        "a = Value(2.0); (a * 4).backward(); a.grad", 4.0, "`a` is still an input."
    )


RIGHT = [
    """
    if isinstance(other, Value):
        return Value(other.data * self.data, [other, self], [self.data, other.data])
    return Value(self.data * other, [self], [other])
    """
]
WRONG = [
    ("(other.data, self.data)", "(self.data, other.data)", "swapped"),
    ("(other.data, self.data)", "(other, self)", "Slopes are plain numbers"),
    (", (self, other), (other.data, self.data)", "", "its inputs and their slopes"),
    ("other if isinstance(other, Value) else Value(other)", "other", "Wrap it"),
]
