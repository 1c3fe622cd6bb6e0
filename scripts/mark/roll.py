"""Who handed in what, in a class's folder or in a course site's download."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.book.errors import BookError
from scripts.mark.unpacking import (
    DAMAGE,
    MB,
    Uploads,
    is_litter,
    is_work,
    is_zip,
    zip_members,
)

CLASS_BYTES = 5_000 * MB  # of a class's zip, once it is unpacked
MAC_LITTER = ("__MACOSX", ".DS_Store", "._")
# What each site puts before the name of a student's file. The group is the student.
MOODLE = re.compile(r"(.+)_assignsubmission_[a-z]+_?")
CANVAS = re.compile(r"([^_]+_(?:LATE_)?\d+)_\d+_")


def entries(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if not p.name.startswith(MAC_LITTER))


def site_prefix(name: str) -> re.Match[str] | None:
    return MOODLE.match(name) or CANVAS.match(name)


def unpack(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = list(zip_members(archive))
        if sum(info.file_size for _, info in members) > CLASS_BYTES:
            raise ValueError(f"it holds over {CLASS_BYTES // MB:,} MB")
        for parts, info in members:
            info.filename = "/".join(parts) + ("/" if info.is_dir() else "")
            archive.extract(info, folder)  # which makes no link, and stays inside


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """A class's folder. That of a zip is a temporary copy."""
    if path.is_dir():
        yield path
        return
    if not (path.is_file() and is_zip(path.name)):
        raise BookError(f"{path} is not a folder or a zip")
    with TemporaryDirectory() as name:
        folder = Path(name)
        try:
            unpack(path, folder)
        except DAMAGE as error:
            raise BookError(f"{path} cannot be read: {error}") from error
        match entries(folder):
            case [only] if only.is_dir() and not site_prefix(only.name):
                folder = only  # the class's folder was zipped, and not what is in it
        yield folder


def by_site(paths: list[Path]) -> dict[str, Uploads]:
    """The uploads that a course site has named, by student."""
    students: dict[str, Uploads] = {}
    for path in paths:
        if prefix := site_prefix(path.name):
            students.setdefault(prefix[1], {})[path] = path.name[prefix.end() :]

    def is_one_student(uploads: Uploads) -> bool:
        """hw_1_301_ann.zip and hw_1_302_bo.zip only look like Canvas's names."""
        names = [name for path, name in uploads.items() if not MOODLE.match(path.name)]
        wholes = [p for p, n in uploads.items() if n in names and is_container(p)]
        return len(wholes) < 2 and len(set(names)) == len(names)

    return {name: own for name, own in students.items() if is_one_student(own)}


def is_container(path: Path) -> bool:
    return path.is_dir() or is_zip(path.name)


def roll(folder: Path) -> tuple[dict[str, Uploads], list[str]]:
    """Each student's uploads, by name, and the names of the stray files."""
    everything = entries(folder)
    paths = [p for p in everything if not (p.is_symlink() or is_litter(p.name))]
    handed_in = by_site(paths)
    claimed = {path for uploads in handed_in.values() for path in uploads}
    # Each student is known by their first path, until no two share a name.
    uploads = {min(own): own for own in handed_in.values()}
    names = {min(own): name for name, own in handed_in.items()}
    for path in paths:
        if path not in claimed and (path.is_dir() or is_work(path.name)):
            claimed.add(path)
            uploads[path] = {path: "" if path.is_dir() else path.name}
            names[path] = path.name if path.is_dir() else path.stem
    # A Mac splits accents off.
    names = {path: unicodedata.normalize("NFC", name) for path, name in names.items()}
    while True:  # ann and ann.zip are two rows
        uses = Counter(name.casefold() for name in names.values())
        shared = [p for p, n in names.items() if uses[n.casefold()] > 1 and n != p.name]
        if not shared:
            break
        names |= {path: path.name for path in shared}
    ordered = sorted(names, key=lambda path: names[path].casefold())
    strays = [path.name for path in everything if path not in claimed]
    return {names[path]: uploads[path] for path in ordered}, strays
