// The controls that move the picture through a run's snapshots.
import { count, h } from "./widgets.js";
import * as w from "./widgets.js";

const FRAME = 250; // milliseconds for each snapshot, when they are played

/** A slider over the snapshots, and a button that plays them. Both call `visit`. */
export function timeline(visit) {
  let [steps, playing] = [[0], null];
  const words = (index) => count(steps[index]);
  const [field, slider] = w.slider("Training step", [0, 0, 1], 0, words);
  const here = () => visit(steps[slider.valueAsNumber]);

  function stop() {
    playing = null;
    button.textContent = "Play";
  }
  async function play() {
    const turn = (playing = {});
    button.textContent = "Pause";
    let index = (slider.valueAsNumber + 1) % steps.length;
    for (; playing === turn && index < steps.length; index++) {
      slider.set(index);
      await Promise.all([here(), new Promise((done) => setTimeout(done, FRAME))]);
    }
    if (playing === turn) stop();
  }
  const button = w.button("Play", () => (playing ? stop() : play()));
  slider.oninput = () => {
    stop();
    here();
  };

  const element = h("div", { class: "picture-timeline" }, button, field);
  function show(found, step) {
    steps = found.steps;
    slider.max = steps.length - 1;
    slider.set(steps.indexOf(step ?? found.step));
    element.hidden = steps.length < 2; // as for an opened model
  }
  return { element, show, stop };
}
