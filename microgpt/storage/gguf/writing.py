# Generated from docs/appendix/gguf.md
# Edit the book, then run scripts/tangle.py. Digest: dd3e8857db0c-95b818c9c5f8
"""Writing a model as a GGUF file."""

import os
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import gguf
import numpy as np

from microgpt.config import Config
from microgpt.storage.atomic import rename
from microgpt.storage.checkpoint import Checkpoint
from microgpt.storage.gguf.weights import BANNING, EPSILON, interleaved, with_copy_of
from microgpt.storage.huggingface import export as exports
from microgpt.storage.huggingface.tensors import HEAD, joined
from microgpt.storage.outputs import check_output, claimed
from microgpt.text.bpe import BPE, spell
from microgpt.text.modes import MODES
from microgpt.weights import Weights

ARCHITECTURES = {name: arch for arch, name in gguf.MODEL_ARCH_NAMES.items()}


def add_tensors(writer: gguf.GGUFWriter, config: Config, weights: Weights) -> None:
    """Move `weights` into `writer`, under their names in GGUF."""
    layout = exports.layout_of(config)
    names = layout.names(config) | ({HEAD: ["lm_head"]} if "lm_head" in weights else {})
    known = gguf.get_tensor_name_map(ARCHITECTURES[config.arch], config.n_layer)
    for theirs, ours in names.items():
        tensor = joined({name: weights.pop(name) for name in ours}, ours)
        if theirs.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = interleaved(tensor, config.head_size)
        name = known.get_name(layout.whole_name(theirs), (".weight", ".bias"))
        writer.add_tensor(str(name), tensor)


def add_sizes(
    writer: gguf.GGUFWriter, config: Config, weights: Weights, epsilon: float
) -> None:
    """Describe the shape of the model."""
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.block_size)
    writer.add_embedding_length(weights["wte"].shape[1])
    writer.add_feed_forward_length(weights["layer0.mlp_fc1"].shape[0])
    writer.add_head_count(config.n_head)
    writer.add_head_count_kv(weights["layer0.attn_wk"].shape[0] // config.head_size)
    writer.add_key_length(config.head_size)
    writer.add_value_length(config.head_size)
    writer.add_layer_norm_eps(epsilon)
    writer.add_layer_norm_rms_eps(epsilon)
    writer.add_rope_dimension_count(config.head_size)
    writer.add_rope_freq_base(config.rope_theta)


def add_vocabulary(writer: gguf.GGUFWriter, bpe: BPE, size: int) -> None:
    """Describe how a text becomes tokens, of which there are `size`."""
    pieces = bpe.pieces + [b""] * (size - bpe.vocab_size)
    special = {token: name for name, token in bpe.special.items()}
    names = [spell(p) or special.get(t, f"<|token {t}|>") for t, p in enumerate(pieces)]
    kinds = gguf.TokenType
    merges = bpe.merges or [(b"\xc0", b"\xc1")]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(bpe.pre_tokenizer)  # our names for them are its own
    writer.add_token_list(names)
    if bpe.template:
        writer.add_chat_template(bpe.template)
    writer.add_token_types([kinds.NORMAL if p else kinds.CONTROL for p in pieces])
    writer.add_token_merges([f"{spell(left)} {spell(right)}" for left, right in merges])


def add_habits(writer: gguf.GGUFWriter, habits: exports.Habits) -> None:
    """Describe how a text starts and stops."""
    places = writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id
    if len(habits.stops) > len(places):
        raise ValueError(
            f"this model has {len(habits.stops)} tokens that end a text, "
            f"and GGUF has room for {len(places)}: export it as a folder"
        )
    for add, token in zip(places, habits.stops):
        add(token)
    writer.add_bos_token_id(habits.bos)
    writer.add_add_bos_token(habits.add_bos)


ONLY_MOVED = ("_wq", "_wk", "_wv", "_wo", "_gate", "_fc1", "_fc2")


def filled_writer(model: Checkpoint) -> gguf.GGUFWriter:
    """A writer that has been told everything about `model`."""
    config = model.config
    exports.layout_of(config)  # which refuses any other architecture
    bpe = exports.as_bpe(model.tokenizer)
    habits = exports.habits(bpe, model.mode)
    weights = {
        name: w if name.endswith(ONLY_MOVED) else np.asarray(w, np.float32)
        for name, w in model.weights.items()
    }
    epsilon = EPSILON
    if habits.add_bos:
        weights = with_copy_of(weights, MODES[model.mode].opening(bpe, "")[0])
        start = bpe.vocab_size
        habits = habits._replace(bos=start, banned=[*habits.banned, start])
    if habits.banned:
        weights, epsilon = BANNING[config.arch](weights, habits.banned)
    writer = gguf.GGUFWriter(None, config.arch)
    add_sizes(writer, config, weights, epsilon)
    add_vocabulary(writer, bpe, len(weights["wte"]))
    add_habits(writer, habits)
    add_tensors(writer, config, weights)
    return writer


def export_gguf(model: Checkpoint, path: Path, force: bool = False) -> None:
    """Write `model` to the file `path`, which only with `force` may exist."""
    writer = filled_writer(model)
    exports.check_replaceable(path, model)
    check_output(path, force)
    scratch = partial(tempfile.TemporaryDirectory, prefix=".microgpt-", dir=path.parent)
    with claimed(path), scratch() as folder:
        draft = Path(folder, "draft")
        with closing(writer):
            writer.write_header_to_file(draft)
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        rename(draft, path)
