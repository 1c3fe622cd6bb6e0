"""`self` to the power `n`, as a node with one input: `n` is a plain number. A negative
number to a power that is not whole has no real result, so raise a ValueError for that.
"""


def check_the_power(attempt):
    attempt.expect("data(Value(2.0) ** 3)", 8.0, "Raise self.data to the power n.")
    attempt.expect(
        "data(Value(0.25) ** -0.5)", 2.0, "n may be negative, or a fraction."
    )
    attempt.expect(
        "data([Value(-3.0) ** 2, Value(-2.0) ** -1.0])",
        [9.0, -0.5],
        mistakes=[(ValueError, "A whole power of a negative number is real.")],
    )


def check_the_gradient(attempt):
    attempt.expect(
        "x = Value(2.0); (x**3).backward(); x.grad",
        12.0,
        "The derivative of x**n is n * x**(n - 1).",
        mistakes=[
            (0.0, "Give the new Value its input and its slope."),
            (4.0, "The factor n is missing."),
            (24.0, "The power goes down by one."),
            (TypeError, "Inputs and slopes are tuples. One of one item is (x,)."),
        ],
    )
    attempt.expect("x = Value(4.0); (x**-0.5).backward(); x.grad", -0.0625)
    at_zero = [(ZeroDivisionError, "x may be 0, so do not divide by it.")]
    attempt.expect("x = Value(0.0); (x**2).backward(); x.grad", 0.0, mistakes=at_zero)


def check_no_real_result(attempt):
    for power in ("Value(-4.0) ** 0.5", "Value(-4.0) ** -0.5"):
        attempt.refuse(power, ValueError, "Python gives a complex number.")


RIGHT = [
    "return Value(math.pow(self.data, n), [self], [n * math.pow(self.data, n - 1)])"
]
WRONG = [
    ("** (n - 1)", "**n / self.data", "may be 0"),
    ("n * self.data", "self.data", "factor n"),
    ("(n - 1)", "n", "down by one"),
    ("(self,)", "(self)", "one item"),
    (" and n != int(n)", "", "whole power"),
    ("self.data < 0 and n != int(n)", "False", "complex number"),
]
