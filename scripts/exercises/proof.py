"""What must be true of an exercise, or of a blank, before a reader meets it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from scripts.exercises.catalog import Wrong


class Problem(Protocol):
    @property
    def solution(self) -> str: ...
    @property
    def stub(self) -> str: ...
    @property
    def wrong(self) -> Sequence[Wrong]: ...


def answers(problem: Problem) -> list[str]:
    """The answers to put before the judge."""
    return [problem.solution, problem.stub, *(w.code for w in problem.wrong)]


def faults(problem: Problem, verdicts: list[list[str]]) -> Iterator[str]:
    """What is amiss, given the judge's feedback on each of those answers."""
    solution, stub, *others = ("\n".join(verdict) for verdict in verdicts)
    if solution:
        yield f"the solution fails:\n{solution}"
    if not stub:
        yield "the stub passes"
    for number, (wrong, said) in enumerate(zip(problem.wrong, others, strict=True), 1):
        if not said:
            yield f"wrong answer {number} passes"
        elif wrong.feedback not in said:
            yield f"wrong answer {number} is not told {wrong.feedback!r}, but:\n{said}"
