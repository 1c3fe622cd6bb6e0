"""The natural logarithm, as a node with one input. math.log does it for a float."""

import math


def check_the_result(attempt):
    attempt.expect(
        "data(Value(4.0).log())", math.log(4), "Take the logarithm to the base e."
    )


def check_the_gradient(attempt):
    attempt.expect(
        "x = Value(4.0); x.log().backward(); x.grad",
        0.25,
        "The derivative of ln x is 1 / x.",
        mistakes=[
            (0.0, "Give the new Value its input and its slope."),
            (1 / math.log(4), "Divide by the input, and not by the result."),
            (TypeError, "Inputs and slopes are tuples. One of one item is (x,)."),
        ],
    )
    attempt.expect("x = Value(0.1); x.log().backward(); x.grad", 10.0)


def check_a_tiny_number(attempt):
    attempt.expect(
        "x = Value(1e-30); y = x.log(); y.backward(); data(y), x.grad",
        (math.log(1e-30), 1e30),
        "Add nothing to the number, however small: a probability may be smaller still.",
    )


RIGHT = ["return Value(math.log2(self.data) * math.log(2), [self], [self.data**-1])"]
WRONG = [
    ("math.log(", "math.log10(", "base e"),
    ("1 / self.data", "1 / math.log(self.data)", "not by the result"),
    ("1 / self.data", "self.data", "is 1 / x"),
    ("log(self.data)", "log(self.data + 1e-12)", "Add nothing"),
    ("1 / self.data", "1 / (self.data + 1e-12)", "Add nothing"),
]
