"""Make a folder in which to build the book's GPT yourself, a function at a time.

A file that is already there is never changed, so no work is lost. The folder holds the
book's solutions, which `take` and the checks need.
"""

import argparse
import sys
from pathlib import Path

from scripts.book.errors import BookError
from scripts.book.pages import ROOT
from scripts.exercises.chapters import add_chapters, chapter_list
from scripts.exercises.handout import write_new
from scripts.workshop.build import build
from scripts.workshop.command import read_course
from scripts.workshop.course import COURSE_FILE, Course


def spelled(course: Course) -> str:
    return chapter_list(chapter.number for chapter in course.chapters)


def check_free(folder: Path, course: Course) -> None:
    """Refuse a folder in which the files that are there would not fit the new ones."""
    if (folder / COURSE_FILE).is_file():
        if (before := spelled(read_course(folder))) != spelled(course):
            raise BookError(
                f"{folder} has --chapters {before}. Give those, or a new folder"
            )
    elif not (folder / "workshop.py").is_file():
        for file in course.folder():
            if (folder / file).exists():
                raise BookError(f"{folder} has a {file} of its own. Give a new folder")


def main(argv: list[str] | None = None, root: Path = ROOT) -> int:
    parser = argparse.ArgumentParser("python -m scripts.workshop", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to make it")
    add_chapters(parser, "leave only these blank. The rest is the book's code")
    args = parser.parse_args(argv)
    try:
        course = build(root, args.chapters)
        check_free(args.folder, course)
        files = course.folder()
        written = write_new(args.folder, files)
    except (BookError, OSError) as error:
        print(f"cannot make the workshop: {error}", file=sys.stderr)
        return 2
    print(
        f"{args.folder} has {len(course.blanks)} blanks, in chapters {spelled(course)}."
    )
    if kept := len(files) - len(written):
        print(f"Wrote {len(written)} files, and left {kept} that were already there.")
    print(f"The book's solutions are there too, in {COURSE_FILE}.")
    print("Read README.md there, and run pytest in that folder to begin.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
