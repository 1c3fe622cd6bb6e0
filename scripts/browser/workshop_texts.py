"""From the text in each editor of the workshop's page to a learner's files, and back.

An editor holds one function, at the left margin, with any imports and helpers. The page
keeps each text as it was typed, and the files are made from them afresh.
"""

import re
from textwrap import dedent

from scripts.workshop import editing
from scripts.workshop.course import Blank, Course, Sources, WorkshopError
from scripts.workshop.judging import syntax_fault

Texts = dict[str, str]  # by the id of each blank that has been edited
SET_ASIDE = "# You had written this, which could not go in the file as it was:"
CHANGED = "# The book's version, as you had changed it:"


def opening(blank: Blank) -> str:
    """What an editor first holds. The task is beside it, and so is not a comment."""
    return editing.with_body(blank.solution, editing.UNWRITTEN)


def own_name(blank: Blank) -> str:
    return blank.name.rpartition(".")[2]


def tidy(text: str) -> str:
    """A method that is pasted from its class comes with a margin."""
    return dedent(editing.clean(text))


def misfit(course: Course, blank: Blank, text: str) -> str:
    """Why a text cannot go into its file, where it would hold up the other blanks."""
    if fault := syntax_fault("your code", tidy(text)):
        return fault
    source = editing.put(course.start[blank.file], blank.name, tidy(text))
    tree = editing.parse(source)
    if tree and not editing.definitions(tree, blank.name):
        return f"The function must begin as it did:\n{editing.heading(blank.solution)}"
    return syntax_fault(blank.file, source)


def sources(course: Course, texts: Texts) -> Sources:
    """The learner's files. A text that does not fit is a comment, above its stub."""
    files = dict(course.start)
    for blank in course.blanks:
        if blank.id in texts:
            text = tidy(texts[blank.id])
            if misfit(course, blank, text):
                text = editing.quoted(SET_ASIDE, text.replace("\0", "")) + blank.stub
            files[blank.file] = editing.put(files[blank.file], blank.name, text)
    return files


def take(course: Course, blank: Blank, text: str) -> str:
    """A text with the book's function. Its helpers stay, since others may use them."""
    fits = not misfit(course, blank, text)
    text = tidy(text) if fits else text
    attempt = editing.get(text, own_name(blank)) if fits else text
    note = editing.taken_note("" if attempt == opening(blank) else attempt)
    given = course.start[blank.file]
    book = editing.book_version(given, blank.solution, given, note)
    return editing.put(text, own_name(blank), book) if fits else book


def give_back(blank: Blank, text: str) -> str:
    """Undo `take`. If the book's function has since been edited, that is kept too."""
    comment = rf"{re.escape(editing.ATTEMPT)}\n((?: *#(?:   .*)?\n)*)"
    found = re.search(comment, text)
    attempt = re.sub(r"(?m)^ *#(   )?", "", found[1]) if found else opening(blank)
    try:
        book = editing.get(text, own_name(blank))
    except WorkshopError:  # its `def` has gone
        book = text
    if not editing.same_code(book, blank.solution):
        unmarked = re.sub(rf" *(?:{re.escape(editing.TAKEN)}.*\n|{comment})", "", book)
        attempt += "\n" + editing.quoted(CHANGED, unmarked)
    return attempt if book == text else editing.put(text, own_name(blank), attempt)
