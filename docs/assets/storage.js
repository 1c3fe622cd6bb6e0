// A reader's work, which the browser keeps and shares among tabs.
//
//   const draft = new Draft(key, original, () => show(draft.text));
//   draft.text = "…";  // keeps it, and calls the function

/** What the browser keeps under a key, or null. The reader may have turned that off. */
export function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

/** Keep a text, or forget it if it is null, and return whether the browser did so. */
export function keep(key, text) {
  try {
    if (text === null) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

/** A text that outlasts the page. Nothing is kept while it is the `original`. */
export class Draft {
  #text;

  /** Whether the browser has this text. If not, the reader should be told. */
  kept = true;

  /** `onchange` is called when the text is set, here or in another tab. */
  constructor(key, original, onchange) {
    Object.assign(this, { key, original, onchange });
    this.#text = recall(key) ?? original;
    // A page that was asleep, or behind the Back button, may have missed `storage`.
    for (const event of ["storage", "pageshow", "focus"]) {
      window.addEventListener(event, () => this.#follow());
    }
  }

  get edited() {
    return this.#text !== this.original;
  }

  get text() {
    return this.#text;
  }

  set text(text) {
    this.#text = text;
    this.kept = keep(this.key, this.edited ? text : null);
    this.onchange();
  }

  /** Take up what was written in another tab, or the next key here would erase it. */
  #follow() {
    const text = recall(this.key) ?? this.original;
    if (!this.kept || text === this.#text) return;
    this.#text = text; // and not kept again: that tab may be a key further on
    this.onchange();
  }
}
