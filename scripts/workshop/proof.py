"""The answers that prove a blank's checks: the book's, other right ones, wrong ones."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from scripts.book.errors import BookError
from scripts.book.pages import read_text
from scripts.exercises import proof
from scripts.exercises.catalog import Wrong, wrong_answers
from scripts.workshop import editing
from scripts.workshop.build import checks_file
from scripts.workshop.course import Blank, Course
from scripts.workshop.judging import Trial


@dataclass(frozen=True)
class Answers:
    """Each is the text of a whole function."""

    solution: str
    stub: str
    right: list[str]
    wrong: list[Wrong]


def read_answers(root: Path, blank: Blank) -> Answers:
    file = checks_file(blank.module, blank.name)
    lists = read_text(root, file).partition("\nRIGHT = ")[2]
    bodies, _, edits = lists.partition("\nWRONG = ")
    if not bodies or not ast.literal_eval(bodies):
        raise BookError(f"{file}: put RIGHT = [body, ...] between the checks and WRONG")
    solution = blank.solution
    right = [editing.with_body(solution, dedent(b)) for b in ast.literal_eval(bodies)]
    return Answers(solution, blank.stub, right, wrong_answers(file, edits, solution))


def faults(root: Path, course: Course, blank: Blank) -> Iterator[str]:
    """What is amiss with a blank's checks."""

    def feedback(text: str) -> list[str]:
        source = editing.put(course.start[blank.file], blank.name, text)
        said = Trial(course, {blank.file: source}, blank, [blank]).feedback()
        return [said] if said else []

    answers = read_answers(root, blank)
    yield from proof.faults(answers, [feedback(a) for a in proof.answers(answers)])
    for number, text in enumerate(answers.right, 1):
        for said in feedback(text):
            yield f"right answer {number} fails:\n{said}"
