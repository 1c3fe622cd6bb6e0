// An editor for Python. It is CodeMirror, which is downloaded when one is first opened.
//
//   const editor = new Editor({ text, label, onchange, onrun });
//   parent.append(editor.element);  // which shows the text plainly until…
//   await editor.open();            // …this, or editor.focus()
//
// It keeps nothing: a Draft of storage.js does that. Its styles are in live.css.

const KEYS = "Ctrl+Enter runs. Tab indents. Escape, then Tab, leaves the editor.";
const FAILED = "The editor could not be downloaded. Reload the page to try again.";
let editors = 0;

export class Editor {
  element = document.createElement("div");
  #plain = document.createElement("pre");
  #keys = document.createElement("div");
  #view = null;
  #options;

  /** `onchange` is given the text after each edit. Without it, the text is read-only. */
  constructor({ text, label, onchange, onrun }) {
    this.element.className = "live-editor";
    this.#plain.textContent = text;
    Object.assign(this.#keys, { className: "live-keys", id: `keys:${++editors}` });
    this.element.append(this.#plain, this.#keys);
    this.#options = { label, onchange, onrun, description: this.#keys.id };
  }

  get text() {
    return this.#view ? this.#view.text : this.#plain.textContent;
  }

  /** The reader can undo this. It does not call `onchange`. */
  set text(text) {
    if (this.#view) this.#view.text = text;
    else this.#plain.textContent = text;
  }

  /** Make it ready to type in. If the download fails, it says so itself. */
  async open() {
    const bundle = await import("./codemirror/codemirror.js").catch(() => null);
    if (!bundle) {
      Object.assign(this.#keys, { role: "alert", textContent: FAILED });
    } else if (!this.#view) {
      this.#view = new bundle.PythonView({ text: this.text, ...this.#options });
      this.#plain.replaceWith(this.#view.dom);
      if (this.#options.onchange) this.#keys.textContent = KEYS;
    }
  }

  /** Open it, and put the cursor in it: after `position` characters, if that is given. */
  async focus(position) {
    await this.open();
    this.#view?.enter(position);
  }
}
