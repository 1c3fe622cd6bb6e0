"""The files that go round a learner's code: the README, the names and the tools."""

from pathlib import Path

from scripts.book.pages import ROOT, read_text
from scripts.workshop.course import PACKAGE, PART_ONE, Blank, Chapter, Sources

CORE = [  # what judges a blank. It needs only the standard library
    "scripts/__init__.py",
    "scripts/exercises/__init__.py",
    "scripts/exercises/judge.py",
    "scripts/workshop/__init__.py",
    "scripts/workshop/course.py",
    "scripts/workshop/editing.py",
    "scripts/workshop/importer.py",
    "scripts/workshop/judging.py",
    "scripts/workshop/limit.py",
    "scripts/workshop/report.py",
]
TOOLS = [*CORE, "scripts/workshop/command.py", "scripts/workshop/plugin.py"]

README = """\
# Build microgpt yourself

This is the book's own code, with the bodies that matter left blank. Read a chapter,
find its blanks in the table below, and replace each `raise NotImplementedError`. The
comment above that line says what the function must do.

You need Python 3.11 or later, and `pip install pytest`.{needs} In this folder:

| Command | What it does |
|---|---|
| `pytest` | Checks every blank, and says what to do next |
| `pytest -k ch{first.chapter:02}` | Checks one chapter. A name works there too |
| `python workshop.py take NAME` | Puts in the book's version of one function. \
What you wrote stays, as a comment |
{run}| `python workshop.py run FILE` | Runs a file of yours, to try things out |

Each blank is checked among the book's versions of the others, so you can do them in any
order, and a fault is reported in the function that has it. Add any helpers, imports and
files that you like, but keep each blank's name and arguments. To see inside a function
that fails, `print` there. Put experiments under `if __name__ == "__main__":`, so that
they do not run with every check.

| Chapter | File | Blanks |
|---|---|---|
{rows}

The folder `checks` holds the checks and the book's versions. You need not open it.
"""

RUN = """\
| `python workshop.py run` | Once Part I passes, trains your GPT and prints twenty \
names: the very ones that chapter 11 shows |
"""

SHEET = '''\
"""Chapter {chapter.number}: {chapter.title}.

Here `microgpt` is the book's package as it stands at the end of that chapter. To run
this file with it: python workshop.py run {file}
"""'''

SETTINGS = """\
[pytest]
testpaths = checks
pythonpath = checks
addopts = -q --tb=no -rN
"""

CONFTEST = '''\
"""Judge the blanks in the folder above."""

from scripts.workshop.plugin import pytest_generate_tests, pytest_terminal_summary, work
'''

LAUNCHER = '''\
"""Check your work, take a function from the book, or train your GPT: see README.md."""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path.insert(0, str(folder / "checks"))
    from scripts.workshop.command import main

    sys.exit(main(folder))
'''


def readme(blanks: list[Blank], chapters: list[Chapter]) -> str:
    titles = {chapter.number: chapter.title for chapter in chapters}
    names: dict[tuple[int, str], list[str]] = {}
    for blank in blanks:
        names.setdefault((blank.chapter, blank.file), []).append(f"`{blank.name}`")
    rows = [
        f"| {number}. {titles[number]} | `{file}` | {', '.join(own)} |"
        for (number, file), own in names.items()
    ]
    needs = sorted({library for blank in blanks for library in blank.needs})
    return README.format(
        needs=f" The files in `later` also need\n`pip install {' '.join(needs)}`."
        if needs
        else "",
        first=blanks[0],
        run=RUN if blanks[0].chapter <= PART_ONE else "",
        rows="\n".join(rows),
    )


def extras(root: Path, blanks: list[Blank], chapters: list[Chapter]) -> Sources:
    files = {
        "README.md": readme(blanks, chapters),
        "pytest.ini": SETTINGS,
        "workshop.py": LAUNCHER,
        "checks/conftest.py": CONFTEST,
        "checks/test_blanks.py": "from scripts.workshop.plugin import test\n",
    }
    if blanks[0].chapter <= PART_ONE:
        files[f"{PACKAGE}/names.txt"] = read_text(root, f"{PACKAGE}/names.txt")
    return files | {f"checks/{tool}": read_text(ROOT, tool) for tool in TOOLS}
