"""Return a new Value, made from the sum, its two inputs, and the local derivative for
each. `other` may be a plain number: wrap it in a Value first.
"""

TWO = "a, b = Value(2.0), Value(3.0)"
WRAP = [(AttributeError, "A plain number has no `data`. Wrap it in a Value first.")]


def check_the_sum(attempt):
    attempt.expect(f"{TWO}; data(a + b)", 5.0, "Add the two numbers.")
    attempt.expect("a.data, b.data", (2.0, 3.0), "Leave the inputs as they were.")


def check_the_gradient(attempt):
    attempt.expect(
        f"{TWO}; (a + b).backward(); a.grad, b.grad",
        (1.0, 1.0),
        "Nudge either input of a sum, and the sum moves just as far.",
        mistakes=[((0.0, 0.0), "Give the new Value its inputs and their slopes.")],
    )
    attempt.expect(
        "a = Value(2.0); (a + a).backward(); a.grad", 2.0, "List `a` twice, once a use."
    )


def check_plain_numbers(attempt):
    attempt.expect(
        "data([Value(2.0) + 1.5, 1 + Value(2.0)])", [3.5, 3.0], mistakes=WRAP
    )
    attempt.expect(
        "a = Value(2.0); (a + 4).backward(); a.grad", 1.0, "`a` is still an input."
    )


RIGHT = [
    """
    if isinstance(other, Value):
        return Value(other.data + self.data, [other, self], [1, 1])
    return Value(self.data + other, [self], [1])
    """
]
WRONG = [
    (", (self, other), (1.0, 1.0)", "", "its inputs and their slopes"),
    ("(1.0, 1.0)", "(self.data, other.data)", "just as far"),
    ("other if isinstance(other, Value) else Value(other)", "other", "Wrap it"),
    ("return Value(", "return max(self.data + other.data, 0) or (", "plain number"),
]
