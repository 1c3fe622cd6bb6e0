"""The matrices are `params[f"{name}.mlp_fc1"]` and then `params[f"{name}.mlp_fc2"]`,
with a ReLU between them.
"""

from helpers import expect_a_list

INPUTS = (
    'x = vector(2, 1); params = {"layer1.mlp_fc1": matrix([1, 1], [-1, 1], [1, 0]), '
    '"layer1.mlp_fc2": matrix([1, 10, 0], [0, 10, -1])}'
)
CALL = 'mlp(x, params, "layer1")'


def check_the_result(attempt):
    attempt.expect(
        f"{INPUTS}; data({CALL})",
        [3.0, -2.0],
        "The neurons are 3, -1 and 2 before the ReLU, and 3, 0 and 2 after it.",
        mistakes=[
            (
                [-7.0, -12.0],
                "The ReLU is missing. Two linear layers alone are just one.",
            ),
            ([3.0, 0.0], "There is no ReLU after the second layer."),
            ([5.0, -1.0], "Do not add x here. `forward` will do that."),
            (AttributeError, "A neuron that is off must be a Value too. Use relu()."),
            (KeyError, 'Begin each matrix\'s name with `name`, here "layer1".'),
        ],
    )


def check_the_gradient(attempt):
    attempt.expect(
        f"{INPUTS}; {CALL}[0].backward(); grads(x)",
        [1.0, 1.0],
        "Use each Value's own relu(), so that the gradient gets through.",
    )


def check_it_is_a_list(attempt):
    expect_a_list(attempt, 'mlp(vector(1, 2, 3, 4), tiny_gpt().params, "layer0")')


RIGHT = [
    """
    for matrix, is_last in ((".mlp_fc1", False), (".mlp_fc2", True)):
        x = [y if is_last else y.relu() for y in linear(x, params[name + matrix])]
    return x
    """
]
WRONG = [
    ("h.relu()", "h", "ReLU is missing"),
    ("h.relu()", "type(h)(max(0, h.data))", "own relu()"),
    ("{name}.mlp_fc1", "layer0.mlp_fc1", "with `name`"),
    (
        'linear(hidden, params[f"{name}.mlp_fc2"])',
        '[y.relu() for y in linear(hidden, params[f"{name}.mlp_fc2"])]',
        "no ReLU after",
    ),
    (
        'linear(hidden, params[f"{name}.mlp_fc2"])',
        'add(x, linear(hidden, params[f"{name}.mlp_fc2"]))',
        "Do not add x",
    ),
    ("h.relu()", "(h if h.data > 0 else 0)", "a Value too"),
]
