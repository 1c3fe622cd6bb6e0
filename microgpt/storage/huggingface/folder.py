# Generated from docs/appendix/huggingface.md
# Edit the book, then run scripts/tangle.py. Digest: 7945a890dbe6-46575747a69d
"""Reading a model from a folder in the layout of the `transformers` library."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from microgpt.config import Config
from microgpt.models.limits import MAX_OPENED_PARAMETERS, check_model
from microgpt.models.quantize import held
from microgpt.storage.checkpoint import Checkpoint
from microgpt.storage.huggingface.layouts import LAYOUTS, Layout
from microgpt.storage.huggingface.tensors import HEAD, from_theirs
from microgpt.storage.huggingface.vocabulary import JSON_FILES, TEMPLATE_FILE
from microgpt.storage.huggingface.vocabulary import Json, their_tokenizer
from microgpt.text.modes import MODES
from microgpt.tokenizer import Tokenizer
from microgpt.weights import Weights

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
PLAIN_ROPE = ("rope_type", "default"), ("type", "default"), ("partial_rotary_factor", 1)


def with_plain_rope(options: Json) -> Json:
    """`options`, with RoPE's where release 4 of the library puts them."""
    rope = dict(options.get("rope_scaling") or options.get("rope_parameters") or {})
    if "rope_theta" in rope:
        options = options | {"rope_theta": rope.pop("rope_theta")}
    scaling = dict(item for item in rope.items() if item not in PLAIN_ROPE)
    return options | {"rope_scaling": scaling or None}


def read_fields(options: Json, layout: Layout) -> Json:
    """The fields of a `Config`, from the `options` that hold them."""
    fields = {}
    for name, (ours, default) in layout.fields.items():
        value = default if options.get(name) is None else options[name]
        kind = type(default)
        if type(value) is not kind and (type(value), kind) != (int, float):
            raise ValueError(f"its {name}, {value!r}, is not of type {kind.__name__}")
        fields[ours] = value
    return fields


def read_config(folder: Path) -> tuple[Config, str]:
    """The config and the mode of the model in `folder`."""
    options = with_plain_rope(read_json(folder, "config.json"))
    if (arch := options.get("model_type")) not in LAYOUTS:
        known = " and ".join(map(repr, LAYOUTS))
        raise ValueError(f"its architecture is {arch!r}, and we read only {known}")
    if (mode := options.get("microgpt_mode", "documents")) not in MODES:
        raise ValueError(f"no mode is called {mode!r}")
    layout = LAYOUTS[arch]
    config = Config(arch=arch, **read_fields(options, layout))
    computed = layout.computed(config)
    if mode == "text":
        computed.pop("tie_word_embeddings", None)  # see `input_embeddings`
    for name, values in computed.items():
        value = options.get(name, layout.defaults.get(name, values[0]))
        if value not in values:
            raise ValueError(f"its {name} is {value!r}, and ours is {values[0]!r}")
    check_model(config, MAX_OPENED_PARAMETERS)
    return config, mode


def read_json(folder: Path, name: str) -> Any:
    """What the file called `name` holds."""
    if not (folder / name).is_file():
        raise ValueError(f"it has no {name}")
    try:
        return json.loads((folder / name).read_bytes())
    except ValueError as error:
        raise ValueError(f"its {name} is damaged ({error})") from None


def read_tokenizer(folder: Path, config: Config, mode: str) -> Tokenizer:
    """The tokenizer of the model in `folder`."""
    files: dict[str, Any] = {
        name: read_json(folder, name) if (folder / name).exists() else {}
        for name in JSON_FILES
    }
    if not files["tokenizer.json"]:
        files["vocab.json"] = read_json(folder, "vocab.json")
        files["merges.txt"] = (folder / "merges.txt").read_text("utf-8")
    if (folder / TEMPLATE_FILE).exists():
        files[TEMPLATE_FILE] = (folder / TEMPLATE_FILE).read_text("utf-8")
    return their_tokenizer(files, config.vocab_size, mode)


