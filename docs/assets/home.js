// The model on the home page. scripts/web/home.py has drawn it, and this makes it answer.
import { draw, forward, softmax } from "./home-gpt.js";

const model = JSON.parse(document.getElementById("home-weights").textContent);
const END = model.chars.length; // the boundary, which also starts a name
const LONGEST = model.config.block_size - 1;
const PACE = 420; // milliseconds for which a drawn letter's bar is lit
const PAUSE = 600; // milliseconds of quiet before a screen reader is told
const FULL = `Its context is full: a start mark and ${LONGEST} letters. Delete one to go on.`;
const UNKNOWN = "It knows only the letters a to z, so the rest is left out.";
const PLAIN = "It knows no accents, so it reads the plain letters.";

const form = document.querySelector(".home-model");
const { "home-name": box, back, finish } = form.elements;
const [toolbar, mark, note, spoken] = ["bars", "ended", "note", "spoken"].map((name) =>
  form.querySelector(`.home-${name}`),
);
const bars = [...toolbar.children];
const HINT = note.textContent;

let name = box.value; // what the model has read, which differs from the box in an IME
let stem = null; // what the reader had written, while the rest is the model's
let ended = false;
let writing; // the timers
let speaking;

// Reading.

/** The letters of `text` that the model knows, and a note if that is not all of it. */
function readable(text) {
  const lower = text.normalize("NFKD").toUpperCase().toLowerCase(); // ß becomes ss
  const plain = [...lower.replace(/\p{M}/gu, "")];
  const known = plain.filter((char) => model.chars.includes(char)).join("");
  const letters = known.slice(0, LONGEST);
  if (letters !== known) return { letters, remark: FULL };
  if (known.length < plain.length) return { letters, remark: UNKNOWN };
  return { letters, remark: known === lower ? "" : PLAIN };
}

const encode = (letters) => [...letters].map((char) => model.chars.indexOf(char));

/** The chances of every token, at the start of the name and after each letter. */
const predictions = () => forward(model, [END, ...encode(name)]).map(softmax);

// Showing.

const percent = (chance) => (chance < 0.005 ? "" : `${Math.round(100 * chance)}%`);
const label = (token) => model.chars[token] ?? "end";
const said = (chances, token) =>
  `${label(token)} ${percent(chances[token]) || "under 1%"}`;

function likeliest(chances) {
  const order = [...chances.keys()].sort((a, b) => chances[b] - chances[a]);
  const top = order.slice(0, 3).map((token) => said(chances, token));
  return `${name ? `After ${name}` : "At the start"}: ${top.join(", ")}.`;
}

function ending(rows) {
  const tokens = [...encode(name), END];
  const chance = tokens.reduce((product, token, i) => product * rows[i][token], 1);
  const style = { maximumSignificantDigits: 2 };
  if (chance < 1e-6) Object.assign(style, { notation: "compact", compactDisplay: "long" });
  const often =
    chance < 1e-12
      ? "less than once in a trillion"
      : `about once in ${(1 / chance).toLocaleString("en", style)}`;
  const what = name ? `“${name}”` : "an empty name";
  return `The end. It writes ${what} ${often} tries.`;
}

function light(token) {
  bars.forEach((bar, other) => bar.classList.toggle("taken", other === token));
}

/** Draw the model's view of `name`, and return what a screen reader should hear. */
function show(remark = "") {
  const rows = predictions();
  const chances = rows.at(-1);
  const top = Math.max(...chances);
  bars.forEach((bar, token) => {
    bar.style.setProperty("--p", (chances[token] / top).toFixed(3));
    bar.querySelector(".share").textContent = percent(chances[token]);
    bar.setAttribute("aria-label", said(chances, token));
  });
  light(ended ? END : null);
  mark.hidden = !ended;
  mark.firstChild.textContent = name;
  finish.textContent = ended || stem !== null ? "Another" : "Finish it";
  if (ended) remark = ending(rows);
  else if (name.length === LONGEST) remark ||= FULL;
  note.textContent = remark || HINT;
  note.classList.toggle("news", remark !== "");
  return ended ? remark : `${remark} ${likeliest(chances)}`.trim();
}

function hush() {
  clearTimeout(writing);
  clearTimeout(speaking);
  spoken.textContent = "";
}

function say(text) {
  speaking = setTimeout(() => (spoken.textContent = text), PAUSE);
}

// Writing.

/** Add `token` to the name. Returns whether there can be more. */
function append(token) {
  ended = token === END;
  if (ended || name.length === LONGEST) return false;
  name += model.chars[token];
  box.value = name;
  return true;
}

/** Make a change of the reader's, which stops the model if it is writing. */
function edit(change) {
  hush();
  stem = null;
  say(show(change()));
}

function typed(event) {
  edit(() => {
    const { letters, remark } = readable(box.value);
    name = letters;
    ended = false;
    // To change the box would break off an IME, and some phones use one for every word.
    if (!event.isComposing && box.value !== name) {
      const caret = readable(box.value.slice(0, box.selectionEnd)).letters.length;
      box.value = name;
      box.setSelectionRange(caret, caret);
    }
    return remark;
  });
}

function take(token) {
  edit(() => void append(token));
}

function erase() {
  edit(() => {
    if (!ended) name = name.slice(0, -1);
    box.value = name;
    ended = false;
  });
}

/** Draw tokens until the name ends. Another try starts where the reader left off. */
function write() {
  hush();
  stem ??= ended ? "" : name;
  name = stem;
  box.value = name;
  ended = false;
  const pace = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : PACE;
  function step() {
    show("It draws each letter by these chances, until it draws the end.");
    const token = draw(predictions().at(-1));
    light(token);
    writing = setTimeout(() => {
      if (append(token)) step();
      else say(show(`It was cut short at “${name}”: its context is full.`));
    }, pace);
  }
  step();
}

// The controls. The bars are one stop for Tab, and the arrows move among them.

function rove(event) {
  const here = bars.indexOf(event.target);
  const moves = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: END };
  if (event.altKey || event.metaKey) return;
  if (event.key === "Backspace") erase();
  else if (event.key in moves) bars.at(moves[event.key] % bars.length).focus();
  else return;
  event.preventDefault();
}

function makeStop(stop) {
  for (const bar of bars) bar.tabIndex = bar === stop ? 0 : -1;
}

/** A letter goes to the box, if that is in sight. The theme would turn the page at n. */
function forwardLetter(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (!/^\p{L}$/u.test(key) || ctrlKey || metaKey || altKey || target === box) return;
  const { top, bottom } = box.getBoundingClientRect();
  const inSight = top > 0 && bottom < innerHeight;
  if (form.contains(target) || (target === document.body && inSight)) {
    event.stopPropagation();
    box.focus();
    box.setSelectionRange(box.value.length, box.value.length);
  }
}

box.addEventListener("input", typed);
box.addEventListener("compositionend", typed);
box.addEventListener("beforeinput", (event) => {
  const atEnd = box.selectionStart === box.value.length;
  if (ended && atEnd && event.inputType === "deleteContentBackward") {
    event.preventDefault();
    erase(); // the end is a token too, and goes first
  }
});
back.addEventListener("click", erase);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  write();
});
bars.forEach((bar, token) => {
  bar.addEventListener("click", () => take(token));
  bar.addEventListener("focus", () => makeStop(bar));
});
toolbar.addEventListener("keydown", rove);
document.addEventListener("keydown", forwardLetter);

makeStop(bars[0]);
show();
box.readOnly = false;
for (const control of form.elements) control.disabled = false;
