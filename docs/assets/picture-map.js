// The token embeddings on a plane, and the paths by which they came there.
import { svg } from "./widgets.js";

const [SIZE, MARGIN] = [300, 20];
const GAP = 4; // between a dot and its label
const CROWD = 40; // tokens, beyond which the labels are smaller
const VOWEL = /^[aeiou]$/i;

/** About how wide `name` is, where the letters of East Asia and emoji are square. */
const ems = (name) => [...name].reduce((sum, c) => sum + (c < "\u2e80" ? 0.6 : 1), 0);

/** A function from a step's row and a token's index to a point. It fits every step. */
function placing(paths) {
  const along = (axis) =>
    paths.flatMap((row) => [...row].filter((x, i) => i % 2 === axis && isFinite(x)));
  const ends = [0, 1].map(along).map((xs) => [Math.min(...xs), Math.max(...xs)]);
  const span = Math.max(...ends.map(([low, high]) => high - low)) || 1;
  const place = (x, [low, high]) =>
    SIZE / 2 + ((SIZE - 2 * MARGIN) * (x - (low + high) / 2)) / span || 0;
  return (row, i) => ends.map((end, axis) => place(row[2 * i + axis], end));
}

/** For each of the `points`, where its label has room beside it, or else undefined. */
function besides(points, widths, height, first) {
  const taken = points.map(([x, y]) => [x, y, 2, 2]); // centres and sizes
  const apart = (a, b) =>
    [0, 1].some((k) => 2 * Math.abs(a[k] - b[k]) >= a[k + 2] + b[k + 2]);
  const found = [];
  for (const i of new Set([first, ...points.keys()])) {
    const [[x, y], width] = [points[i], widths[i]];
    const [across, up] = [width / 2 + GAP, height / 2 + GAP];
    const room = ([dx, dy]) => [x + dx, y + dy, width, height];
    const inside = ([dx]) => Math.abs(x + dx - SIZE / 2) <= (SIZE - width) / 2;
    const ways = [
      [across, 0],
      [-across, 0],
      [0, -up],
      [0, up],
    ];
    ways.push(
      ...[across, -across].flatMap((dx) => [
        [dx, GAP - up],
        [dx, up - GAP],
      ]),
    );
    found[i] = ways.find(
      (way) => inside(way) && taken.every((box) => apart(box, room(way))),
    );
    if (i === first) found[i] ??= ways.find(inside);
    if (found[i]) taken.push(room(found[i]));
  }
  return found;
}

const shift = (element, [x, y]) =>
  (element.style.transform = `translate(${x}px, ${y}px)`);

/** An element with a method `show`. A token keeps its mark, and so can glide. */
export function embeddingMap() {
  const [trails, marks] = [svg("g"), svg("g")];
  const frame = { class: "picture-map", viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img" };
  const element = svg("svg", frame, trails, marks);
  const kind = (name) => ({ class: VOWEL.test(name) && "vowel" });
  const mark = (name) =>
    svg(
      "g",
      kind(name),
      svg("circle", { r: 2 }),
      svg("text", {}, name),
      svg("title", {}, name),
    );
  let [drawn, size, widths] = []; // the tokens that have marks, and their labels' sizes

  element.show = ({ ids, tokens, paths }, index, followed) => {
    if (drawn !== (drawn = JSON.stringify(tokens))) {
      marks.replaceChildren(...tokens.map(mark));
      size = tokens.length > CROWD ? 11 : 13;
      element.style.fontSize = `${size}px`;
      widths = tokens.map((name) => size * ems(name));
    }
    const point = placing(paths);
    const trail = (name, i) => {
      const points = paths.slice(0, index + 1).map((row) => point(row, i));
      return svg("polyline", { ...kind(name), points });
    };
    trails.replaceChildren(...tokens.map(trail));
    const points = tokens.map((_, i) => point(paths[index], i));
    const places = besides(points, widths, 0.85 * size, ids.indexOf(followed));
    [...marks.children].forEach((mark, i) => {
      shift(mark, points[i]);
      shift(mark.children[1], places[i] ?? [0, 0]);
      mark.children[1].style.opacity = places[i] ? 1 : 0;
      mark.classList.toggle("followed", ids[i] === followed);
    });
    const across = [...tokens.keys()].sort((a, b) => points[a][0] - points[b][0]);
    const order = across.map((i) => tokens[i]).join(" ");
    element.setAttribute(
      "aria-label",
      `The token embeddings, from left to right: ${order}`,
    );
  };
  return element;
}
