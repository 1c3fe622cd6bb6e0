"""Who handed in what, and where in it the work is."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from scripts.mark.assignment import Assignment
from scripts.mark.unpacking import Contents, is_litter, is_zip
from scripts.workshop.course import Sources

MAC_LITTER = ("__MACOSX", ".DS_Store", "._")
DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    sources: Sources  # by their paths in the handout. Empty if no work was found
    notes: list[str]  # for the teacher


def roll(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each student's folder or zip, by name, and the names of the stray files."""
    names: dict[Path, str] = {}
    strays = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(MAC_LITTER):
            continue
        is_container = path.is_dir() or is_zip(path.name)
        if path.is_symlink() or is_litter(path.name) or not is_container:
            strays.append(path.name)
        else:
            name = path.name if path.is_dir() else path.stem
            names[path] = unicodedata.normalize("NFC", name)  # a Mac splits accents off
    while True:  # ann and ann.zip are two rows
        uses = Counter(name.casefold() for name in names.values())
        shared = [p for p, n in names.items() if uses[n.casefold()] > 1 and n != p.name]
        if not shared:
            break
        names |= {path: path.name for path in shared}
    ordered = sorted(names, key=lambda path: names[path].casefold())
    return {names[path]: path for path in ordered}, strays


def copies(files: Sources, start: Sources) -> dict[str, list[str]]:
    """Each folder that holds files of the handout, and their paths within it."""
    found: dict[str, list[str]] = {}
    for path in files:
        for cut in [0, *(slash.end() for slash in re.finditer("/", path))]:
            if path[cut:] in start:
                found.setdefault(path[:cut], []).append(path[cut:])
    return found


def stand_ins(file: str, given: str, spare: Sources, is_missing: bool) -> list[str]:
    """The spare files that may be `file` under another name, by what they define."""
    wanted = set(DEFINITION.findall(given))
    able = [p for p, text in spare.items() if wanted <= set(DEFINITION.findall(text))]
    stem = PurePosixPath(file).stem
    alike = [path for path in able if stem in PurePosixPath(path).name.lower()]
    return alike or (able if is_missing and wanted else [])


def read_submission(path: Path, assignment: Assignment) -> Submission:
    contents = Contents(path)
    files, notes, start = contents.files, contents.notes, assignment.start
    counted = list(dict.fromkeys(problem.file for problem in assignment.problems))
    folders = copies(files, start)

    def effort(folder: str) -> tuple[int, int, int]:
        own = [file for file in folders[folder] if file in counted]
        changed = [file for file in own if files[folder + file] != start[file]]
        return len(changed), len(own), -len(folder)

    top = max(sorted(folders), key=effort, default="")
    if others := [folder or "./" for folder in sorted(folders) if folder != top]:
        notes.append(f"Marked {top or './'} and not {', '.join(others)}.")
    sources = {p.removeprefix(top): t for p, t in files.items() if p.startswith(top)}
    placed = {folder + file for folder, own in folders.items() for file in own}
    spare = {path: text for path, text in files.items() if path not in placed}
    for file in counted:
        if sources.get(file, start[file]) == start[file]:
            found = stand_ins(file, start[file], spare, file not in sources)
            if len(found) == 1:
                sources[file] = spare.pop(found[0])
                notes.append(f"Marked {found[0]} as {file}.")
            elif found:
                notes.append(f"{file} could be {' or '.join(found)}: none was marked.")
    if not any(file in sources for file in counted):
        return Submission({}, [*notes, "Found none of the files to be marked."])
    return Submission(sources, notes)
