"""The packages that the site and its tests take from npm."""

import json
import shutil
import subprocess

from scripts.book.errors import BookError
from scripts.book.pages import ROOT

MODULES = ROOT / "node_modules"


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise BookError(f"the site needs {name}; install Node.js")


def installed(name: str) -> str | None:
    manifest = MODULES / name / "package.json"
    return json.loads(manifest.read_bytes())["version"] if manifest.exists() else None


def install() -> None:
    """Fetch the packages, unless the versions that package.json pins are there."""
    manifest = json.loads((ROOT / "package.json").read_bytes())
    pinned = manifest["dependencies"] | manifest["devDependencies"]
    if all(installed(name) == version for name, version in pinned.items()):
        return
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    command = [program("npm"), "ci", "--include=dev", *flags]
    if subprocess.run(command, cwd=ROOT).returncode:
        raise BookError("npm could not fetch the site's packages, with the error above")


def node(script: str, data: object) -> str:
    """What a script prints, given `data` as JSON on its standard input."""
    command = [program("node"), "-e", script]
    output = subprocess.check_output(
        command, input=json.dumps(data), cwd=ROOT, encoding="utf-8"
    )
    return output.strip()
