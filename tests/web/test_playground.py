"""The playground, in a browser."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from microgpt.api import load, train
from microgpt.data import embedded_names
from microgpt.display.narrator import narrate
from microgpt.optim import Recipe
from microgpt.training.lesson import Lesson
from scripts.book.pages import ROOT
from scripts.browser.playground_limits import MAX_FILE_BYTES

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


def open_model(page, data, name="m.safetensors"):
    with page.expect_file_chooser() as chooser:
        button(page, "Open a model").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": data})


def test_a_saved_model_opens_and_running_text_trains(playground, tmp_path):
    page, passage = playground, playground.locator(".playground-text")
    text = f"Zoë said {MARKUP}\nto all 12 of them.\n" * 9
    small = dict(n_layer=1, n_embd=16, steps=40, engine="numpy", quiet=True)
    model = train(
        text=text, output=tmp_path / "m", mode="text", vocab_size=270, **small
    )
    data = (tmp_path / "m").read_bytes()
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    page.locator(".playground-bar input").set_input_files(tmp_path / "huge")
    expect(status(page)).to_contain_text("“huge” is over the limit")
    assert not [r for r in page.requests if "pyodide" in r.url]

    page.get_by_label("Learn from").select_option("prose")
    page.get_by_label("Method").select_option("lesson")
    page.get_by_label("Steps").fill("100,000")
    button(page, "Train").click()
    expect(passage).to_be_visible()
    expect(page.get_by_label("Method")).to_have_value("fitted")
    expect(page.get_by_label("Start with")).to_be_hidden()

    open_model(page, data)  # which stops the run, and asks about its model
    expect(page.get_by_role("dialog", name="has not been downloaded")).to_be_visible()
    page.keyboard.press("Escape")
    expect(button(page, "Go on")).to_be_visible()
    open_model(page, data[:-1])
    button(page, "Discard it").click()
    expect(status(page)).to_contain_text("was cut short")
    expect(page.get_by_text("The fitted method on this book's prose")).to_be_visible()
    open_model(page, data, MARKUP)
    with page.expect_download() as download:
        button(page, "Download it first").press("Enter")
    download.value.save_as(tmp_path / "kept")
    assert load(tmp_path / "kept").info()["settings"]["steps"] == 100_000
    expect(status(page)).to_contain_text("Opened.")
    expect(page.get_by_text(f"“{MARKUP}” holds a llama model")).to_be_visible()
    assert page.locator(".widget img").count() == 0

    prompt = "all 12 of them.\nZoë"
    page.get_by_label("Prompt").fill(prompt)
    page.get_by_role("region", name="Samples").get_by_label("Seed").fill("7")
    (wanted,) = model.sample(prompt=prompt, seed=7)
    shown = "text => document.querySelector('.playground-text').textContent === text"
    page.wait_for_function(shown, arg=wanted)

    page.get_by_label("Method").select_option("further")
    page.get_by_label("Steps").fill("3")
    expect(page.get_by_label("Width")).to_be_disabled()
    button(page, "Train").click()
    expect(status(page)).to_have_text("Finished.")
    expect(page.get_by_text("The opened model, trained further")).to_be_visible()
    expect(button(page, "Download the model")).to_be_visible()
