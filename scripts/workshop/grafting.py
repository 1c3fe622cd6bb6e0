"""Putting a learner's later functions into the book's package, for all of it to use."""

import sys
from collections.abc import Iterable
from importlib import import_module

from scripts.workshop import editing
from scripts.workshop.course import PART_ONE, Blank, Course, Sources, source_file
from scripts.workshop.importer import in_package, module_name


def graftable(course: Course, sources: Sources, chapter: int) -> list[Blank]:
    """The later blanks that are written, and that a chapter's package can take.

    It cannot take one to which a chapter in between has added.
    """
    library = course.chapter(chapter).library
    return [
        blank
        for blank in course.blanks
        if PART_ONE < blank.chapter <= chapter
        and blank.file in sources
        and not editing.is_unwritten(blank, sources)
        and blank.solution
        == editing.get(library[source_file(blank.module)], blank.name)
    ]


def replace_everywhere(old: object, new: object) -> None:
    """Rebind every name that the package, as imported so far, has for `old`."""
    for module in [m for name, m in sys.modules.items() if in_package(name)]:
        for name, value in list(vars(module).items()):
            if value is old:
                setattr(module, name, new)
            elif isinstance(value, type) and value.__module__ == module.__name__:
                for attribute, member in list(vars(value).items()):
                    if isinstance(member, staticmethod) and member.__func__ is old:
                        setattr(value, attribute, staticmethod(new))  # type: ignore[arg-type]


def graft(blanks: Iterable[Blank]) -> None:
    """While importing, swap in each function, or for a method the learner's class."""
    for blank in blanks:
        name = blank.name.partition(".")[0]
        mine = getattr(import_module(module_name(blank.file)), name)
        replace_everywhere(getattr(import_module(blank.module), name), mine)
