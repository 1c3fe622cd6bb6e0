// A part's numbers: as a thumbnail, and written out.
import { section, WORDS } from "./picture-words.js";
import { h } from "./widgets.js";
import * as w from "./widgets.js";

const FADED = 0.65; // the strength of the rows that are not being followed
const SQUARE = 9; // tokens, up to which all of a head's weights fit on a phone
const GAMMA = 0.7; // below 1, so that a small number still shows beside a large one

/** The rows of a matrix from scripts/browser/picture.py. */
export function rowsOf({ width, base64 }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const all = new Float32Array(bytes.buffer);
  const row = (_, i) => all.subarray(i * width, (i + 1) * width);
  return Array.from({ length: all.length / width }, row);
}

/** The size of the largest number in `rows`. */
export function largest(rows) {
  let most = 0;
  for (const row of rows) for (const x of row) most = Math.max(most, Math.abs(x));
  return most;
}

/** The red, green and blue of a number above zero, and of one below. */
export function inks() {
  const style = getComputedStyle(document.body);
  const channels = (name) => style.getPropertyValue(name).match(/\w\w/g);
  return ["--blue", "--orange"].map((name) =>
    channels(name).map((x) => parseInt(x, 16)),
  );
}

/** An element with a method `show`, which gives each number a pixel. */
export function thumbnail() {
  const canvas = h("canvas");
  const element = h("span", { class: "picture-thumb", "aria-hidden": "true" }, canvas);
  element.show = (rows, scale, followed, [above, below]) => {
    const image = new ImageData(rows[0].length, rows.length);
    let at = 0;
    rows.forEach((row, token) => {
      const strength = 255 * (token === followed ? 1 : FADED);
      for (const x of row) {
        image.data.set(x < 0 ? below : above, at);
        image.data[at + 3] = strength * (Math.abs(x) / (scale || 1)) ** GAMMA;
        at += 4;
      }
    });
    [canvas.width, canvas.height] = [image.width, image.height];
    canvas.getContext("2d").putImageData(image, 0, 0);
  };
  return element;
}

/** `x`, to the places that give three digits to a number as large as `scale`. */
function written(x, scale) {
  if (x === 0) return "0";
  const digits = [99.95, 9.995, 0.9995, 0].findIndex((least) => scale >= least);
  const size = Math.abs(x);
  const text = size < 1e4 ? size.toFixed(digits) : size.toExponential(0);
  return (x < 0 && +text ? "−" : "") + text.replace(/^0\./, ".");
}

export const token = (name) => h("bdi", { class: "picture-token" }, name);

export function link(title) {
  const { href, text } = section(title);
  // In another tab, since to leave this page is to lose the model.
  return h("a", { href, target: "_blank" }, text);
}

/** One row's numbers, each under its label, and the key to their colours. */
function vector(title, row, label = (i) => i) {
  const scale = largest([row]);
  const cell = (x, i) =>
    h(
      "li",
      { class: x < 0 && "below", style: `--share:${Math.abs(x) / (scale || 1)}` },
      h("small", {}, label(i)),
      " ",
      written(x, scale),
    );
  const signed = row.some((x) => x < 0);
  const ramp = h("span", { class: signed && "signed" });
  const key = [written(signed ? -scale : 0, scale), ramp, written(scale, scale)];
  const list = { class: "picture-cells", tabindex: 0, "aria-label": "The numbers" };
  return [
    h(
      "p",
      { class: "picture-heading" },
      h("span", {}, title),
      scale > 0 && h("span", { class: "picture-key" }, key),
    ),
    h("ol", list, Array.from(row, cell)),
  ];
}

function numbers({ name, kind }, { parts, tokens, columns, config }, followed) {
  const [row, which] = [parts[name][followed], token(tokens[followed])];
  if (kind === "logits") {
    const chances = parts.chances[followed];
    const label = (i) => [token(columns[i]), ` ${w.percent(chances[i])}%`];
    const some =
      columns.length < config.vocab_size &&
      `, for the ${columns.length} of ${config.vocab_size.toLocaleString("en")} ` +
        "tokens that are likeliest anywhere in this text";
    return vector(["The chances and logits after ", which, some], row, label);
  }
  if (kind !== "head") return vector([`Its ${row.length} numbers for `, which], row);
  const result = vector(["Its result for ", which], row);
  const pattern = parts[`${name}.pattern`].map((shares) => [...shares]);
  if (tokens.length > SQUARE || tokens.some((text) => text.length > 3)) {
    const weights = pattern[followed].slice(0, followed + 1);
    const title = ["Where ", token(tokens[followed]), " looks"];
    return [vector(title, weights, (i) => token(tokens[i])), result];
  }
  const square = w.squares({ tokens, shares: [[pattern]] });
  square.querySelector("caption").textContent = "Where each token looks";
  square.querySelectorAll("tbody tr")[followed].classList.add("followed");
  return [square, result];
}

/** An element with a method `show`, for a `part` that has been opened. */
export function detail(part, config) {
  const [words, ...titles] = WORDS[part.kind](config, part.head);
  const body = h("div");
  const element = h(
    "div",
    { class: "picture-detail", role: "group", "aria-label": part.title },
    h("p", {}, h("b", {}, `${part.title}. `), words),
    h("p", { class: "picture-links" }, titles.map(link)),
    body,
  );
  element.show = (found, followed) => {
    const boxes = () => [...body.querySelectorAll("[tabindex]")];
    const was = boxes().map((box) => [
      box.scrollLeft,
      box.scrollTop,
      box.matches(":focus"),
    ]);
    body.replaceChildren(...numbers(part, found, followed).flat());
    was.forEach(([left, top, focused], i) => {
      boxes()[i]?.scrollTo(left, top);
      if (focused) boxes()[i]?.focus({ preventScroll: true });
    });
  };
  return element;
}
