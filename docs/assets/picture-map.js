// The token embeddings on a plane, and the paths by which they came there.
import { svg } from "./widgets.js";

const [SIZE, MARGIN] = [300, 16];
const VOWEL = /^[aeiou]$/i;

/** A function from a step's row and a token's index to a point. It fits every step. */
function placing(paths) {
  const along = (axis) =>
    paths.flatMap((row) => [...row].filter((x, i) => i % 2 === axis && isFinite(x)));
  const ends = [0, 1].map(along).map((xs) => [Math.min(...xs), Math.max(...xs)]);
  const span = Math.max(...ends.map(([low, high]) => high - low)) || 1;
  const place = (x, [low, high]) =>
    SIZE / 2 + ((SIZE - 2 * MARGIN) * (x - (low + high) / 2)) / span || 0;
  return (row, i) => ends.map((end, axis) => place(row[2 * i + axis], end).toFixed(1));
}

/** An element with a method `show`. A token keeps its label, and so can glide. */
export function embeddingMap() {
  const [trails, labels] = [svg("g", { class: "trails" }), svg("g")];
  const element = svg(
    "svg",
    { class: "picture-map", viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img" },
    trails,
    labels,
  );
  let drawn; // the tokens that have labels

  element.show = ({ ids, tokens, paths }, index, followed) => {
    if (drawn !== (drawn = JSON.stringify(tokens))) {
      const label = (name) =>
        svg("g", { class: VOWEL.test(name) && "vowel" }, svg("circle"), svg("text", {}, name));
      labels.replaceChildren(...tokens.map(label));
    }
    const point = placing(paths);
    const trail = (name, i) =>
      svg("polyline", {
        class: VOWEL.test(name) && "vowel",
        points: paths.slice(0, index + 1).map((row) => point(row, i)),
      });
    trails.replaceChildren(...tokens.map(trail));
    [...labels.children].forEach((label, i) => {
      const [x, y] = point(paths[index], i);
      label.style.transform = `translate(${x}px, ${y}px)`;
      label.firstChild.setAttribute("r", ids[i] === followed ? 11 : 0);
    });
    const across = [...tokens.keys()].sort((a, b) => paths[index][2 * a] - paths[index][2 * b]);
    const order = across.map((i) => tokens[i]).join(" ");
    element.setAttribute("aria-label", `The token embeddings, from left to right: ${order}`);
    element.classList.toggle("crowded", tokens.length > 40);
  };
  return element;
}
