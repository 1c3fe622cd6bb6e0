"""Where the work is, in what a student handed in."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from scripts.mark.assignment import Assignment
from scripts.mark.roll import site_prefix
from scripts.mark.unpacking import Contents, Uploads
from scripts.workshop.course import Sources

DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Submission:
    sources: Sources  # by their paths in the handout. Empty if no work was found
    notes: list[str]  # for the teacher


def is_a_class(files: Sources) -> bool:
    """Whether a course site has named every file, and for several students."""
    owners = [
        next((found[1] for part in path.split("/") if (found := site_prefix(part))), "")
        for path in files
    ]
    return all(owners) and len(set(owners)) > 1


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
    kept = {p: wanted & set(DEFINITION.findall(text)) for p, text in spare.items()}
    able = [path for path in spare if kept[path] == wanted]
    stem = PurePosixPath(file).stem
    alike = [path for path in spare if stem in PurePosixPath(path).name.lower()]
    if whole := [path for path in alike if path in able]:
        return whole
    if not (is_missing and wanted):
        return []
    return [path for path in alike if kept[path]] or able  # it may have lost a function


def read_submission(uploads: Uploads, assignment: Assignment) -> Submission:
    contents = Contents(uploads)
    files, notes, start = contents.files, contents.notes, assignment.start
    if is_a_class(files):
        return Submission({}, ["This holds a class. Give it as the argument."])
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
