// The diagram: the residual stream down the page, and the branches that add to it.
import { detail } from "./picture-detail.js";
import { largest, token } from "./picture-numbers.js";
import { inks, thumbnail } from "./picture-thumbnail.js";
import { h } from "./widgets.js";
import * as w from "./widgets.js";

const range = (n) => [...Array(n).keys()];
const box = (kind, ...children) => h("div", { class: `picture-${kind}` }, children);
const wire = (kind) => h("span", { class: `picture-wire ${kind}` });
const plus = () => h("span", { class: "picture-plus" });

/** The chances of the next token, beside what they were before any part went off. */
function chances({ next, tokens, off }, followed) {
  const shown = next[followed];
  const bar = ({ token, before, after }) => ({ token, own: before, steered: after });
  const bars = w.bars(shown.map(bar), off.length ? "level changed" : "level");
  if (off.length) {
    bars.querySelectorAll(".share").forEach((share, i) => {
      share.prepend(h("i", {}, `${w.percent(shown[i].before)} → `));
    });
  }
  const title = h("b", {}, "Chances after ", token(tokens[followed]));
  const key = off.length > 0 && h("span", {}, h("i", {}, "all on → "), "now");
  return [h("p", {}, title, key), bars];
}

/** The diagram of a model of these sizes. `onswitch` is told a name, and if it is on. */
export function diagram(config, hasPositions, onswitch) {
  const cards = [];
  const switches = new Map();
  const bars = box("chances");
  let opened = null; // a card, and its detail
  let shown; // the arguments of `show`

  function toggle(part, button) {
    const same = opened?.button === button;
    opened?.button.setAttribute("aria-expanded", false);
    opened?.view.remove();
    opened = same ? null : { button, view: detail(part, config) };
    if (same) return;
    button.setAttribute("aria-expanded", true);
    opened.view.show(...shown);
    button.closest(".picture-stage").after(opened.view);
    opened.view.scrollIntoView({ block: "nearest" });
    button.scrollIntoView({ block: "nearest" });
  }

  /** A part's thumbnail, which opens it. Its colours share the scale of `peer`. */
  function card(label, part) {
    const thumb = thumbnail();
    const button = w.button([h("span", {}, label), thumb], () => toggle(part, button), {
      class: `picture-card ${part.kind}`,
      "aria-label": part.title,
      "aria-expanded": "false",
    });
    cards.push({ ...part, thumb, button });
    return button;
  }

  function lever(name, title) {
    const flip = () => {
      const on = button.getAttribute("aria-checked") !== "true";
      button.setAttribute("aria-checked", on);
      onswitch(name, on);
    };
    const button = w.button([], flip, {
      class: "picture-switch",
      role: "switch",
      "aria-label": title,
      "aria-checked": "true",
    });
    switches.set(name, button);
    return button;
  }

  function embedding(name, title) {
    const part = { name, kind: name, title: `${title} embeddings`, switch: name };
    const label = `${title.toLowerCase()} embeddings`;
    return box(`table ${name}`, card(label, part), lever(name, part.title));
  }

  function stream(name, when) {
    const kind = name === "resid" ? "first" : "stream";
    const label = [h("span", { class: "roomy" }, "residual "), "stream"];
    return card(label, { name, kind, title: `The residual stream ${when}` });
  }

  /** The stream, a branch that reads it, and what the branch adds. */
  const sublayer = (before, branch, adds) =>
    box(
      "stage sublayer",
      [before, wire("reads"), branch, wire("gives")],
      [card("adds", adds), wire("adds"), plus()],
    );

  function layer(index) {
    const [at, of] = [`layer${index}`, config.n_layer > 1 ? ` of layer ${index}` : ""];
    const title = (name) =>
      h("p", {}, h("b", {}, name), config.n_layer > 1 && ` layer ${index}`);
    const head = (head) => {
      const name = `${at}.head${head}`;
      const part = {
        name,
        kind: "head",
        title: `Head ${head}${of}`,
        head,
        switch: name,
      };
      return box("head", card(`head ${head}`, part), lever(name, part.title));
    };
    const heads = box("heads", range(config.n_head).map(head));
    const part = (kind, title, more) => ({
      name: `${at}.${kind}`,
      kind,
      title,
      ...more,
    });
    const mlp = { switch: `${at}.mlp` };
    return [
      sublayer(
        index
          ? stream(`layer${index - 1}.resid`, `after layer ${index - 1}`)
          : stream("resid", "at the start"),
        box("branch", title("attention"), heads),
        part("attention", `What the attention${of} adds`, { peer: `${at}.mid` }),
      ),
      sublayer(
        stream(`${at}.mid`, `after the attention${of}`),
        box(
          "branch",
          title(config.arch === "llama" ? "gated MLP" : "MLP"),
          card("neurons", part("neurons", `The neurons${of}`, mlp)),
          lever(mlp.switch, `The MLP${of}`),
        ),
        part("mlp", `What the MLP${of} adds`, { peer: `${at}.resid`, ...mlp }),
      ),
    ];
  }

  const element = box(
    "diagram",
    box(
      "stage start",
      embedding("tokens", "Token"),
      hasPositions && [embedding("positions", "Position"), wire("adds"), plus()],
    ),
    range(config.n_layer).map(layer),
    box(
      "stage end",
      stream(`layer${config.n_layer - 1}.resid`, "at the end"),
      card("logits", { name: "logits", kind: "logits", title: "The logits" }),
      h("span", { class: "picture-wire softmax" }, "softmax"),
      bars,
    ),
  );

  element.show = (found, followed) => {
    shown = [found, followed];
    const [{ parts, tokens, off }, colours] = [found, inks()];
    element.style.setProperty("--rows", tokens.length);
    element.style.setProperty("--followed", followed);
    for (const { name, kind, peer, thumb, button, switch: lever } of cards) {
      const rows = parts[kind === "head" ? `${name}.pattern` : name];
      thumb.show(rows, largest([...rows, ...(parts[peer] ?? [])]), followed, colours);
      button.classList.toggle("off", off.includes(lever));
    }
    bars.replaceChildren(...chances(found, followed));
    opened?.view.show(found, followed);
  };
  element.allOn = () => {
    for (const button of switches.values()) button.setAttribute("aria-checked", true);
  };
  return element;
}
