# Generated from docs/appendix/loading.md
# Edit the book, then run scripts/tangle.py. Digest: dc50a0bfa579-8da781ad3f0c
"""Opening a model file, with every check."""

from dataclasses import replace
from pathlib import Path

from microgpt.storage.checkpoint import Checkpoint
from microgpt.storage.loading import load_checkpoint
from microgpt.training.settings import checked_run


def opened(
    path: str | Path, resuming: bool = False, bits: int | None = None
) -> Checkpoint:
    """The model in a file, with the story of its run checked."""
    model = load_checkpoint(path, resuming, bits)
    try:
        return replace(model, run=checked_run(model.run))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
