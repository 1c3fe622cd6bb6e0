"""The proof of each blank's checks."""

import pytest

from scripts.book.pages import ROOT
from scripts.workshop.build import CHECKS
from scripts.workshop.proof import faults

NAMES = sorted(f"{p.parent.name}:{p.stem}" for p in ROOT.glob(f"{CHECKS}/*/*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_right_answers_pass_and_wrong_ones_are_told_why(course, name):
    if found := list(faults(ROOT, course, course.find(f"microgpt.{name}"))):
        pytest.fail("\n\n".join(found), pytrace=False)
