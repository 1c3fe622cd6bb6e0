"""The rows of `x` are `n_texts` texts of one length, one after another. Its columns are
`n_head` heads, side by side. In the result, [text, head] is that head's columns of that
text's rows. It must be a view and not a copy, so that writing to it writes to `x`.

The next chapter's KV cache also passes an `x` that is already (texts, length, n_embd),
so take the width from the last axis, and let `reshape` work out the length, from a -1.
"""

# Needs: numpy

import numpy as np

PLACES = "x = np.arange(24).reshape(6, 4)"


def check_the_figure(attempt):
    attempt.expect(
        f"{PLACES}; heads(x, 2, 2).shape",
        (2, 2, 3, 2),
        "Two texts of 3 positions, and two heads of 2 entries.",
        mistakes=[((2, 3, 2, 2), "The heads' axis must come before the positions'.")],
    )
    attempt.expect(
        "heads(x, 2, 2)[0, 1]",
        [[2, 3], [6, 7], [10, 11]],
        "Head 1 of text 0 is the last two columns of the first three rows.",
        mistakes=[
            (
                [[6, 7], [8, 9], [10, 11]],
                "A reshape alone only counts through memory in order. Reshape to "
                "(text, position, head, entry), and then swap two axes.",
            ),
            ([[12, 13], [16, 17], [20, 21]], "The text comes first, then the head."),
            ([[1, 3], [5, 7], [9, 11]], "A head's columns are next to one another."),
        ],
    )
    attempt.expect(
        "np.shares_memory(heads(x, 2, 2), x)",
        True,
        "That is a copy. reshape and swapaxes give views.",
    )


def check_other_sizes(attempt):
    x = np.arange(120).reshape(10, 12)
    attempt.expect(
        "heads(np.arange(120).reshape(10, 12), 2, 3)",
        [np.hsplit(text, 3) for text in np.vsplit(x, 2)],
        "Two texts of 5 positions, and three heads of 4 entries.",
    )


def check_the_caches_shape(attempt):
    either = "x may have three axes. Its width is x.shape[-1], and -1 finds the length."
    attempt.expect(
        "heads(np.arange(24).reshape(2, 3, 4), 2, 2)[0, 1]",
        [[2, 3], [6, 7], [10, 11]],
        either,
        mistakes=[(ValueError, either)],
    )


RIGHT = [
    """
    width = x.shape[-1]
    shape = n_texts, x.size // width // n_texts, n_head, width // n_head
    return np.transpose(x.reshape(shape), (0, 2, 1, 3))
    """
]
WRONG = [
    ("x.shape[-1]", "x.shape[1]", "may have three axes"),
    ("n_texts, -1,", "n_texts, len(x) // n_texts,", "may have three axes"),
    (".swapaxes(1, 2)", "", "before the positions"),
    (".swapaxes(1, 2)", ".reshape(2, 2, 3, 2)", "A reshape alone"),
    (".swapaxes(1, 2)", ".transpose(2, 0, 1, 3)", "text comes first"),
    (".swapaxes(1, 2)", ".transpose(0, 3, 1, 2)", "next to one another"),
    (".swapaxes(1, 2)", ".swapaxes(1, 2).copy()", "That is a copy"),
    ("n_head, x.shape[-1] // n_head", "x.shape[-1] // n_head, n_head", "three heads"),
]
