"""Write the coding exercises out for a class, with checks and without solutions.

A file that is already there is never changed, so no student's work is lost.
"""

import argparse
import sys
from pathlib import Path

from scripts.book.errors import BookError
from scripts.book.pages import ROOT
from scripts.exercises.catalog import catalog
from scripts.exercises.chapters import add_chapters, chapter_list
from scripts.exercises.handout import chapter, handout, write_new


def main(argv: list[str] | None = None, root: Path = ROOT) -> int:
    parser = argparse.ArgumentParser("python -m scripts.exercises", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write them")
    add_chapters(parser, "write only the exercises of these")
    args = parser.parse_args(argv)
    folder = args.folder
    try:
        every = catalog(root).values()
        if not every:
            raise BookError("the book has no coding exercises")
        numbers = {chapter(exercise) for exercise in every}
        exercises = [e for e in every if chapter(e) in (args.chapters or numbers)]
        if not exercises:
            raise BookError(f"the chapters with exercises are {chapter_list(numbers)}")
        files = handout(exercises)
        written = write_new(folder, files)
    except (BookError, OSError) as error:
        print(f"cannot write the exercises: {error}", file=sys.stderr)
        return 2
    print(
        f"{len(exercises)} exercises are in {folder}. Run pytest there to check them."
    )
    if kept := len(files) - len(written):
        print(f"Wrote {len(written)} files, and left {kept} that were already there.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
