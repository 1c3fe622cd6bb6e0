"""The libraries that the site serves. A browser fetches each at its first import."""

from typing import NamedTuple

# These must suit the Pyodide of package.json: see "info" in its pyodide-lock.json.
PYTHON = "3.14"
PLATFORM = "pyemscripten_2026_0_wasm32"


class Wheel(NamedTuple):
    version: str
    sha256: str
    platform: str = PLATFORM


WHEELS = {
    "numpy": Wheel(
        "2.6.0", "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
    ),
    "filelock": Wheel(
        "4.7.0", "4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b"
    ),
    "jinja2": Wheel(
        "3.1.6", "85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67"
    ),
    # For Jinja. It has no wheel for Pyodide, and does without its compiled part.
    "markupsafe": Wheel(
        "3.0.4",
        "c1bc67752d5f21013cfe430df4062441714eab79f65a6a05e01505957e9c35fe",
        platform="win_amd64",
    ),
    "rich": Wheel(
        "15.0.0", "33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb"
    ),
}
