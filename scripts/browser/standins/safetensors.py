"""`safetensors.safe_open`, which checks the layout of a file's bytes and reads them.

What the tensors mean is for `microgpt.storage.loading` to check.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

PREFIX = 8  # bytes, which give the length of the header
KINDS = {"F": "f", "I": "i", "U": "u"}  # in NumPy's letters
BITS = {f"{kind}{bits}": bits for kind in KINDS for bits in (16, 32, 64)}
BITS |= {"BF16": 16, "BOOL": 8, "I8": 8, "U8": 8, "F8_E4M3": 8, "F8_E5M2": 8}


class SafetensorError(Exception):
    """The bytes are not those of a safetensors file."""


@dataclass
class Slice:
    """A tensor's entry in the header."""

    dtype: str
    shape: list[int]
    start: int
    end: int

    def __post_init__(self) -> None:
        numbers = *self.shape, self.start, self.end
        if not all(type(number) is int and number >= 0 for number in numbers):
            raise SafetensorError("a tensor has no shape, or no place")
        if 8 * (self.end - self.start) != BITS[self.dtype] * math.prod(self.shape):
            raise SafetensorError("a tensor does not fill its place")

    def get_shape(self) -> list[int]:
        return self.shape

    def get_dtype(self) -> str:
        return self.dtype


def parse_header(text: memoryview) -> tuple[dict[str, str] | None, dict[str, Slice]]:
    """The metadata and the entries in a header."""
    try:
        header = json.loads(str(text, "utf-8"))
        metadata = header.pop("__metadata__", None)
        if not all(isinstance(value, str) for value in (metadata or {}).values()):
            raise SafetensorError("its metadata is not all text")
        return metadata, {
            name: Slice(entry["dtype"], entry["shape"], *entry["data_offsets"])
            for name, entry in header.items()
        }
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise SafetensorError("its header cannot be read") from None


class safe_open:
    """The tensors in a file, as NumPy's arrays."""

    def __init__(self, path: str | Path, framework: str, backend: str = "") -> None:
        whole = memoryview(Path(path).read_bytes())
        start = PREFIX + int.from_bytes(whole[:PREFIX], "little")
        if start > len(whole):
            raise SafetensorError("it has no whole header")
        self._metadata, self._slices = parse_header(whole[PREFIX:start])
        self._data = whole[start:]
        spans = sorted((entry.start, entry.end) for entry in self._slices.values())
        starts = [start for start, _ in spans]
        ends = [end for _, end in spans]
        if [*starts, len(self._data)] != [0, *ends]:
            raise SafetensorError("its length is not that of its tensors, end to end")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._data.release()

    def metadata(self) -> dict[str, str] | None:
        return self._metadata

    def keys(self) -> list[str]:
        return sorted(self._slices)

    def get_slice(self, name: str) -> Slice:
        return self._slices[name]

    def get_tensor(self, name: str) -> Any:
        entry = self._slices[name]
        dtype = f"<{KINDS[entry.dtype[0]]}{BITS[entry.dtype] // 8}"
        numbers = np.frombuffer(self._data[entry.start : entry.end], dtype)
        return numbers.reshape(entry.shape).copy()
