// A part's numbers as a small image, with a row for each token.
import { h } from "./widgets.js";

const FADED = 0.65; // the strength of the rows that are not being followed
const GAMMA = 0.7; // below 1, so that a small number still shows beside a large one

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
