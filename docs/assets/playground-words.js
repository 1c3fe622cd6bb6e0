// The model on show, in words: one that was trained here, or one from a file.
import { count } from "./widgets.js";

const KINDS = { lines: "a list", text: "running text", documents: "documents" };
const TUNED = { sft: "on examples", dpo: "on preferences", grpo: "by rewards" };

const some = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** In words, what `microgpt info` says of the model in the file called `name`. */
export function description(name, info) {
  const { config, settings, steps, best_step, val_loss } = info;
  const tokens = info.tokenizer === "bpe" ? "pieces of words" : "characters";
  const parts = [
    `“${name}” holds a ${info.arch} model of ${KINDS[info.mode]},`,
    `with ${some(info.parameters, "parameter")}: ${some(config.n_layer, "layer")},`,
    `a width of ${count(config.n_embd)}, ${some(config.n_head, "head")}`,
    `and a context of ${count(config.block_size)}.`,
    `Its ${count(info.vocab_size)} tokens are ${tokens}.`,
  ];
  if (!settings) return [...parts, "It has no record of its training."].join(" ");
  const how = settings.method ? `tuned ${TUNED[settings.method]}` : "trained";
  const planned = info.finished ? "" : `, of the ${count(settings.steps)} planned`;
  parts.push(`It was ${how} for ${some(steps, "step")}${planned}.`);
  if (best_step < steps) parts.push(`Its weights are those of step ${count(best_step)}.`);
  if (val_loss) parts.push(`Its final held-out loss was ${val_loss.toFixed(3)}.`);
  return parts.join(" ");
}

const METHODS = {
  lesson: "The lesson",
  fitted: "The fitted method",
  further: "The opened model, trained further",
};

/** In words, the model on show and how far its losses can be trusted. */
export function summary(progress, origin) {
  const { mode, parameters, step, settings, held_out_tokens, kept } = progress;
  const parts = [
    `${METHODS[progress.method]} on ${origin}, read as ${KINDS[mode]},`,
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
    if (progress.unsure) parts.push("The opened model may have read them before.");
  }
  if (kept?.step === 0) {
    const start = progress.method === "further" ? "opened" : "untrained";
    parts.push(`No step scored better than the ${start} model, which is on show.`);
  } else if (kept && kept.step < step) {
    parts.push(
      `The model on show is that of step ${count(kept.step)}, which scored best.`,
    );
  }
  return parts.join(" ");
}
