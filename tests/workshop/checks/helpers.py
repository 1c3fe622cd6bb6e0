"""What the checks of Part I write their inputs and read their results with."""

from microgpt.scalar.value import Value


def vector(*numbers):
    return [Value(float(number)) for number in numbers]


def matrix(*rows):
    return [vector(*row) for row in rows]


def read(x, field):
    if isinstance(x, list | tuple):
        return [read(item, field) for item in x]
    assert not isinstance(x, int | float), (
        f"Where a Value belongs, you gave the plain number {x:.7g}. It has forgotten "
        "where it came from, so no gradient can flow back through it."
    )
    if not isinstance(x, Value):
        return x
    assert not isinstance(x.data, Value), (
        "You gave a Value whose `data` is another Value. `data` is a plain number."
    )
    return getattr(x, field)


def data(x):
    """The numbers in a Value, or in lists of them."""
    return read(x, "data")


def grads(x):
    return read(x, "grad")
