"""Time the marking of made-up classes: python -m scripts.benchmarks.marking 30 300.

Each student hands in a zip of the whole workshop. Of its blanks, 70% have a right
answer that is not the book's, 20% a usual mistake, and 10% nothing. No two students'
files are the same.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from scripts.book.pages import ROOT
from scripts.workshop import editing
from scripts.workshop.build import build
from scripts.workshop.proof import read_answers


def write_class(folder: Path, size: int) -> int:
    """Write the zips, and return the number of blanks in each."""
    course = build()
    answers = [read_answers(ROOT, blank) for blank in course.blanks]
    handout = course.folder()
    rng = random.Random(0)
    for student in range(size):
        files = handout | {f: f"{t}# {student}\n" for f, t in course.start.items()}
        for blank, known in zip(course.blanks, answers, strict=True):
            kinds = [rng.choice(known.right), rng.choice(known.wrong).code, known.stub]
            (text,) = rng.choices(kinds, [70, 20, 10])
            files[blank.file] = editing.put(files[blank.file], blank.name, text)
        path = folder / f"student {student}.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for name, text in files.items():
                file.writestr(f"workshop/{name}", text)
    return len(course.blanks)


def main() -> None:
    for size in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            blanks = write_class(Path(folder), size)
            command = ["-m", "scripts.mark", folder, "-o", f"{folder}/marks.csv"]
            start, before = time.perf_counter(), os.times()
            subprocess.run([sys.executable, *command], check=True, capture_output=True)
            seconds, after = time.perf_counter() - start, os.times()
        cpu = after.children_user + after.children_system
        cpu -= before.children_user + before.children_system
        print(f"{size} students, {blanks} blanks: {seconds:.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
