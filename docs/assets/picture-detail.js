// A part that has been opened: what it does, and its numbers written out.
import { headWork } from "./picture-head.js";
import { largest, tint, token, written } from "./picture-numbers.js";
import { link, WORDS } from "./picture-words.js";
import { h } from "./widgets.js";
import * as w from "./widgets.js";

/** One row's numbers, each under its label, and the key to their colours. */
function vector(title, row, label = (i) => i) {
  const scale = largest([row]);
  const cell = (x, i) =>
    h("li", tint(x, scale), h("small", {}, label(i)), " ", written(x, scale));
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
      `, for the ${columns.length} of ${w.count(config.vocab_size)} ` +
        "tokens that are likeliest anywhere in this text";
    return vector(["The chances and logits after ", which, some], row, label);
  }
  return vector([`Its ${row.length} numbers for `, which], row);
}

/** An element with a method `show`, for a `part` that has been opened. */
export function detail(part, config) {
  const [words, ...titles] = WORDS[part.kind](config, part.head);
  const [body, fill] = [h("div"), part.kind === "head" ? headWork : numbers];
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
    body.replaceChildren(...fill(part, found, followed));
    was.forEach(([left, top, focused], i) => {
      boxes()[i]?.scrollTo(left, top);
      if (focused) boxes()[i]?.focus({ preventScroll: true });
    });
  };
  return element;
}
