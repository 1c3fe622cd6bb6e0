// The playground. Its model and its run live in scripts/browser/playground.py.
import { picture } from "./picture.js";
import { curve } from "./playground-curve.js";
import { form } from "./playground-form.js";
import { h } from "./widgets.js";
import * as w from "./widgets.js";

const SLICE = 0.2; // seconds of training in one call, and so the wait for Stop
const WORTH_KEEPING = 20; // seconds of training, after which leaving asks first

const count = (n) => n.toLocaleString("en");

/** A function that calls Python's playground, which starts with the site's model. */
function connection(url, oncrash) {
  const model = w.modelAt(url);
  let loaded;
  return async (fn, ...args) => {
    try {
      await (loaded ??= model().then((data) => w.ask("playground", "load", data)));
    } catch (error) {
      loaded = null;
      throw error;
    }
    return w.ask("playground", fn, ...args).catch((error) => {
      if (!w.python.ready) {
        loaded = null; // it crashed, and took its model with it
        oncrash();
      }
      throw error;
    });
  };
}

function copiesNote(samples) {
  const copies = samples.filter((sample) => sample.copy).length;
  if (!copies) return `None of the ${samples.length} is in the list already.`;
  const what = `${copies === 1 ? "is" : "are"} in the list already`;
  const advice = copies > 0.75 * samples.length ? " Raise the temperature for fewer." : "";
  return `${copies} of the ${samples.length}, underlined, ${what}.${advice}`;
}

/** The samples, and the picture of the inside. */
function views(first, ask) {
  const [slider, temperature] = w.temperatureSlider(first.temperature);
  const [prompt, samples, samplesStatus] = [w.textBox(""), h("div"), w.statusLine()];
  const inside = picture(first, ask);
  let draw = 0;

  function showSamples({ mode, samples: written }) {
    const text = { class: "playground-text", dir: "auto" };
    if (mode !== "lines") samples.replaceChildren(h("p", text, written[0].text));
    else samples.replaceChildren(w.sampleList(written), w.caption(copiesNote(written)));
  }
  const write = w.refresher(samples, samplesStatus, async () => {
    showSamples(await ask("write", prompt.value, temperature.valueAsNumber, draw));
  });
  const refresh = () => Promise.all([write(), inside.refresh()]);
  prompt.oninput = temperature.oninput = write;
  const again = w.button("Draw again", () => {
    draw += 1;
    write();
  });

  showSamples(first.written);
  const controls = (...fields) => h("div", { class: "widget-controls" }, fields);
  const results = (view) => h("div", { class: "playground-results" }, view);
  return {
    writing: [
      controls(slider, w.field("Start with", prompt), again),
      results([samplesStatus, samples]),
    ],
    looking: inside.elements,
    refresh,
    /** Forget all that came from the last model. */
    reset(example) {
      draw = 0;
      samples.replaceChildren();
      samplesStatus.say();
      inside.reset(example);
    },
  };
}

const METHODS = { lesson: "The lesson", fitted: "The fitted method" };

/** In words, the model on show and how far its losses can be trusted. */
function summary(progress, origin) {
  const { mode, parameters, step, settings, held_out_tokens, kept } = progress;
  const kind = mode === "lines" ? "a list" : "running text";
  const parts = [
    `${METHODS[origin.method]} on ${origin.text}, read as ${kind},`,
    `with ${count(parameters)} parameters.`,
    `Step ${count(step)} of ${count(settings.steps)}.`,
  ];
  if (kept && step < settings.steps) {
    parts.push("It ended early, as the held-out loss had stopped falling.");
  }
  if (!held_out_tokens) {
    parts.push("Nothing is held out, so there is no honest score:");
    parts.push("a low loss may only be memory.");
  } else {
    const rough = held_out_tokens < 500 ? ", too few to trust" : "";
    parts.push(`Scored on ${count(held_out_tokens)} held-out tokens${rough}.`);
  }
  if (kept?.step === 0) {
    parts.push("No step scored better than the untrained model, which is on show.");
  } else if (kept && kept.step < step) {
    parts.push(
      `The model on show is that of step ${count(kept.step)}, which scored best.`,
    );
  }
  return parts.join(" ");
}

/** A button for which a double click, or a key that is held down, is one press. */
function singleButton(name, onpress, attributes = {}) {
  const onclick = (event) => event.detail < 2 && onpress();
  const onkeydown = (event) =>
    event.repeat && event.key === "Enter" && event.preventDefault();
  return w.button(name, onclick, { onkeydown, ...attributes });
}

