"""What a learner is told about an answer."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from scripts.exercises import judge as module
from scripts.exercises.judge import LONGEST, judge, same, show

CHECKS = """
def check_small(attempt):
    mistakes = [(9, "That is the square."), (OverflowError, "Too large.")]
    attempt.expect("x = 3; double(x)", 6, "It should be twice x.", mistakes)

def check_negative(attempt):
    assert attempt.run("double(-1)") < 0, "Keep the sign."
"""
TRIED = "Tried: x = 3; double(x)"


def told(body):
    return "\n".join(judge(f"def double(x):\n    {body}\n", CHECKS)).split("\n")


def test_a_right_answer_gets_no_feedback():
    assert judge("double = lambda x: x + x", CHECKS) == []


def test_a_wrong_value_is_shown_with_its_likeliest_cause():
    report = [TRIED, "Got: 4", "Expected: 6", "It should be twice x."]
    assert told("return x + 1") == report
    assert told("return x * x")[1:] == ["Got: 9", "Expected: 6", "That is the square."]
    assert "no `return`" in told("2 * x")[-1]
    assert told("return abs(2 * x)") == ["Keep the sign."]


@pytest.mark.parametrize(
    "body, error, cause",
    [
        ("return 2 * y", "NameError", "misspelt"),
        ("raise NotImplementedError", "NotImplementedError", "still to be written"),
        ("return [][x]", "IndexError", "off by one"),
        ("return double(x)", "RecursionError", "calling itself"),
        ("return 9.0**999", "OverflowError", "Too large."),
        ("return print() * 2", "TypeError", "no `return`"),
        ("assert x < 0, 'mine'", "AssertionError: mine", "Line 2"),
        ("raise SystemExit(0)", "SystemExit", "Line 2"),
        ("return __import__('json').loads('')", "JSONDecodeError", "Line 2"),
    ],
)
def test_an_exception_points_at_the_learners_own_line(body, error, cause):
    lines = told(body)
    assert lines[0] == TRIED
    assert lines[1].startswith(f"It stopped with {error}")
    assert lines[2] == f"Line 2 of your code: {body}"
    assert cause in lines[-1]


def test_code_that_does_not_get_as_far_as_a_check():
    first, second = told("return (2 * x")
    assert first.startswith("Python cannot read your code: ")
    assert second == "Line 2 of your code: return (2 * x"
    assert judge("\0", CHECKS)[0].startswith("Python cannot read")
    assert judge("x = 1\r\nx / 0", CHECKS)[0].endswith("Line 2 of your code: x / 0")
    assert judge("x = 1\rx / 0", CHECKS)[0].endswith("Line 2 of your code: x / 0")
    assert "'double' is not defined" in judge("", CHECKS)[0]


def test_an_answer_is_an_ordinary_module_and_leaves_nothing_behind():
    code = """
from __future__ import annotations
from dataclasses import dataclass
@dataclass
class Factor:
    size: int = 2
def double(x):
    return Factor().size * x
if __name__ == "__main__":
    1 / 0
"""
    assert judge(code, CHECKS) == []
    assert "your_code" not in sys.modules
    assert judge("", CHECKS)


def test_an_answer_cannot_replace_a_check_by_accident():
    assert judge("def check_small(attempt): pass\ndouble = lambda x: x", CHECKS)


def test_checks_that_check_nothing_are_refused():
    with pytest.raises(ValueError, match="no check_"):
        judge("", "def test_it(attempt): pass")


@pytest.mark.parametrize(
    "got, wanted, verdict",
    [
        (0.1 + 0.2, 0.3, True),
        (0.301, 0.3, False),
        (1, 1.0, True),
        (float("nan"), 0.0, False),
        ("1.0", 1.0, False),
        ([(1, 2)], [[1, 2]], True),
        ([1], [1, 2], False),
        ([1, 2], [1], False),
        ({"a": 0.1 + 0.2}, {"a": 0.3}, True),
        ({"a": 1, "b": 2}, {"a": 1}, False),
        ((np.eye(2), np.float32(0.1)), ([[1.0, 0.0], [0.0, 1.0]], 0.1), True),
        (np.ones((2, 1)), np.ones(2), False),
    ],
)
def test_comparison(got, wanted, verdict):
    assert same(got, wanted, 1e-6) is verdict


def test_values_are_shown_short():
    assert show({"a": [(1 / 3,), np.ones(1)]}) == "{'a': [(0.3333333,), [1.0]]}"
    assert show([object()]) == "[<object object>]"
    assert show(x for x in "") == "<generator object>"
    assert len(show(list(range(10**5)))) == LONGEST + len(" ...")


def test_the_judge_stands_alone(tmp_path):
    source = Path(module.__file__).read_text("utf-8")
    program = f"{source}\nprint(judge('double = lambda x: 2 * x', {CHECKS!r}))"
    command = [sys.executable, "-I", "-S", "-c", program]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "[]\n"


def test_an_attribute_that_is_none_is_not_blamed_on_a_missing_return():
    checks = (
        "def check_it(attempt): attempt.expect('Node().grad', 1, 'Give it a grad.')"
    )
    (feedback,) = judge("class Node: grad = None", checks)
    assert feedback.split("\n")[1:] == ["Got: None", "Expected: 1", "Give it a grad."]


def test_feedback_shows_the_earlier_line_that_made_the_input():
    checks = "def check_it(attempt): attempt.run('x, y = 1, 2'); attempt.expect('y', 3)"
    assert judge("", checks)[0].startswith("Tried: x, y = 1, 2; y\nGot: 2")


@pytest.mark.parametrize(
    "body, ending",
    [
        ("int('x')", None),
        ("1", "Got: 1\nExpected: ValueError\nRefuse it."),
        ("{}[0]", "Got: KeyError: 0\nExpected: ValueError\nNot that one."),
    ],
)
def test_a_check_can_ask_for_an_error(body, ending):
    checks = """
def check_it(attempt):
    attempt.refuse("f()", ValueError, "Refuse it.", [(KeyError, "Not that one.")])
"""
    told = judge(f"f = lambda: {body}", checks)
    assert told == ([f"Tried: f()\n{ending}"] if ending else [])
