"""The Python side of the workshop's page, and what the build makes for it."""

import io
import json
import os
import re
import subprocess
import sys
from base64 import b64decode, b64encode
from textwrap import indent
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup

from scripts.browser import workshop
from scripts.browser.workshop_texts import opening
from scripts.browser.workshop_zip import FOLDER, MAX_BYTES, RECORD
from scripts.browser.zipping import zipped
from scripts.workshop.build import build
from scripts.workshop.course import COURSE_FILE, PART_ONE, WorkshopError

ENCODE = "microgpt.tokenizer:Tokenizer.encode"
DECODE = "microgpt.tokenizer:Tokenizer.decode"
FRAME = "microgpt.tokenizer:Tokenizer.frame"
HELPED = """\
def around(edge, middle):
    return [edge, *middle, edge]


def frame(self, line):
    # é, and a comment of my own
    return around(self.boundary, self.encode(line))
"""
MISFITS = {
    "def encode(self, text):\n    return [\n": "was never closed",
    "def encode(self, text):\n    pass\nreturn 1\n": "'return' outside function",
    "def encode(self, text):\n    return '\0'\n": "null bytes",
    "def encoded(self, text):\n    return []\n": "must begin as it did",
    "def encode(text):\n    return []\n": "must begin as it did",
    "class Tokenizer:\n    pass\n": "must begin as it did",
    "": "must begin as it did",
}


@pytest.fixture(scope="module")
def course():
    course = build()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workshop, "course", lambda: course)
        yield course


def verdicts(texts):
    events = []
    workshop.check(texts, list(texts), emit=events.append)
    return {event["id"]: event for event in events if "id" in event}


def states(texts):
    return [verdict["state"] for verdict in verdicts(texts).values()]


def unzipped(texts):
    archive = ZipFile(io.BytesIO(b64decode(workshop.download(texts))))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(("text", "words"), MISFITS.items())
def test_a_text_that_does_not_fit_is_told_so_and_holds_up_no_other(course, text, words):
    found = verdicts({ENCODE: text, FRAME: HELPED})
    assert words in found[ENCODE]["feedback"]
    assert [verdict["state"] for verdict in found.values()] == ["wrong", "passed"]


def test_a_method_may_be_pasted_with_its_margin_and_its_line_ends(course):
    pasted = indent(course.find(ENCODE).solution, "    ").replace("\n", "\r\n")
    assert states({ENCODE: "\ufeff" + pasted}) == ["passed"]


def test_every_blank_can_be_taken_and_given_back(course):
    for blank in course.blanks:
        if blank.chapter <= PART_ONE:
            taken = workshop.take(blank.id, opening(blank))
            assert states({blank.id: taken}) == ["taken"]
            assert workshop.give_back(blank.id, taken) == opening(blank)


@pytest.mark.parametrize("text", [HELPED, "def frame(self:\n\n  # half\n", "x = 1\n"])
def test_taking_keeps_the_attempt(course, text):
    taken = workshop.take(FRAME, text)
    assert states({FRAME: taken}) == ["taken"]
    assert all(line.strip() in taken for line in text.splitlines())
    assert workshop.give_back(FRAME, taken) == text


def test_taking_leaves_a_helper_that_another_function_uses(course):
    decode = course.find(DECODE).solution.replace(
        "    return", "    around(0, [])\n    return"
    )
    assert states({DECODE: decode}) == ["wrong"]
    texts = {DECODE: decode, FRAME: workshop.take(FRAME, HELPED)}
    assert states(texts) == ["passed", "taken"]


@pytest.mark.parametrize("edit", ["    mine = 1\n", "    mine = (\n"])
def test_giving_back_keeps_what_was_done_to_the_books_version(course, edit):
    text = workshop.give_back(FRAME, workshop.take(FRAME, HELPED) + edit)
    assert edit.strip() in text
    assert states({FRAME: text}) == ["passed"]


