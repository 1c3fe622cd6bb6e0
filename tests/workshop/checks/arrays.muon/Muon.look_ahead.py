"""The gradient G is `clip` times `self.gradients[name]`, the momentum M is
`self.momenta[name]`, and beta is `self.recipe.beta1`. Move M on, as a running average
of G. Then return a new array: the average as it would be after one more step of that G.

M is a view of the long array that gets saved, so change it in place, as `m[:] = ...`
does. Leave the gradient alone. NEGLIGIBLE is only for speed, and you may ignore it.
"""

# Needs: numpy

import numpy as np

from microgpt.optim import Recipe

NAME = "'layer0.w'"


def holding(kind, momentum, gradient, beta1):
    """A Muon whose one matrix, layer0.w, has this momentum and gradient throughout."""
    shapes = {"layer0.w": (2, 2)}
    recipe = Recipe(beta1=beta1, optimizer="muon")
    muon = kind(np, np.zeros(4), shapes, recipe, {"layer0.w": False}, 64)
    muon.m[:] = momentum
    muon.grad[:] = gradient
    return muon


def all_of(number):
    return np.full((2, 2), float(number))


def check_by_hand(attempt):
    attempt.expect(
        "muon = holding(Muon, momentum=16, gradient=32, beta1=0.75); "
        f"blend = muon.look_ahead({NAME}, 1.0); muon.momenta[{NAME}]",
        all_of(20),
        "The momentum keeps beta of itself, and takes 1 - beta of the gradient.",
        mistakes=[
            (all_of(16), "The momentum has not moved. Change it in place."),
            (all_of(44), "It is an average: multiply the gradient by 1 - beta."),
            (all_of(28), "beta and 1 - beta have changed places."),
            (all_of(23), "The look ahead is returned, but not kept in the momentum."),
        ],
    )
    attempt.expect(
        "muon.m",
        [20.0] * 4,
        "That put a new array in self.momenta. Write into the old.",
    )
    attempt.expect(
        "blend",
        all_of(23),
        "Blend the new momentum with the gradient, just as you blended the old.",
        mistakes=[
            (all_of(20), "That is plain momentum. Mix the gradient in once more.")
        ],
    )


def check_clipping(attempt):
    attempt.expect(
        "muon = holding(Muon, momentum=-8, gradient=16, beta1=0.5); "
        f"muon.look_ahead({NAME}, 0.25)",
        all_of(1),
        "Take beta from self.recipe.beta1. G is 4, so M moves from -8 to -2.",
        mistakes=[
            (all_of(10), "Multiply the gradient by clip."),
            (all_of(7), "The gradient is clipped both times that it is mixed in."),
        ],
    )
    attempt.expect("muon.grad", [16.0] * 4, "Leave the gradient as it was.")


def check_two_steps(attempt):
    m, g = np.random.default_rng(0).normal(size=(2, 4)).round(2)
    attempt.expect(
        f"muon = holding(Muon, {m.tolist()}, {g.tolist()}, 0.9); "
        f"muon.look_ahead({NAME}, 1.0); muon.look_ahead({NAME}, 1.0)",
        (g + 0.9**3 * (m - g)).reshape(2, 2),
        "Each entry has its own average, which carries over to the next call.",
    )


RIGHT = [
    """
    g = self.gradients[name] * clip
    m = self.momenta[name]
    m[:] = m + (1 - self.recipe.beta1) * (g - m)
    return g + self.recipe.beta1 * (m - g)
    """
]
WRONG = [
    ("m *= beta", "m = m * beta", "has not moved"),
    ("m *= beta", "m = self.momenta[name] = m * beta", "Write into the old"),
    ("(1 - beta) * clip", "clip", "It is an average"),
    ("beta = self.recipe.beta1", "beta = 1 - self.recipe.beta1", "changed places"),
    ("beta = self.recipe.beta1", "beta = 0.75", "Take beta from"),
    ("return beta * m + news", "return m", "plain momentum"),
    ("return beta * m + news", "m[:] = beta * m + news; return m", "not kept"),
    ("* m + news", "* m + news / clip", "both times"),
    (" * clip", "", "by clip"),
    ("    m *= beta", "    self.gradients[name] *= clip\n    m *= beta", "Leave the"),
]
