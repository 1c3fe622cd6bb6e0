// The numbers that Python sends: how they are read, and how they are written.
import { h } from "./widgets.js";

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

/** `x`, to the places that give three digits to a number as large as `scale`. */
export function written(x, scale) {
  if (x === 0) return "0";
  const digits = [99.95, 9.995, 0.9995, 0].findIndex((least) => scale >= least);
  const size = Math.abs(x);
  const text = size < 1e4 ? size.toFixed(digits) : size.toExponential(0);
  return (x < 0 && +text ? "−" : "") + text.replace(/^0\./, ".");
}

export const token = (name) => h("bdi", { class: "picture-token" }, name);

/** The attributes that colour a cell by `x`, where `scale` is the strongest. */
export const tint = (x, scale) => ({
  class: x < 0 ? "picture-tint below" : "picture-tint",
  style: `--share:${Math.abs(x) / (scale || 1)}`,
});
