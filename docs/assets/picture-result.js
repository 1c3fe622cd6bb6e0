// What the parts that are switched off were worth. It stays in sight on a long page.
import { token } from "./picture-numbers.js";
import { h } from "./widgets.js";
import * as w from "./widgets.js";

function guess(bars, when) {
  const best = bars.reduce((a, b) => (b[when] > a[when] ? b : a));
  return [token(best.token), ` ${w.percent(best[when])}%`];
}

function loss({ before, after, tokens, kind }) {
  if (!tokens) return ["Type a text, to see how its loss changes."];
  if (before === null || after === null) return ["The loss overflows."];
  const [was, is] = [before.toFixed(3), after.toFixed(3)];
  const change = `${is - was < 0 ? "−" : "+"}${Math.abs(is - was).toFixed(3)}`;
  const text = kind ? `${kind} tokens` : "tokens of your text";
  const where = `on ${w.count(tokens)} ${text}`;
  return [`Loss ${was} → ${is} (`, h("b", {}, change), `) ${where}.`];
}

/** An element with methods `show`, for the chances, and `score`, for the loss. */
export function result(onclear) {
  const [guesses, losses] = [h("p"), h("p", { role: "status" })];
  const element = h(
    "div",
    { class: "picture-result" },
    h("div", {}, guesses, losses),
    w.button("All on", onclear),
  );
  element.show = ({ off, next }, followed) => {
    element.hidden = !off.length;
    if (element.hidden) losses.replaceChildren();
    guesses.replaceChildren(
      h("b", {}, off.length === 1 ? "1 part off." : `${off.length} parts off.`),
      " Best guess ",
      ...guess(next[followed], "before"),
      " → ",
      ...guess(next[followed], "after"),
      ".",
    );
  };
  /** `answer` is a promise. Until it is kept, the last loss is marked as out of date. */
  element.score = async (answer) => {
    losses.className = "pending";
    if (!losses.textContent) losses.textContent = "Scoring.";
    losses.replaceChildren(...loss(await answer));
    losses.className = "";
  };
  return element;
}
