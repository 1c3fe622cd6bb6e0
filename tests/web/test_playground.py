"""The playground, in a browser."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from microgpt.data import embedded_names
from microgpt.display.narrator import narrate
from microgpt.optim import Recipe
from microgpt.training.lesson import Lesson
from scripts.book.pages import ROOT

MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def playground(page, site_url):
    page.requests = []
    page.context.on("request", lambda request: page.requests.append(request))
    page.goto(f"{site_url}playground/")
    expect(page.locator(".widget")).to_be_visible()
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def status(page):
    return page.locator(".playground-bar").get_by_role("status")


def samples(page):
    return page.locator(".widget-samples li")


def step(page):
    text = page.get_by_role("region", name="Loss").inner_text()
    return int(re.search(r"Step ([\d,]+)", text)[1].replace(",", ""))


def sample_the_download(page, folder):
    with page.expect_download() as download:
        button(page, "Download the model").press("Enter")
    download.value.save_as(path := folder / download.value.suggested_filename)
    command = [
        sys.executable,
        "-m",
        "microgpt",
        "sample",
        path,
        "-n1",
        "--temperature=0",
    ]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip()


def test_the_first_press_gives_the_lessons_names_by_keyboard(playground, tmp_path):
    page = playground
    wanted = narrate(Lesson(embedded_names(), {}, Recipe()), lambda _: None)
    expect(samples(page)).to_have_count(20)
    assert samples(page).all_inner_texts() != wanted["samples"]
    assert not [r for r in page.requests if re.search("pyodide|models|zip", r.url)]

    page.route("**/models/*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="chapter 10").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(status(page)).to_contain_text("did not arrive")  # and can be tried again
    page.problems.clear()
    page.keyboard.press("Enter")
    expect(status(page)).to_have_text("Finished.")
    assert samples(page).all_inner_texts() == wanted["samples"]
    expect(page.locator(".key .held-out")).to_contain_text(f"{wanted['val_loss']:.2f}")
    expect(page.locator("svg .held-out circle")).to_have_count(21)
    expect(page.locator("svg .training circle")).to_have_count(21)
    copies = [name for name in wanted["samples"] if name in embedded_names()]
    expect(page.locator(".widget-samples .copy")).to_have_text(copies)
    expect(page.get_by_text(f"{len(copies)} of the 20, underlined")).to_be_visible()

    page.get_by_label("A text to read").fill("ava")
    expect(page.locator(".picture-tokens bdi")).to_have_text(["<>", *"ava"])
    page.get_by_label("Start with").fill("zo")
    expect(samples(page)).to_have_text([re.compile("^zo")] * 20)
    page.get_by_label("Start with").clear()
    page.get_by_role("slider", name="Temperature").press("Home")
    expect(samples(page)).to_have_text([sample_the_download(page, tmp_path)] * 20)


def test_a_readers_own_text_is_kept_private_and_shown_as_text(playground):
    page, text = playground, f"{MARKUP}\n" * 3
    page.get_by_label("Learn from").select_option("pasted")
    page.get_by_label("Your text").fill(text)
    page.reload()
    expect(page.get_by_label("Learn from")).to_have_value("names")  # as the model is
    expect(status(page)).to_contain_text("Your text is still there")
    page.get_by_label("Learn from").select_option("pasted")
    expect(page.get_by_label("Your text")).to_have_value(text)
    page.requests.clear()
    page.get_by_label("Steps").fill("100,000")
    page.get_by_role("slider", name="Temperature").first.press("Home")
    button(page, "Train").press("Enter")
    expect(samples(page)).to_have_count(20)
    expect(status(page)).to_have_text("Training.")

    page.keyboard.press("Enter")  # the same button, which now says Stop
    expect(status(page)).to_contain_text("Stopped.")
    stopped = step(page)
    button(page, "Go on").press("Enter")
    page.get_by_text(f"Step {stopped:,} of").wait_for(state="detached")
    button(page, "Stop").click()
    expect(status(page)).to_contain_text("Stopped.")
    assert stopped < step(page) < 100_000

    page.get_by_label("Steps").fill("100")
    expect(status(page)).to_contain_text("Train starts a new run")
    expect(button(page, "Go on")).to_have_count(0)
    page.get_by_label("Steps").fill("100,000")
    expect(button(page, "Go on")).to_be_visible()
    expect(button(page, "Start again")).to_be_visible()
    page.get_by_label("Steps").fill("100")
    button(page, "Train").press("Enter")
    expect(status(page)).to_have_text("Finished.")
    assert step(page) == 100
    expect(samples(page)).to_have_text([MARKUP] * 20)
    expect(page.get_by_text("so there is no honest score")).to_be_visible()

    page.get_by_label("Learn from").select_option("file")
    for name, data, message in [
        (f"{MARKUP}.txt", b"\xff\xfe", f"The file “{MARKUP}.txt” is not plain text"),
        ("empty.txt", b"", "has no text in it"),
        ("big.txt", b"a" * 3_000_000, "over the limit"),
        ("good.txt", f"say {MARKUP} to all of them.\r\n".encode() * 9, "Finished."),
    ]:
        expect(samples(page)).to_have_text([MARKUP] * 20)  # a refusal loses nothing
        expect(samples(page).first).to_be_visible()
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        page.get_by_label("Your file").set_input_files(file)
        button(page, "Train").click()
        expect(status(page)).to_contain_text(message)
    expect(page.locator(".playground-text")).to_contain_text("<img src=x")
    expect(page.get_by_label("Your text")).to_have_value(text)
    assert page.locator(".widget img").count() == 0
    for request in page.requests:  # only the site's own files, asked for by name
        assert request.method == "GET"
        assert re.search(r"/(assets|search)/[\w./-]+$|/sitemap.xml$", request.url)


def test_a_new_run_shows_nothing_of_the_last_and_takes_a_double_click_as_one(
    playground,
):
    page, held = playground, []
    page.route("**/models/*", lambda route: held.append(route), times=1)
    page.get_by_label("Learn from").select_option("pasted")
    page.get_by_label("Your text").fill("id,town\n1,ELY\n2,RYE\n3,LOOE")
    page.get_by_label("Column").fill("Town")
    page.get_by_label("Steps").fill("100000")
    with page.expect_request("**/models/*"):
        button(page, "Train").dblclick()
    assert button(page, "Stop").is_visible()
    for old in ".widget-samples", ".playground-curve", ".widget-bars":
        assert not page.locator(old).is_visible()
    held[0].continue_()
    expect(samples(page).first).to_have_text(re.compile("^(ELY|RYE|LOOE)$"))
    button(page, "Stop").dblclick()
    expect(status(page)).to_contain_text("Stopped.")
    button(page, "Start again").dblclick()
    expect(status(page)).to_have_text("Training.")
    button(page, "Stop").focus()
    for _ in range(2):  # the second is the key's repeat
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect(status(page)).to_contain_text("Stopped.")

    page.get_by_label("Start with").fill("RY")
    expect(samples(page).first).to_contain_text("RY")
    page.get_by_label("Learn from").select_option("names")
    page.get_by_label("Steps").fill("60")
    page.get_by_label("Rate").fill("1")
    button(page, "Train").click()
    expect(status(page)).to_contain_text("The run diverged")
    expect(page.get_by_text("'R' is not in the vocabulary")).to_be_visible()
    expect(samples(page)).to_have_count(0)
    expect(page.get_by_text("The lesson on the names")).to_be_visible()
