"""The Python files in a folder or a zip, read within limits. Nothing is extracted."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from scripts.workshop.course import Sources
from scripts.workshop.editing import clean

MB = 1_000_000
FILE_BYTES = 1 * MB  # of one Python file
CODE_BYTES = 20 * MB  # of them all
ZIP_BYTES = 200 * MB  # of all a submission's zips
FILES = 2_000  # Python files and zips
ZIP_DEPTH = 2
CODE = (".py", ".py.txt")  # the second is Notepad's doing
UNREAD = (".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".ipynb")  # may be work
LITTER = {"__MACOSX", "__pycache__", "checks", "node_modules", "site-packages", "venv"}
# Python inflates the other methods with no bound on the result.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# RuntimeError is for a password, and ValueError for a name that is not UTF-8.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

Entry = tuple[str, int, Callable[[], IO[bytes]]]  # a path, a size, and how to open it
Uploads = dict[Path, str]  # what one student handed in, and its name within their work


class Refused(Exception):
    """A submission is past a limit."""


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_work(name: str) -> bool:
    """Whether a file may hold a student's code, readable here or not."""
    return is_zip(name) or name.lower().endswith(CODE + UNREAD)


def zip_members(
    archive: zipfile.ZipFile,
) -> Iterator[tuple[list[str], zipfile.ZipInfo]]:
    """The parts of each member's path, and the member. Litter is left out."""
    for info in archive.infolist():
        parts = info.filename.replace("\\", "/").split("/")
        parts = [part for part in parts if part not in ("", ".")]
        if parts and not any(map(is_litter, parts)):
            if info.compress_type not in METHODS:
                raise zipfile.BadZipFile("its compression is not the usual, Deflate")
            yield parts, info


class Contents:
    """The Python files of one submission, and notes on what could not be read."""

    def __init__(self, uploads: Uploads) -> None:
        self.files: Sources = {}
        self.notes: list[str] = []
        self.count = self.code_bytes = self.zip_bytes = 0
        try:
            for entry in self.on_disk(uploads):
                self.add(entry, depth=0)
        except Refused as error:
            self.files = {}
            self.notes = [f"Not read, as it has {error}."]

    def on_disk(self, uploads: Uploads) -> Iterator[Entry]:
        waiting = list(uploads.items())
        while waiting:
            path, name = waiting.pop()
            try:
                status = path.lstat()
                if stat.S_ISDIR(status.st_mode):
                    inside = sorted(n for n in os.listdir(path) if not is_litter(n))
                    waiting += [(path / n, f"{name}/{n}".lstrip("/")) for n in inside]
                elif stat.S_ISREG(status.st_mode):
                    yield name, status.st_size, partial(io.FileIO, path)
                else:
                    self.notes.append(
                        f"{name} is a link or a device, and was not read."
                    )
            except OSError as error:
                self.notes.append(f"Cannot read {name or path.name}: {error.strerror}.")

    def in_zip(self, archive: zipfile.ZipFile, name: str) -> Iterator[Entry]:
        for parts, info in zip_members(archive):
            path = "/".join([name, *parts])
            if stat.S_ISLNK(info.external_attr >> 16):
                self.notes.append(f"{path} is a link, and was not read.")
            elif info.file_size or not info.is_dir():
                yield path, info.file_size, partial(archive.open, info.filename)

    def add(self, entry: Entry, depth: int) -> None:
        name, size, opener = entry
        if not is_work(name):
            return
        self.count += 1
        if self.count > FILES:
            raise Refused(f"over {FILES:,} Python files and zips")
        try:
            if is_zip(name):
                self.add_zip(entry, depth + 1)
            elif name.lower().endswith(UNREAD):
                self.notes.append(f"{name} is not a zip or a .py file: not read.")
            elif size > FILE_BYTES:
                self.notes.append(f"{name} is over {FILE_BYTES // MB} MB: not read.")
            else:
                self.code_bytes += size
                if self.code_bytes > CODE_BYTES:
                    raise Refused(f"over {CODE_BYTES // MB} MB of Python")
                with opener() as file:
                    text = file.read(size).decode("utf-8", "surrogateescape")
                self.files[name] = clean(text)
        except DAMAGE as error:
            self.notes.append(f"Cannot read {name}: {error}.")

    def add_zip(self, entry: Entry, depth: int) -> None:
        name, size, opener = entry
        if depth > ZIP_DEPTH or self.zip_bytes + size > ZIP_BYTES:
            limit = f"{ZIP_BYTES // MB} MB of zips, {ZIP_DEPTH} deep"
            self.notes.append(f"{name} is past the limit of {limit}: not read.")
            return
        self.zip_bytes += size
        with opener() as file:
            # Seeking within a zip's member would inflate it again and again.
            stream = io.BytesIO(file.read(size)) if depth > 1 else file
            with zipfile.ZipFile(stream) as archive:
                for member in self.in_zip(archive, name):
                    self.add(member, depth)
