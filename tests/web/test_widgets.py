"""The widgets in the chapters, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from scripts.browser import widgets
from scripts.web.npm import MODULES
from scripts.web.playground_models import model

PAGES = {
    "backprop": "part1/03-autograd/",
    "attention": "part1/06-attention/",
    "sampling": "part2/20-steering/",
    "playground": "playground/",
}
AXE = """async () => (await axe.run(".widget")).violations
    .flatMap((found) => found.nodes.map((node) => `${found.id}: ${node.html}`))"""


@pytest.fixture
def widget(page, site_url):
    def widget(name):
        page.goto(site_url + PAGES[name])
        found = page.locator(f'.widget[data-widget="{name}"]')
        expect(found).to_be_visible()
        return found

    return widget


def python_started(page):
    return any(worker.url.endswith("assets/worker.js") for worker in page.workers)


def check_looks(page):
    """No finding of axe-core in either theme, and nothing too wide for a phone."""
    page.set_viewport_size({"width": 390, "height": 800})
    page.add_script_tag(path=MODULES / "axe-core/axe.min.js")
    for scheme in "default", "slate":
        page.evaluate("(name) => document.body.dataset.mdColorScheme = name", scheme)
        assert page.evaluate(AXE) == []
    assert page.locator(".widget").evaluate("(e) => e.scrollWidth <= e.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_backpropagation_steps_by_keyboard_and_takes_new_leaves(page, widget):
    found = widget("backprop")
    grads, story = found.locator("svg .grad"), found.locator(".widget-story")
    found.get_by_role("button", name="Next").focus()
    for _ in range(6):
        page.keyboard.press("Enter")
    expect(grads).to_have_text(["−8", "0", "−8", "−8", "1"])
    page.keyboard.press("Enter")
    expect(story).to_contain_text("24, on top of the −8 it had, which makes 16")
    assert not python_started(page)
    found.get_by_label("a", exact=True).fill("3")
    expect(grads).to_have_text(["24", "−36", "−12", "−12", "1"])
    found.get_by_label("b", exact=True).fill("x")
    expect(found.get_by_role("status")).to_contain_text("as numbers")
    check_looks(page)
    found.get_by_label("b", exact=True).fill("-4")
    found.get_by_label("The formula").press("ArrowDown")
    expect(found.locator("svg")).to_contain_text("relu(c)")
    expect(story).to_contain_text("The leaves")


def test_attention_follows_the_word_as_it_is_typed(page, widget):
    found, word = widget("attention"), "christopherjohn"
    expect(found.locator("tfoot")).to_have_text(["<>emma"] * 4)
    assert not python_started(page)
    found.get_by_role("textbox").clear()
    page.keyboard.type(word)
    expect(found.locator("tfoot")).to_have_text([f"<>{word}"] * 4)
    wanted = widgets.attention(model("lesson"), word)["shares"][0][2][-1]
    cells = found.locator("tbody").nth(2).locator("tr").last.locator("td")
    expect(cells).to_have_text([f"{share:.2f}"[1:] for share in wanted])
    found.get_by_role("textbox").fill("<b>")
    expect(found.get_by_role("status")).to_contain_text("'<' is not in the vocabulary")
    check_looks(page)


def test_the_sliders_steer_by_keyboard(page, widget):
    found = widget("sampling")
    expect(found).to_contain_text("27 of 27 tokens")
    assert not python_started(page)
    found.get_by_role("slider", name="Temperature").press("End")
    for key in "Tab", *["ArrowRight"] * 8, "Tab", *["ArrowLeft"] * 10:
        page.keyboard.press(key)
    wanted = widgets.sampling(model("lesson"), "ka", 2, 8, 0.5)
    texts = [sample["text"] for sample in wanted["samples"]]
    expect(found.locator(".widget-samples li")).to_have_text(texts)
    kept = [bar["token"] for bar in wanted["next"] if bar["steered"]]
    expect(found.locator(".widget-bars li:not(.cut) .token")).to_have_text(kept)
    check_looks(page)


def test_the_playground_looks_right(page, widget):
    widget("playground").get_by_label("Learn from").select_option("pasted")
    check_looks(page)


CONTROLS = """(widget) => [...widget.querySelectorAll("input, select")]
    .map((control) => control.value)"""


@pytest.mark.parametrize("name", PAGES)
def test_after_back_the_controls_are_those_of_the_view(page, widget, name):
    found = widget(name)
    first = found.evaluate(CONTROLS)
    for control in found.locator("select:visible, [type=range]").all():
        control.press("End")
    found.locator("[type=text]:visible").first.fill("1")
    assert found.evaluate(CONTROLS) != first
    page.locator(".md-footer__link--next").click()
    page.wait_for_url(lambda url: PAGES[name] not in url)
    page.go_back()
    page.evaluate("() => new Promise((done) => setTimeout(done))")  # a restore is late
    assert found.evaluate(CONTROLS) == first


@pytest.mark.parametrize("name", ["backprop", "playground"])
def test_no_letter_turns_the_page(page, widget, name):
    turns = []
    found = widget(name)
    page.on("request", lambda r: r.is_navigation_request() and turns.append(r.url))
    for focus in "focus", "blur":
        getattr(found.get_by_role("button").first, focus)()
        page.keyboard.type("np.,")
    page.keyboard.type("sn")  # the search still opens, and takes the letter
    expect(page.get_by_role("textbox", name="Search")).to_have_value("n")
    assert not turns


DIGITS_FIT = """(cells) => cells.length > 0 && cells.every((cell) =>
    parseFloat(getComputedStyle(cell).fontSize) >= 9
    && cell.scrollWidth <= cell.clientWidth)"""


@pytest.mark.parametrize("width", [320, 390, 800])
def test_attention_has_its_digits_at_every_length_of_word(page, widget, width):
    page.set_viewport_size({"width": width, "height": 800})
    found = widget("attention")
    for length in range(16):
        shares = widgets.attention(model("lesson"), "a" * length)
        found.get_by_label("Attention").evaluate("(e, view) => e.show(view)", shares)
        assert found.locator("td.seen").evaluate_all(DIGITS_FIT), length
        assert found.evaluate("(e) => e.scrollWidth <= e.clientWidth")


def test_on_a_phone_the_focus_is_in_sight(page, widget):
    page.set_viewport_size({"width": 390, "height": 600})
    widget("playground")
    header = page.locator(".md-header").bounding_box()["height"]
    page.get_by_role("link", name="counting pairs").focus()
    while (focused := page.locator(":focus")).text_content() != "Train":
        page.keyboard.press("Shift+Tab")
        box = focused.bounding_box()
        assert box["y"] >= header


def test_without_javascript_each_leaves_a_note(browser, site_url):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        for name, path in PAGES.items():
            page.goto(site_url + path)
            note = page.locator(f'[data-widget="{name}"]').inner_text()
            assert re.fullmatch(r"With JavaScript, you can [a-z ,-]+ here\.", note)


def test_a_misspelt_widget_fails_the_build(make_site):
    site = make_site(one='# One\n\n<div data-widget="atention"></div>\n')
    assert "no widget is called 'atention'" in site.failure()
