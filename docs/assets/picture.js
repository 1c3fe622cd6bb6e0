// The picture of the whole model. Its numbers come from scripts/browser/picture.py.
import { diagram } from "./picture-diagram.js";
import { embeddingMap } from "./picture-map.js";
import { rowsOf, token } from "./picture-numbers.js";
import { result } from "./picture-result.js";
import { timeline } from "./picture-timeline.js";
import { DESIGNS, link } from "./picture-words.js";
import { count, h } from "./widgets.js";
import * as w from "./widgets.js";

/** What Python found, with its matrices as rows of numbers. */
function unpacked(found) {
  const parts = Object.entries(found.parts).map(([name, m]) => [name, rowsOf(m)]);
  const map = { ...found.map, paths: rowsOf(found.map.paths) };
  return { ...found, parts: Object.fromEntries(parts), map };
}

/** The tokens, of which one is chosen. `onchoose` is told its position. */
function tokenPicker(onchoose) {
  const name = { role: "radiogroup", "aria-label": "The token to follow" };
  const element = h("div", { class: "picture-tokens", ...name });
  const choice = (text, id, position) =>
    h(
      "label",
      {},
      h("input", {
        type: "radio",
        name: "followed",
        oninput: () => onchoose(position),
      }),
      token(text),
      " ",
      h("small", {}, id),
    );
  let drawn;
  element.show = ({ tokens, ids }, followed) => {
    if (drawn !== (drawn = JSON.stringify([tokens, ids]))) {
      element.replaceChildren(...tokens.map((text, i) => choice(text, ids[i], i)));
    }
    element.querySelectorAll("input")[followed].checked = true;
  };
  return element;
}

/** The picture, which starts as `first`. It calls Python's playground through `ask`. */
export function picture(first, ask) {
  const [text, status] = [w.textBox(first.word, { dir: "auto" }), w.statusLine()];
  const [picker, map, time] = [tokenPicker(follow), embeddingMap(), timeline(visit)];
  const [frame, outcome, mapped] = [h("div"), result(clear), h("b")];
  const [design, vowels] = [w.caption(), h("span", {}, "Orange marks a, e, i, o and u. ")];
  const off = new Set();
  let found; // what is drawn
  let drawing; // its diagram
  let step = null; // that the reader has chosen, or null for the model on show
  let behind = false; // whether that was an earlier step, which training leaves in view
  let position = null; // of the token that the reader has chosen, or null for the last
  let scored = null; // the question that `outcome` answers
  let typed = false;
  let spare = null; // a text for a new model, in case it cannot read the reader's

  function draw() {
    const followed = Math.min(position ?? Infinity, found.ids.length - 1);
    picker.show(found, followed);
    drawing.show(found, followed);
    outcome.show(found, followed);
    map.show(found.map, found.steps.indexOf(found.step), found.ids[followed]);
    vowels.hidden = !map.querySelector(".vowel");
  }
  function show(packed) {
    const sizes = JSON.stringify(found?.config);
    found = unpacked(packed);
    if (sizes !== JSON.stringify(found.config)) {
      drawing = diagram(found.config, "positions" in found.parts, flip);
      frame.replaceChildren(drawing);
      design.textContent = DESIGNS[found.config.arch];
    }
    time.show(found, found.steps.includes(step) ? step : null);
    const [some, all] = [found.map.ids.length, found.config.vocab_size];
    mapped.textContent =
      some < all
        ? `${some} of the ${count(all)} token embeddings, `
        : "The token embeddings, ";
    body.hidden = false;
    draw();
  }

  /** Draw the text. Resolves to what was asked. */
  async function read() {
    const given = [text.value, [...off], step];
    try {
      show(await ask("inspect", ...given));
      spare = null;
      return given;
    } catch (error) {
      if (spare === null || error.name !== "Mistake") throw error;
      [text.value, spare, typed] = [spare, null, false];
      return read();
    }
  }

  async function score(given) {
    const question = given[1].length ? JSON.stringify(given.slice(1)) : null;
    if (question && question !== scored) {
      const answer = ask("ablate", ...given);
      await outcome.score(answer);
      scored = (await answer).kind && question; // a text's own loss changes with it
    }
    if (!question) scored = null;
  }

  const model = h(
    "div",
    { class: "picture-model" },
    h("div", { class: "picture-top" }, picker, w.caption("Pick a token to follow.")),
    frame,
    outcome,
  );
  const side = h(
    "div",
    { class: "picture-side" },
    map,
    w.caption(
      mapped,
      "on the plane in which the model on show spreads them most. The plane stays " +
        "the same at every step. ",
      vowels,
      link("Training the tables"),
    ),
  );
  const body = h(
    "div",
    { class: "picture-body playground-results" },
    w.caption(
      "Each thumbnail has a row for each token: blue is above zero and orange below. " +
        "Press one for its numbers. A switch sets a part’s output to zero, in this " +
        "picture only. ",
      link("Looking is not proof"),
    ),
    design,
    time.element,
    h("div", { class: "picture-columns" }, model, side),
  );
  const update = w.refresher(body, status, async () => {
    await score(await read());
  });

  function follow(chosen) {
    position = chosen;
    draw();
  }
  function visit(chosen) {
    [step, behind] = [chosen, chosen !== found.steps.at(-1)];
    return update();
  }
  function flip(name, on) {
    off[on ? "delete" : "add"](name);
    update();
  }
  function switchAllOn() {
    off.clear();
    drawing.allOn();
  }
  function clear() {
    frame.querySelector('[aria-checked="false"]')?.focus(); // as the button is to go
    switchAllOn();
    update();
  }
  text.oninput = () => {
    [typed, position, spare] = [true, null, null];
    update();
  };
  new MutationObserver(draw).observe(document.body, {
    attributeFilter: ["data-md-color-scheme"],
  });

  show(first.inspected);
  const controls = h(
    "div",
    { class: "picture-text" },
    w.field("A text to read", text),
    status,
  );
  return {
    elements: [controls, body],
    /** Draw the model on show, which has changed, unless the reader is looking back. */
    refresh() {
      scored = null;
      if (!behind) step = null;
      return update();
    },
    /** Forget all that came from the last model. */
    reset(example) {
      time.stop();
      switchAllOn();
      if (typed) spare = example;
      else text.value = example;
      step = position = scored = null;
      [behind, body.hidden] = [false, true];
      status.say();
    },
  };
}
