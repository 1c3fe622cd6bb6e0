"""For each of `names`, call `self.look_ahead(name, clip)` once, and give the result to
`self.orthogonalize`, alone or in a stack with the rest. Move `self.matrices[name]`
against what comes back, in place, by the rate times ADAM_RMS times the root of the
matrix's longer side. The rate is `optim.learning_rate(self.recipe, step)`.

If `self.decayed[name]`, first multiply the matrix by
`optim.decay_factor(self.recipe, step)`. Return nothing.
"""

# Needs: numpy

import numpy as np

from microgpt.arrays import muon as book
from microgpt.optim import Recipe

ENTRY = book.orthogonalize(np.ones((4, 16)))[0, 0]  # of any level look ahead
MOVE = "muon.move_stack({}, ['layer0.w'], 1.0); muon.matrices['layer0.w'][0, 0]"


def plain_muon(kind, shape, weight_decay=0.0, is_decayed=True):
    """A Muon with weights of 1, gradients of 2, and a rate of 0.5 over 10 steps."""
    recipe = Recipe(10, 0.5, optimizer="muon", weight_decay=weight_decay)
    weights = np.ones(shape[0] * shape[1])
    muon = kind(np, weights, {"layer0.w": shape}, recipe, {"layer0.w": is_decayed}, 64)
    muon.grad[:] = 2
    return muon


def after(size):
    return float(1 - size * ENTRY)


def four_matrices(kind):
    """A Muon with four random matrices of shape (3, 2), all decayed but the second."""
    decayed = {f"layer{i}.w": i != 1 for i in range(4)}
    recipe = Recipe(10, 0.5, optimizer="muon", weight_decay=0.1, warmup=3)
    weights, grad, m = np.random.default_rng(0).normal(size=(3, 24))
    muon = kind(np, weights, dict.fromkeys(decayed, (3, 2)), recipe, decayed, 64)
    muon.grad[:] = grad
    muon.m[:] = m
    return muon


def check_by_hand(attempt):
    attempt.expect(
        f"muon = plain_muon(Muon, (4, 16)); {MOVE.format(0)}",
        after(0.4),
        f"An orthogonal entry is {ENTRY:.4f}. It moves 0.5 * 0.2 * 4 times that.",
        mistakes=[
            (1.0, "The matrix has not moved. Change it in place, as -= does."),
            (after(-0.4), "Step against the direction: subtract."),
            (after(0.1), "Scale the move by the root of the longer side."),
            (after(0.2), "Use the longer side, whichever of the two it is."),
            (after(1.6), "Take the square root of the longer side."),
            (after(2), "Multiply by ADAM_RMS, so that Adam's rate will serve."),
            (after(0.8), "Multiply by the rate."),
            (1 - 0.4 * 2 * (1 - 0.85**2), "Make the look ahead orthogonal first."),
        ],
    )
    attempt.expect(
        "muon.weights[0]",
        after(0.4),
        "That put a new array in self.matrices. Change the old.",
    )
    attempt.expect(
        "muon.momenta['layer0.w'][0, 0]",
        0.3,
        "Call self.look_ahead once for each name.",
    )
    attempt.expect(
        f"muon = plain_muon(Muon, (16, 4)); {MOVE.format(0)}",
        after(0.4),
        "Use the longer side, whichever of the two it is.",
    )
    attempt.expect(
        f"muon = plain_muon(Muon, (4, 16)); {MOVE.format(5)}",
        after(0.2),
        "The rate falls as the run goes on. Ask optim.learning_rate for this step's.",
    )


def check_decay(attempt):
    attempt.expect(
        f"muon = plain_muon(Muon, (4, 16), weight_decay=1.0); {MOVE.format(0)}",
        after(0.4) - 0.5,
        "The decay factor is 0.5. Multiply the matrix by it, and then move.",
        mistakes=[
            (
                after(0.4) / 2,
                "Decay comes before the move, which is not itself decayed.",
            )
        ],
    )
    attempt.expect(
        f"muon = plain_muon(Muon, (4, 16), 1.0, is_decayed=False); {MOVE.format(0)}",
        after(0.4),
        "Decay a matrix only if self.decayed says so.",
    )


def check_a_stack(attempt):
    twin = attempt.run("four_matrices(Muon)")
    w, g, m = (x.reshape(4, 3, 2) for x in (twin.weights, twin.grad, twin.m))
    kept = w * np.array([0.97, 1, 0.97, 0.97])[:, None, None]  # at a rate of 0.3

    def moved(clip, side):
        blend = 0.85**2 * m + (1 - 0.85**2) * clip * g
        return (kept - 0.3 * 0.2 * side**0.5 * twin.orthogonalize(blend)).ravel()

    attempt.expect(
        "muon = four_matrices(Muon); muon.move_stack(1, list(muon.matrices), 0.5); "
        "muon.weights",
        moved(0.5, 3),
        "Give each matrix its own move, and its own decay at this step's rate.",
        mistakes=[
            (moved(1.0, 3), "Pass clip on to self.look_ahead."),
            (moved(0.5, 4), "The number of matrices is not one of their sides."),
        ],
        tolerance=1e-4,
    )


RIGHT = [
    """
    for name in names:
        w = self.matrices[name]
        keep = optim.decay_factor(self.recipe, step) if self.decayed[name] else 1
        size = 0.2 * optim.learning_rate(self.recipe, step) * max(w.shape) ** 0.5
        w[:] = keep * w - size * self.orthogonalize(self.look_ahead(name, clip))
    """,
    """
    import numpy as np

    directions = orthogonalize(np.array([self.look_ahead(n, clip) for n in names]))
    rate = optim.learning_rate(self.recipe, step)
    for name, o in zip(names, directions):
        self.matrices[name] *= 1 - rate * self.recipe.weight_decay * self.decayed[name]
        self.matrices[name] -= rate * ADAM_RMS * math.sqrt(max(o.shape)) * o
    """,
]
WRONG = [
    ("w -= move", "w = w - move", "has not moved"),
    ("w -= move", "self.matrices[name] = w - move", "Change the old"),
    ("w -= move", "w += move", "subtract"),
    (" * math.sqrt(max(stack.shape[1:]))", "", "Scale the move"),
    ("max(stack.shape[1:])", "stack.shape[1]", "whichever of the two"),
    ("max(stack.shape[1:])", "stack.shape[2]", "whichever of the two"),
    ("max(stack.shape[1:])", "max(stack.shape)", "not one of their sides"),
    ("math.sqrt", "", "square root"),
    ("ADAM_RMS * ", "", "ADAM_RMS"),
    ("rate * scale", "scale", "by the rate"),
    ("self.orthogonalize(stack)", "stack", "orthogonal first"),
    ("self.look_ahead(name, clip)", "self.gradients[name]", "once for each"),
    ("(name, clip)", "(name, 1.0)", "Pass clip on"),
    ("optim.learning_rate(self.recipe, step)", "self.recipe.learning_rate", "falls"),
    ("if self.decayed[name]", "if False", "decay factor is 0.5"),
    ("if self.decayed[name]", "if True", "only if"),
    (
        "        if self.d",
        "        w -= move; move = 0\n        if self.d",
        "comes before",
    ),
]
