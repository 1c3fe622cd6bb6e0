// The learner's work on each blank, as the browser keeps it. Each has keys of its own,
// so two tabs that are on different blanks never write to the same one.
import { Draft } from "./storage.js";

const SITE = new URL("..", import.meta.url).pathname;

export const STATES = {
  unwritten: "still to write",
  edited: "not checked yet",
  wrong: "not right yet",
  waiting: "held up",
  passed: "passed",
  taken: "taken from the book",
};

class Blank {
  constructor(described, onchange) {
    Object.assign(this, described);
    const key = `microgpt:${SITE}workshop:${this.id}`;
    this.draft = new Draft(key, this.opening, onchange);
    this.record = new Draft(`${key}:verdict`, "{}", onchange);
  }

  /** The latest verdict, which may be on an earlier text. */
  get verdict() {
    return JSON.parse(this.record.text);
  }

  forget() {
    this.record.text = this.record.original;
  }

  /** A verdict holds for one text, under one set of checks. */
  get isJudged() {
    const { text, checks } = this.verdict;
    return text === this.draft.text && checks === this.checks;
  }

  get state() {
    if (this.isJudged) return this.verdict.state;
    return this.draft.edited ? "edited" : "unwritten";
  }

  get works() {
    return ["passed", "taken"].includes(this.state);
  }
}

/** Fires `change` when a text or a verdict does, here or in another tab. */
export class Work extends EventTarget {
  constructor(blanks) {
    super();
    const changed = () => this.dispatchEvent(new Event("change"));
    this.blanks = blanks.map((described) => new Blank(described, changed));
  }

  get texts() {
    const edited = this.blanks.filter((blank) => blank.draft.edited);
    return Object.fromEntries(edited.map((blank) => [blank.id, blank.draft.text]));
  }

  /** Whether the browser has all of it. */
  get kept() {
    return this.blanks.every(({ draft, record }) => draft.kept && record.kept);
  }

  count(...states) {
    return this.blanks.filter((blank) => states.includes(blank.state)).length;
  }

  /** The first blank that does not work: after `blank`, or else from the start. */
  next(blank) {
    const after = this.blanks.slice(this.blanks.indexOf(blank) + 1);
    return [...after, ...this.blanks].find((other) => !other.works);
  }

  /** Have a job's Python judge some blanks. What they print goes to `onprint`. */
  check(job, blanks, onprint = () => {}) {
    const texts = this.texts;
    const ids = blanks.map((blank) => blank.id);
    return job.call("check", [texts, ids], ({ id, ...event }) => {
      const blank = blanks.find((blank) => blank.id === id);
      if (!blank) return onprint(event);
      const text = texts[id] ?? blank.opening;
      blank.record.text = JSON.stringify({ ...event, text, checks: blank.checks });
    });
  }
}