def test_pytest_in_the_download_agrees_with_the_page(course, tmp_path):
    texts = {
        "microgpt.tokenizer:Tokenizer.__init__": "def __init__(self, texts): pass",
        ENCODE: "def encode(self, text):\n    return [half_written\n",
        DECODE: workshop.take(DECODE, opening(course.find(DECODE))),
        FRAME: HELPED,
    }
    assert states(texts) == ["wrong", "wrong", "taken", "passed"]
    ZipFile(io.BytesIO(b64decode(workshop.download(texts)))).extractall(tmp_path)
    folder = tmp_path / FOLDER
    env = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    command = [sys.executable, "-E", "-m", "pytest"]
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert re.search(r"ch02 +Tokens +x\.t# ", run.stdout), run.stdout
    assert f"{len(course.blanks) - 2} failed, 2 passed" in run.stdout
    assert verdicts(texts)[course.blanks[0].id]["feedback"].split("\n")[1] in run.stdout
    assert "[half_written" in (folder / "microgpt/tokenizer.py").read_text("utf-8")


def test_a_download_with_no_work_is_the_fresh_folder(course):
    files = unzipped({})
    del files[f"{FOLDER}/{RECORD}"]
    assert files == {f"{FOLDER}/{f}": t.encode() for f, t in course.folder().items()}


def test_a_download_opens_again_even_if_it_was_zipped_anew(course):
    texts = {ENCODE: "def encode(", FRAME: HELPED}
    assert workshop.reopen(workshop.download(texts)) == texts
    saved = {
        name.removeprefix(f"{FOLDER}/"): b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
        for name, data in unzipped(texts).items()
    }
    assert workshop.reopen(b64encode(zipped(saved))) == texts


@pytest.mark.parametrize(
    ("file", "data", "words"),
    [
        ("microgpt/optim.py", b"# newer work", "optim.py has been edited since"),
        (RECORD, b"[]", "not a zip that this page has made"),
        (RECORD, b" " * (MAX_BYTES + 1), "not a zip that this page has made"),
    ],
    ids=["edited", "spoilt", "huge"],
)
def test_a_changed_download_is_refused(course, file, data, words):
    files = unzipped({FRAME: HELPED}) | {f"{FOLDER}/{file}": data}
    with pytest.raises(WorkshopError, match=words):
        workshop.reopen(b64encode(zipped(files)))


@pytest.mark.parametrize("data", [b"", b"words", zipped({"a.txt": b"a"})])
def test_another_file_is_refused(course, data):
    with pytest.raises(WorkshopError, match="not a zip that this page has made"):
        workshop.reopen(b64encode(data))


def test_a_fault_in_training_names_the_learners_line(course):
    texts = {b.id: b.solution for b in course.blanks if b.chapter <= PART_ONE}
    texts[FRAME] = "def frame(self, line):\n    return 1 / 0\n"
    with pytest.raises(WorkshopError, match=r"tokenizer.py: return 1 / 0"):
        workshop.train(texts, emit=lambda event: None)


def test_chapters_and_blanks_lead_to_each_other(course, site_folder):
    def article(path):
        html = (site_folder / path / "index.html").read_text("utf-8")
        return BeautifulSoup(html, "html.parser").article

    page = article("workshop")
    blanks = json.loads(page.select_one("[data-widget] script").text)["blanks"]
    for chapter in course.chapters:
        text = article(chapter.page.removeprefix("docs/").removesuffix(".md"))
        (line,) = text.select(".workshop-invitation")
        assert line.find_previous("h2")["id"] == "exercises"
        addresses = [link["href"].partition("#")[2] for link in line("a")]
        own = [blank for blank in blanks if blank["chapter"] == chapter.number]
        if chapter.number > PART_ONE:
            assert chapter.title in page.find(id=addresses[0]).find_next("table").text
        else:
            assert addresses == [blank["address"] for blank in own]
        for blank in own:
            heading = text.find(id=blank["url"].partition("#")[2])
            code = heading.find_all_next("code", attrs={"data-copy": True})
            name = blank["name"].rpartition(".")[2]
            assert any(f"def {name}(" in block["data-copy"] for block in code)
            assert not page.find(id=blank["address"])


def test_only_the_workshops_own_zip_has_the_course(site_folder):
    zips = site_folder.rglob("*.zip")
    holders = [path.name for path in zips if COURSE_FILE in ZipFile(path).namelist()]
    assert holders == ["workshop.zip"]
