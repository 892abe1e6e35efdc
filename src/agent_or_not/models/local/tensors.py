"""Read safetensors files with numpy alone; the official reader needs torch for bfloat16."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent_or_not.core.errors import InputError
from agent_or_not.models.local.checkpoint import unconvertible

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LENGTH_BYTES = 8
_MAX_HEADER_BYTES = 100_000_000


@dataclass(frozen=True)
class StoredTensor:
    path: Path
    dtype: str
    shape: tuple[int, ...]
    offset_bytes: int

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(_STORED_AS[self.dtype]).itemsize

    def read(self) -> NDArray[np.float32]:
        raw = np.fromfile(
            self.path, _STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset_bytes
        ).reshape(self.shape)
        if self.dtype == "BF16":  # the upper half of a float32
            raw = np.left_shift(raw, 16, dtype=np.uint32).view(np.float32)
        return np.asarray(raw, dtype=np.float32)


def list_tensors(path: Path) -> dict[str, StoredTensor]:
    if not path.is_file():
        raise unconvertible(f"it has no {path.name}")
    try:
        return _read_header(path)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{path.name} is damaged or cut short. Download it again.") from error


def _read_header(path: Path) -> dict[str, StoredTensor]:
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        header = json.loads(file.read(min(header_bytes, _MAX_HEADER_BYTES)))
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] not in _STORED_AS:
            raise unconvertible(f"its weights are stored as {entry['dtype']!r}")
        offset_bytes = _LENGTH_BYTES + header_bytes + entry["data_offsets"][0]
        tensor = StoredTensor(path, entry["dtype"], tuple(entry["shape"]), offset_bytes)
        if offset_bytes + tensor.size_bytes > path.stat().st_size:
            raise ValueError(f"{name} ends past the end of the file")
        tensors[name] = tensor
    return tensors
