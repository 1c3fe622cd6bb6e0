"""This is a generator. Go from step `engine.step` up to, but not including,
`engine.recipe.steps`. In each, give `batch_for(step)` to `engine.backward`, pass the
loss through `finite`, call `engine.update()`, and then yield a Step, whose number is
`step + 1`.
"""

from types import SimpleNamespace

BATCHES = "lambda step: [[step]]"


class Recorder:
    """An engine that gives these losses, and notes each call in `calls`."""

    def __init__(self, losses, step=0):
        self.recipe = SimpleNamespace(steps=step + len(losses))
        self.losses = list(losses)
        self.step = step
        self.calls = []

    def backward(self, batch, weights=None):
        self.calls.append(f"backward({batch})")
        return self.losses.pop(0) if self.losses else 0.0

    def update(self):
        self.calls.append("update()")
        self.step += 1


def check_two_steps(attempt):
    attempt.expect(
        f"engine = Recorder([3.0, 2.5]); steps = list(train(engine, {BATCHES})); "
        "engine.calls",
        ["backward([[0]])", "update()", "backward([[1]])", "update()"],
        "Each step is one backward, on batch_for(step), and then one update.",
        mistakes=[
            (["backward([[0]])", "backward([[1]])"], "Nothing learns: update too."),
            (
                ["backward([[0]])", "update()"],
                "A step is missing. Leave engine.step to `update`, and mind the range.",
            ),
        ],
    )
    attempt.expect(
        "[(step.number, step.loss) for step in steps]",
        [(1, 3.0), (2, 2.5)],
        "Yield a Step with the loss that `backward` returned.",
        mistakes=[
            ([(0, 3.0), (1, 2.5)], "A Step's number counts from 1."),
            (AttributeError, "Yield Step(number, loss), and not a plain tuple."),
        ],
    )


def check_it_pauses(attempt):
    attempt.expect(
        f"engine = Recorder([3.0, 2.5]); next(iter(train(engine, {BATCHES}))); "
        "engine.step",
        1,
        "Use `yield`, so that the caller hears of each step as it happens.",
        mistakes=[(0, "Update before you yield: the caller may never ask for more.")],
    )


def check_it_resumes(attempt):
    attempt.expect(
        f"engine = Recorder([3.0], step=5); steps = list(train(engine, {BATCHES})); "
        "engine.calls, steps",
        (["backward([[5]])", "update()"], [(6, 3.0)]),
        "This engine has made 5 of its 6 steps. Start from engine.step.",
    )


def check_a_loss_that_blows_up(attempt):
    attempt.refuse(
        f'engine = Recorder([float("nan")]); list(train(engine, {BATCHES}))',
        ValueError,
        "Pass each loss through `finite`.",
    )
    attempt.expect("engine.step", 0, "Check the loss first, or the weights are ruined.")


RIGHT = [
    """
    while engine.step < engine.recipe.steps:
        loss = engine.backward(batch_for(engine.step))
        finite(loss, engine.step + 1)
        engine.update()
        yield Step(loss=loss, number=engine.step)
    """
]
WRONG = [
    ("engine.update()", "pass", "Nothing learns"),
    ("Step(step + 1", "Step(step", "counts from 1"),
    ("range(engine.step, ", "range(", "Start from engine.step"),
    (
        "finite(engine.backward(batch_for(step)), step + 1)",
        "engine.backward(batch_for(step))",
        "through `finite`",
    ),
    (
        "engine.update()\n        yield Step(step + 1, loss)",
        "yield Step(step + 1, loss)\n        engine.update()",
        "before you yield",
    ),
    ("Step(step + 1, loss)", "(step + 1, loss)", "not a plain tuple"),
    ("engine.recipe.steps", "engine.recipe.steps - 1", "step is missing"),
]
