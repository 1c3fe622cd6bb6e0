"""Return a list with one Value for each row of `w`. Use `dot`."""

from helpers import expect_a_list


def check_a_square_matrix(attempt):
    attempt.expect(
        "data(linear(vector(1, 10), matrix([1, 2], [3, 4])))",
        [21.0, 43.0],
        "Each output is the dot product of one row with the whole of x.",
        mistakes=[([31.0, 42.0], "That used the columns. An output belongs to a row.")],
    )


def check_fewer_outputs_than_inputs(attempt):
    attempt.expect(
        "x = vector(1, 2, 3); w = matrix([4, 5, 6], [-7, -8, -9]); data(linear(x, w))",
        [32.0, -50.0],
        "There is one output for each row, whatever the length of x.",
    )


def check_the_gradient(attempt):
    attempt.expect(
        "x = vector(1, 10); w = matrix([1, 2], [3, 4]); sum(linear(x, w)).backward(); "
        "grads(x), grads(w)",
        ([4.0, 6.0], [[1.0, 10.0], [1.0, 10.0]]),
        "Gradients must reach both x and w. Anything made from `.data` has lost them.",
    )


def check_it_uses_dot(attempt):
    attempt.expect(
        "x = vector(1, 2, 3); w = matrix([4, 5, 6]); len(linear(x, w)[0].inputs)",
        6,
        "The numbers are right, but a node for each product and sum makes training "
        "several times slower. Use `dot`, which makes one node of them all.",
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, "linear(vector(1), matrix([2]))")


RIGHT = ["return [dot(x, w[j]) for j in range(len(w))]"]
WRONG = [
    ("[dot(row, x) for row in w]", "(dot(row, x) for row in w)", "a generator"),
    ("for row in w", "for row in map(list, zip(*w))", "used the columns"),
    ("dot(row, x)", "Value(dot(row, x).data)", "has lost them"),
    ("dot(row, x)", "dot(row, x).data", "plain number"),
    ("dot(row, x)", "sum(map(mul, row, x))", "several times slower"),
]
