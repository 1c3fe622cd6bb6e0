// CodeMirror, set up for Python. codemirror.py bundles this for docs/assets/editor.js.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { indentLess, indentMore, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { HighlightStyle, bracketMatching, indentOnInput } from "@codemirror/language";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Annotation, EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const INDENT = "    ";
const FROM_OUTSIDE = Annotation.define();

// The colours of the book's own blocks, which book.css sets for light and for dark.
const KINDS = {
  keyword: [tags.keyword, tags.bool, tags.null],
  function: [
    tags.function(tags.definition(tags.variableName)),
    tags.definition(tags.className),
  ],
  string: tags.string,
  number: tags.number,
  special: [tags.escape, tags.meta],
  comment: tags.comment,
  operator: [tags.operator, tags.punctuation],
};
const COLOURS = HighlightStyle.define(
  Object.entries(KINDS).map(([kind, tag]) => ({
    tag,
    color: `var(--md-code-hl-${kind}-color)`,
  })),
);

/** Let Tab move the focus, until another key is pressed or the text is clicked. */
function freeTab(view) {
  view.setTabFocusMode(Infinity);
}

function holdTab(view) {
  view.setTabFocusMode(false);
}

export class PythonView extends EditorView {
  constructor({ text, label, description, onchange, onrun }) {
    const run = () => (onrun(), true);
    const keys = [
      { key: "Ctrl-Enter", run },
      { key: "Cmd-Enter", run },
      { key: "Tab", run: indentMore, shift: indentLess },
      { key: "Escape", run: (view) => (freeTab(view), true) }, // by default, for 2 s
    ];
    const isEdit = (change) => change.docChanged && !change.annotation(FROM_OUTSIDE);
    super({
      doc: text,
      extensions: [
        pythonLanguage,
        syntaxHighlighting(COLOURS),
        highlightSpecialChars(),
        indentUnit.of(INDENT),
        indentOnInput(),
        bracketMatching(),
        history(),
        keymap.of([...keys, ...defaultKeymap, ...historyKeymap]),
        EditorState.readOnly.of(!onchange),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({
          "aria-label": label,
          "aria-describedby": description,
        }),
        EditorView.domEventObservers({
          blur: (_, view) => freeTab(view),
          pointerdown: (_, view) => holdTab(view),
        }),
        EditorView.updateListener.of(({ transactions, view }) => {
          if (transactions.some(isEdit)) onchange(view.text);
        }),
      ],
    });
    freeTab(this); // or a reader who tabs down the page would indent its code
  }

  get text() {
    return this.state.doc.toString();
  }

  set text(text) {
    if (text === this.text) return;
    this.dispatch({
      changes: { from: 0, to: this.state.doc.length, insert: text },
      annotations: [FROM_OUTSIDE.of(true), isolateHistory.of("full")],
    });
  }

  enter(position = this.state.selection.main.head) {
    this.focus();
    this.dispatch({ selection: { anchor: Math.min(position, this.state.doc.length) } });
    holdTab(this);
  }
}
