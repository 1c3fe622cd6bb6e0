"""What a browser has in place of `regex` and `safetensors`, against the real ones."""

import json
import random
import sys
from unicodedata import category

import numpy as np
import pytest
import regex
import safetensors

from microgpt.tensorfile import tensor_file
from microgpt.text.merges import PATTERNS
from scripts.book.pages import ROOT
from scripts.browser.standins import regex as our_regex
from scripts.browser.standins import safetensors as our_safetensors

MODELS = sorted((ROOT / "tests/package/models").glob("*.safetensors"))
KNOWN = [c for c in map(chr, range(sys.maxunicode + 1)) if category(c) not in "CnCo"]


@pytest.mark.parametrize("pattern", PATTERNS.values(), ids=PATTERNS)
def test_words_are_cut_in_the_same_places(pattern):
    rng = random.Random(0)
    awkward = "".join(
        rng.choices("   \n\t\x1c\x85\xa0'stlé猫1²Ⅳ_-]^\\😀\u0301", k=20_000)
    )
    ours, theirs = our_regex.compile(pattern), regex.compile(pattern)
    for text in awkward, "".join(KNOWN):
        assert ours.findall(text) == theirs.findall(text)


def contents(library, path):
    """All that `library` finds in a file, or None if it refuses it."""
    try:
        with library.safe_open(path, "numpy", backend="pread") as file:
            names = file.keys()
            slices = [file.get_slice(name) for name in names]
            tensors = [file.get_tensor(name) for name in names]
            return (
                file.metadata(),
                names,
                [(entry.get_dtype(), entry.get_shape()) for entry in slices],
                [(tensor.dtype, tensor.shape, tensor.tobytes()) for tensor in tensors],
            )
    except library.SafetensorError:
        return None


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_model_file_reads_the_same(path):
    assert contents(our_safetensors, path) == contents(safetensors, path) is not None


def test_the_same_damaged_files_are_refused(tmp_path):
    tensors = {"a": np.eye(2, dtype="float32"), "b": np.ones((1, 3))}
    sound = b"".join(tensor_file(tensors, {"k": "v"}))
    files = [sound[:length] for length in range(len(sound))] + [sound + b"\0"]
    rng = random.Random(0)
    for _ in range(500):
        changed = bytearray(sound)
        changed[rng.randrange(len(sound))] = rng.choice(b'0123468-.,"[]{}IF \xff')
        files.append(changed)
    for header in [], 3, {"__metadata__": {"k": 1}}, {"a": None}, {}:
        text = json.dumps(header).encode()
        files.append(len(text).to_bytes(8, "little") + text)
    refused = 0
    for number, data in enumerate(files):
        (path := tmp_path / str(number)).write_bytes(data)
        wanted = contents(safetensors, path)
        assert contents(our_safetensors, path) == wanted, data
        refused += wanted is None
    assert len(sound) < refused < len(files) - 50