def read_tensor(file: Any, key: str) -> Any:
    """The tensor `key` of the open `file`, in float32 or bfloat16."""
    dtype = file.get_slice(key).get_dtype()
    if dtype not in ("BF16", "F16", "F32", "F64"):
        raise ValueError(f"{key} holds {dtype}, and only plain floats are supported")
    if dtype == "BF16":
        from ml_dtypes import bfloat16  # NumPy needs it from here

        tensor = file.get_tensor(key)
        largest = tensor.view(np.int16).max(), tensor.view(np.uint16).max()
        extremes = np.array(largest).astype(np.uint16).view(bfloat16)
    else:
        tensor = file.get_tensor(key).astype(np.float32, copy=False)
        extremes = np.array([tensor.min(), tensor.max()])
    if not np.isfinite(extremes).all():
        raise ValueError(f"{key} holds numbers that are not finite")
    return tensor


def weight_files(folder: Path) -> list[str]:
    """The names of the files that the weights should be in."""
    if (folder / WEIGHTS).exists() or not (folder / INDEX).exists():
        return [WEIGHTS]
    shards = sorted(set(read_json(folder, INDEX)["weight_map"].values()))
    for name in shards:
        if Path(name).name != name or not name.endswith(".safetensors"):
            raise ValueError(f"its {INDEX} names {name!r}, which is not a shard")
    return shards


@contextmanager
def stored_tensors(folder: Path, prefix: str) -> Iterator[Json]:
    """The open file and the key of each tensor, by its name less `prefix`."""
    stored = {}
    with ExitStack() as files:
        for name in weight_files(folder):
            if not (folder / name).is_file():
                raise ValueError(
                    f"it has no {name}, and pickles such as pytorch_model.bin "
                    "are never read"
                )
            opened = safe_open(folder / name, "numpy", backend="pread")
            file = files.enter_context(opened)
            for key in file.keys():  # noqa: SIM118
                stored[key.removeprefix(prefix)] = file, key
        yield stored


def read_weights(
    folder: Path, config: Config, tokenizer: Tokenizer, mode: str, bits: int | None
) -> Weights:
    """The weights of the model in `folder`."""
    layout = LAYOUTS[config.arch]
    names = layout.names(config)
    one_more = layout.names(replace(config, n_layer=config.n_layer + 1))
    with stored_tensors(folder, layout.prefix) as stored:

        def read(name: str) -> Any:
            if name not in stored:
                raise ValueError(f"it has no tensor called {name}")
            return read_tensor(*stored[name])

        if stored.keys() & (one_more.keys() - names):
            raise ValueError("it has more layers than its config.json says")
        if HEAD in stored and HEAD not in names:
            if layout.embeddings in stored:
                expected = input_embeddings(read(HEAD), tokenizer, mode)
                if not np.array_equal(read(layout.embeddings), expected):
                    raise ValueError("its head is not tied to wte, as it should be")
            stored[layout.embeddings] = stored[HEAD]
        return from_theirs(config, read, layout.names, partial(held, bits=bits))


@contextmanager
def opening_of(name: str) -> Iterator[None]:
    """Turn any fault in a model's files into one error that names the model."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot open {name}: {error}") from None
    except (AttributeError, LookupError, TypeError, SafetensorError) as error:
        raise ValueError(f"cannot open {name}: a file is damaged ({error})") from None


@dataclass
class Imported(Checkpoint):
    """A model that was read from a folder."""

    folder: Path = field(kw_only=True)


def load_folder(folder: Path, name: str, bits: int | None = None) -> Checkpoint:
    """The model in `folder`, quantized if `bits` are given. Errors call it `name`."""
    with opening_of(name):
        config, mode = read_config(folder)
        tokenizer = read_tokenizer(folder, config, mode)
        weights = read_weights(folder, config, tokenizer, mode, bits)
    return Imported(config, tokenizer, mode, weights, folder=folder.resolve())


def input_embeddings(wte: Any, tokenizer: Tokenizer, mode: str) -> Any:
    """`wte` as a folder holds it. In running text, a boundary reads as a line break."""
    if mode == "text":
        wte = np.array(wte)
        wte[tokenizer.boundary] = wte[tokenizer.encode("\n")[0]]
    return wte
