"""Return a list with one rate for each pair of a head, which has config.head_size
entries. Pair i of n turns by `config.rope_theta ** (-i / n)`.
"""

# Needs: numpy

CONFIG = "Config(27, n_embd=16, n_head=2, arch='llama'{})"


def check_a_head_of_eight(attempt):
    attempt.expect(
        f"rates({CONFIG.format('')})",
        [1.0, 0.1, 0.01, 0.001],
        "A head of 8 entries has 4 pairs, and the first turns by 1 radian.",
        mistakes=[
            (
                [1.0, 10.0, 100.0, 1000.0],
                "Later pairs turn more slowly. Mind the sign.",
            ),
            ([10 ** (-i / 2) for i in range(4)], "Divide i by the number of pairs."),
        ],
    )


def check_another_base(attempt):
    attempt.expect(
        f"rates({CONFIG.format(', rope_theta=16.0')})",
        [1.0, 0.5, 0.25, 0.125],
        "Take the base from config.rope_theta.",
    )


RIGHT = [
    """
    size = config.n_embd // config.n_head
    return [1 / config.rope_theta ** (i / size) for i in range(0, size, 2)]
    """
]
WRONG = [
    ("-i /", "i /", "Mind the sign"),
    ("-i / pairs", "-i / config.head_size", "number of pairs"),
    ("config.head_size // 2", "config.head_size", "has 4 pairs"),
    ("config.rope_theta", "10000", "config.rope_theta"),
]
