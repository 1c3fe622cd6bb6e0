"""CodeMirror from npm: one file for the browser, and the licences of what is in it."""

import json
import re
from pathlib import Path

from scripts.web.npm import MODULES, node

ENTRY = Path(__file__).with_suffix(".js")
BUNDLE = """
const { outputFiles, metafile } = require("esbuild").buildSync({
  entryPoints: JSON.parse(require("fs").readFileSync(0, "utf8")),
  bundle: true, minify: true, format: "esm", write: false, metafile: true,
  banner: { js: "// CodeMirror. Its licences are in LICENSE.txt, beside this file." },
});
const [{ inputs }] = Object.values(metafile.outputs);
console.log(JSON.stringify([outputFiles[0].text, Object.keys(inputs)]));
"""
PACKAGE = re.compile(r".*node_modules/((?:@[^/]+/)?[^/]+)")


def generated_files() -> dict[str, str]:
    """The text of what a browser needs, by its path in the site."""
    code, sources = json.loads(node(BUNDLE, [str(ENTRY)]))
    names = sorted({found[1] for found in map(PACKAGE.match, sources) if found})
    licences = [
        f"{name}\n\n{(MODULES / name / 'LICENSE').read_text('utf-8')}" for name in names
    ]
    return {
        "assets/codemirror/codemirror.js": code,
        "assets/codemirror/LICENSE.txt": "\n\n".join(licences),
    }