function save(base64) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes]));
  h("a", { href, download: "model.safetensors" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

w.mount("playground", (first) => {
  const ask = connection(first.model, startOver);
  const [choice, shown, plot] = [form(first, formChanged), views(first, ask), curve()];
  const [status, facts] = [w.statusLine(), w.caption()];
  const ready = { origin: { text: "the names", method: "fitted" }, open: false };
  // The run on show: its `origin`, the `state` of the form that began it, whether it
  // is `open` to more steps, and its `failure`, if any.
  let run = ready;
  let wish = null; // to train "afresh" or "onward", which `busy` trails by up to a call
  let busy = false;
  let unsaved = 0; // seconds of training

  const canGoOn = () => run.open && run.state === choice.state();

  function show(progress) {
    plot.show(progress);
    facts.textContent = summary(progress, run.origin);
  }
  function label() {
    main.textContent = wish ? "Stop" : canGoOn() ? "Go on" : "Train";
    restart.hidden = busy || !canGoOn();
  }
  function report() {
    if (run.failure) status.say(run.failure, true);
    else if (!run.open) status.say("Finished.");
    else if (canGoOn()) status.say("Stopped. Look around, or go on.");
    else status.say("Stopped. The settings have changed, so Train starts a new run.");
  }
  function formChanged() {
    label();
    if (run.open && !busy) report();
  }
  function startOver() {
    [run, unsaved] = [ready, 0];
    show(first.progress);
    shown.reset(first.word);
  }

  async function begin() {
    const next = { origin: choice.origin(), state: choice.state(), open: true };
    const choices = await choice.choices();
    status.say(w.python.ready ? "Reading the text." : w.LOADING);
    panels.classList.add("beginning"); // which only hides, as a refusal loses nothing
    const progress = await ask("begin", ...choices).finally(() =>
      panels.classList.remove("beginning"),
    );
    [run, unsaved] = [next, 0];
    if (canGoOn()) choice.suggest(progress.settings);
    shown.reset(progress.example);
    show(progress);
  }

  async function advance() {
    status.say("Training.");
    for (let due = 0; wish === "onward" && run.open; unsaved += SLICE) {
      const progress = await ask("advance", SLICE);
      run.failure = progress.failure;
      run.open = !progress.kept && !progress.failure;
      show(progress);
      if (run.open && performance.now() > due) {
        const before = performance.now();
        await shown.refresh();
        due = performance.now() + 4 * (performance.now() - before); // a fifth of the time
      }
    }
  }

  async function train(how) {
    wish = how;
    if (busy) return label();
    busy = true;
    label();
    try {
      while (wish === "afresh" || (wish && run.open)) {
        if (wish === "afresh") {
          wish = "onward";
          await begin();
        }
        await advance();
        await shown.refresh();
      }
      report();
    } catch (error) {
      status.say(error.message, true);
    }
    [wish, busy] = [null, false];
    label();
  }

  function toggle() {
    if (!wish) return train(canGoOn() ? "onward" : "afresh");
    wish = null;
    label();
  }
  const main = singleButton("Train", toggle, { class: "primary" });
  const restart = singleButton("Start again", () => {
    main.focus(); // as this button is about to go
    train("afresh");
  });
  const download = singleButton("Download the model", async () => {
    try {
      if (!w.python.ready) status.say(w.LOADING);
      save((await ask("download")).base64);
      unsaved = 0;
      if (!busy) status.say("Downloaded as model.safetensors.");
    } catch (error) {
      status.say(error.message, true);
    }
  });
  addEventListener("beforeunload", (event) => {
    if (unsaved > WORTH_KEEPING) event.preventDefault();
  });

  show(first.progress);
  label();
  status.say(
    "On show is a model that was trained when the site was built." +
      (choice.hasText ? " Your text is still there, under “Pasted text”." : ""),
  );
  const panel = (name, ...parts) =>
    h(
      "section",
      { "aria-label": name },
      h("p", { class: "playground-title" }, name),
      parts,
    );
  const panels = h(
    "div",
    { class: "playground-panels" },
    panel("Settings", choice.element),
    panel("Loss", h("div", { class: "playground-results" }, plot, facts)),
    panel("Samples", shown.writing),
    panel("Inside", shown.looking),
  );
  const bar = [main, restart, status, download];
  return [h("div", { class: "widget-buttons playground-bar" }, bar), panels];
});
