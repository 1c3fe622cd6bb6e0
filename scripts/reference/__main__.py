"""Print every generated section, by name, as one JSON object."""

import argparse
import json

from scripts.book.chunks import load
from scripts.book.pages import ROOT
from scripts.reference.api import api
from scripts.reference.commands import commands, limits
from scripts.reference.names import names
from scripts.reference.times import times


def sections() -> dict[str, str]:
    book = load(ROOT)
    return {
        "commands": commands(),
        "limits": limits(),
        "api": api(book),
        "names": names(book),
        "times": times(book),
    }


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(json.dumps(sections()))
