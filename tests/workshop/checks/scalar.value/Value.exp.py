"""e to the power `self`, as a node with one input. math.exp does it for a float."""

import math


def check_the_result(attempt):
    attempt.expect("data(Value(2.0).exp())", math.exp(2), "Use math.exp on self.data.")


def check_the_gradient(attempt):
    attempt.expect(
        "x = Value(2.0); x.exp().backward(); x.grad",
        math.exp(2),
        "The exponential is its own derivative: the slope is the result.",
        mistakes=[
            (0.0, "Give the new Value its input and its slope."),
            (TypeError, "Inputs and slopes are tuples. One of one item is (x,)."),
        ],
    )
    attempt.expect("x = Value(-1.0); x.exp().backward(); x.grad", math.exp(-1))


RIGHT = ["return Value(math.e**self.data, [self], [math.e**self.data])"]
WRONG = [
    ("(result,)", "(self.data,)", "its own derivative"),
    ("(result,)", "(result)", "one item"),
    (", (self,), (result,)", "", "its input and its slope"),
]
