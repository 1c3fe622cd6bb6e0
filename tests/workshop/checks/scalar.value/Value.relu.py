"""A node with one input, which lets a positive number through and turns any other to 0.
At exactly 0 its derivative is 0.
"""

THREE = "xs = vector(0.5, -3, 0)"


def check_the_result(attempt):
    attempt.expect(
        f"{THREE}; data([x.relu() for x in xs])",
        [0.5, 0.0, 0.0],
        "Keep a positive number, and give 0 for any other.",
    )
    attempt.expect("data(xs)", [0.5, -3.0, 0.0], "Leave the input as it was.")


def check_the_gradient(attempt):
    attempt.expect(
        f"{THREE}; sum(x.relu() for x in xs).backward(); grads(xs)",
        [1.0, 0.0, 0.0],
        "The slope is 1 where the number gets through, and 0 elsewhere.",
        mistakes=[
            ([1.0, 0.0, 1.0], "At the corner we agree to call the derivative 0."),
            ([1.0, 1.0, 1.0], "A number that was turned to 0 gets no gradient."),
            (TypeError, "Inputs and slopes are tuples. One of one item is (x,)."),
        ],
    )


RIGHT = [
    "return Value(max(0, self.data), [self], [float(self.data > 0)])",
    "return self if self.data > 0 else Value(0.0)",
]
WRONG = [
    ("<= 0", "< 0", "At the corner"),
    ("(slope,)", "(1.0,)", "gets no gradient"),
    ("self.data if slope else 0.0", "abs(self.data)", "give 0 for any other"),
]
