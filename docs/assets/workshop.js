// The workshop's page: progress at a glance, and an address for each blank.
import { h, mount } from "./widgets.js";
import { Bench } from "./workshop-bench.js";
import { folderBar } from "./workshop-folder.js";
import { newPython } from "./workshop-job.js";
import { Training } from "./workshop-training.js";
import { STATES, Work } from "./workshop-work.js";

const NOT_KEPT =
  "This browser cannot keep your work: its storage is full or blocked. " +
  "Download the folder before you leave.";

/** A square for each blank, by chapter. Its method `draw` is given the current one. */
function overview(work) {
  const tally = h("p", { class: "workshop-tally" });
  const squares = work.blanks.map(({ address }) => h("a", { href: `#${address}` }));
  const titles = new Map(work.blanks.map(({ chapter, title }) => [chapter, title]));
  const chapters = [...titles].map(([number, title]) => {
    const own = squares.filter((_, n) => work.blanks[n].chapter === number);
    return h("li", {}, h("span", {}, h("b", {}, number), ` ${title}`), h("div", {}, own));
  });
  const attributes = { class: "workshop-overview", "aria-label": "Your progress" };
  const element = h("nav", attributes, tally, h("ol", {}, chapters));
  element.draw = (current) => {
    work.blanks.forEach((blank, n) => {
      squares[n].dataset.state = blank.state;
      squares[n].title = squares[n].ariaLabel = `${blank.name}: ${STATES[blank.state]}`;
      squares[n].ariaCurrent = blank === current ? "step" : null;
    });
    const [done, taken] = [work.count("passed", "taken"), work.count("taken")];
    const aside = taken ? `, with ${taken} taken from the book` : "";
    tally.replaceChildren(h("b", {}, `${done} of ${squares.length}`), ` done${aside}`);
  };
  return element;
}

mount("workshop", (first) => {
  const work = new Work(first.blanks);
  const python = newPython();
  const progress = overview(work);
  const bench = new Bench(work, python, first);
  const training = new Training(work, first.names);
  const warning = h("p", { class: "workshop-warning", role: "alert" });

  function draw() {
    progress.draw(bench.blank);
    bench.draw();
    training.draw();
    const words = work.kept ? "" : NOT_KEPT;
    if (warning.textContent !== words) warning.textContent = words;
  }

  /** Turn to the part that the address names. With none, that is where we began. */
  function follow() {
    const address = location.hash.slice(1);
    const blank = work.blanks.find((blank) => blank.address === address);
    if (blank || !address) bench.show(blank ?? start);
    draw();
    const part = address === training.element.id ? training : blank && bench;
    if (!part) return;
    part.title.focus({ preventScroll: true });
    part.element.scrollIntoView({ block: "nearest" });
    part.title.scrollIntoView({ block: "nearest" }); // if the whole does not fit
  }

  const start = work.next() ?? work.blanks.at(-1);
  bench.show(start);
  draw();
  queueMicrotask(follow); // once the parts are in the page
  work.addEventListener("change", draw);
  window.addEventListener("hashchange", follow);
  window.addEventListener("beforeunload", (event) => {
    if (!work.kept) event.preventDefault();
  });
  const folder = folderBar(work, python, first);
  return [progress, warning, bench.element, training.element, folder];
});
