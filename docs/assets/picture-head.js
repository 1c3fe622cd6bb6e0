// A head's work for one token, in the steps of chapter 6's table.
import { largest, tint, token, written } from "./picture-numbers.js";
import { h } from "./widgets.js";
import * as w from "./widgets.js";

const SQUARE = 9; // tokens, up to which all of a head's weights fit on a phone

const row = (label, ...cells) => h("tr", {}, h("th", { scope: "row" }, label), cells);
const column = (name) => h("th", { scope: "col" }, name);
const entries = (name, { length }) =>
  h("th", { scope: "col", colspan: length }, `${name} (${length} wide)`);
const plain = (x, scale) => h("td", {}, written(x, scale));
const tinted = (x, scale) => h("td", tint(x, scale), written(x, scale));
const cells = (vector, scale) => Array.from(vector, (x) => tinted(x, scale));
const weight = (share) => h("td", tint(share, 1), written(share, 0));

/** A table under its `title` and `words`. A wide one scrolls sideways. */
function step(title, words, kind, ...groups) {
  const frame = { role: "group", "aria-label": title, tabindex: 0 };
  return h(
    "div",
    { class: `picture-step ${kind}` },
    h("p", {}, h("b", {}, `${title}. `), words),
    h("div", frame, h("table", { class: "picture-sums" }, groups)),
  );
}

function compare({ queries, keys, dots }, names, config) {
  const [query, which] = [queries.at(-1), names.at(-1)];
  const [scale, most] = [largest([query, ...keys]), largest([dots])];
  const line = (key, i) => row(token(names[i]), cells(key, scale), plain(dots[i], most));
  return step(
    "1. Compare",
    [
      ["Multiply the query of ", token(which), " by each key, entry by entry, and add."],
      config.arch === "llama" && " Both have been rotated by their positions.",
    ],
    "compare",
    h("thead", {}, row("query", cells(query, scale), h("td"))),
    h("tbody", {}, h("tr", {}, h("td"), entries("key", query), column("q · k"))),
    h("tbody", {}, keys.map(line)),
  );
}

function share({ queries, dots, scores, pattern }, names) {
  const root = `√${queries[0].length}`;
  const [most, scale] = [largest([dots]), largest([scores])];
  const line = (name, i) =>
    row(token(name), plain(dots[i], most), plain(scores[i], scale), weight(pattern[i]));
  const columns = ["q · k", `÷ ${root}`, "weight"].map((name) => column(name));
  return step(
    "2. Softmax",
    `Divide by ${root}. Those scores become weights that add up to 1.`,
    "share",
    h("thead", {}, h("tr", {}, h("td"), columns)),
    h("tbody", {}, names.map(line)),
  );
}

function average({ values, pattern, result }, names, isOff) {
  const scale = largest(values);
  const line = (value, i) =>
    row(token(names[i]), h("td", {}, written(pattern[i], 0), " ×"), cells(value, scale));
  const sum = h("th", { scope: "row", colspan: 2 }, "result");
  return step(
    "3. Average",
    [
      "Multiply each value by its weight, and add down the columns.",
      isOff && " This head is switched off, so zeros take the place of that sum.",
    ],
    "average",
    h("thead", {}, h("tr", {}, h("td"), column("weight"), entries("value", result))),
    h("tbody", {}, values.map(line)),
    h("tfoot", {}, h("tr", {}, sum, cells(result, scale))),
  );
}

/** Every token's weights, if there is room for them. */
function square(pattern, tokens, followed) {
  if (tokens.length > SQUARE || tokens.some((text) => text.length > 3)) return false;
  const element = w.squares({ tokens, shares: [[pattern.map((row) => [...row])]] });
  element.querySelector("caption").textContent = "All the weights";
  element.querySelectorAll("tbody tr")[followed].classList.add("followed");
  return element;
}

/** The elements that show how the head called `name` treats the token `followed`. */
export function headWork({ name }, { parts, tokens, config, off }, followed) {
  const soFar = (list) => list.slice(0, followed + 1);
  const work = { result: parts[name][followed] };
  for (const kind of ["queries", "keys", "values"]) {
    work[kind] = soFar(parts[`${name}.${kind}`]);
  }
  for (const kind of ["dots", "scores", "pattern"]) {
    work[kind] = soFar(parts[`${name}.${kind}`][followed]);
  }
  const names = soFar(tokens);
  const steps = [
    compare(work, names, config),
    share(work, names),
    average(work, names, off.includes(name)),
    square(parts[`${name}.pattern`], tokens, followed),
  ];
  return [h("div", { class: "picture-steps" }, steps)];
}
