"""What Python in the browser is made of: Pyodide, NumPy and the book's own code."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.book.chunks import PACKAGE, Book
from scripts.book.errors import BookError
from scripts.book.package import modules
from scripts.book.pages import ROOT
from scripts.browser.zipping import zipped
from scripts.web.npm import MODULES

PYODIDE = [
    *("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"),
    *("pyodide-lock.json", "python_stdlib.zip"),
]

# The wheel must suit the Pyodide of package.json: see "info" in its pyodide-lock.json.
NUMPY = "numpy==2.6.0 --python-version=3.14 --platform=pyemscripten_2026_0_wasm32"
NUMPY_SHA256 = "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"

SCRIPTS = [  # scripts/browser, and what it imports
    "scripts/__init__.py",
    "scripts/browser/*.py",
    "scripts/exercises/__init__.py",
    "scripts/exercises/judge.py",
]
STANDINS = ["regex", "safetensors"]  # libraries with no wheel for Pyodide


def numpy_wheel() -> Path:
    """NumPy for Pyodide, which is fetched once."""
    wheel = ROOT / ".cache" / "wheels" / f"numpy-{NUMPY_SHA256[:16]}.whl"
    if wheel.exists():
        return wheel
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=wheel.parent) as folder:
        command = f"-m pip download --quiet --no-deps --only-binary=:all: {NUMPY}"
        if subprocess.run([sys.executable, *command.split()], cwd=folder).returncode:
            raise BookError("pip could not fetch NumPy, with the error above")
        (fetched,) = Path(folder).iterdir()
        if hashlib.sha256(fetched.read_bytes()).hexdigest() != NUMPY_SHA256:
            raise BookError(f"{fetched.name} does not have the expected SHA-256")
        return fetched.replace(wheel)


def served_files() -> dict[str, Path]:
    """What a browser needs, by its path in the site."""
    files = {f"assets/pyodide/{name}": MODULES / "pyodide" / name for name in PYODIDE}
    return files | {"assets/pyodide/numpy.whl": numpy_wheel()}


def archive(root: Path, book: Book) -> bytes:
    """A zip of the package, as the book tangles, and of the scripts that drive it."""
    files = {name: text.encode() for name, text in modules(book).items()}
    for folder, patterns in (root, [f"{PACKAGE}/*.txt"]), (ROOT, SCRIPTS):
        for path in (path for pattern in patterns for path in folder.glob(pattern)):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
    for library in STANDINS:
        standin = ROOT / "scripts" / "browser" / "standins" / f"{library}.py"
        files[standin.name] = standin.read_bytes()
    return zipped(files)
