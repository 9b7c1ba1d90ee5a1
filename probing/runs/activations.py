"""Extracted vectors: one file a layer, written as they come and read by memory map."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probing.core import files
from probing.core.errors import ProbingError
from probing.runs import cache

FORMAT = 1
_CHECKPOINT_SECONDS = 10


@dataclass(frozen=True)
class Activations:
    layers: list[NDArray[Any]]
    """(vectors, width) each: float16, or float32 where the values do not fit."""
    facts: dict[str, Any]
    """What the extraction learnt of the model."""


def _file(folder: Path, layer: int, dtype: str) -> Path:
    return folder / f"{layer}.{dtype}"


def _state(folder: Path) -> dict[str, Any] | None:
    """A folder's record, if each of its files has the size that the record promises."""
    try:
        state: dict[str, Any] = json.loads((folder / "state.json").read_text(encoding="utf-8"))
        rows, width = state["shape"]
        for layer, dtype in enumerate(state["dtypes"]):
            expected = rows * width * np.dtype(dtype).itemsize
            if _file(folder, layer, dtype).stat().st_size != expected:
                return None
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return state


def read(key: str) -> Activations | None:
    """The finished activations, or None if they are absent or damaged."""
    folder = cache.entry("activations", key)
    state = _state(folder)
    if state is None:
        return None
    try:
        # Every layer is mapped now, so a later pruning of the cache takes nothing from this run.
        # Copy-on-write, because torch wants arrays that it could write to.
        layers: list[NDArray[Any]] = [
            np.memmap(_file(folder, layer, dtype), dtype, "c", shape=tuple(state["shape"]))
            for layer, dtype in enumerate(state["dtypes"])
        ]
        os.utime(folder)
    except OSError:
        return None
    return Activations(layers, state["facts"])


class Writer:
    """Takes sentences' vectors in any order. After a kill, `done` says where to go on.

    The caller holds `cache.in_use(key)`.
    """

    def __init__(self, key: str, counts: Sequence[int], layers: int, width: int) -> None:
        self._final = cache.entry("activations", key)
        self._folder = self._final.with_suffix(".partial")
        self._starts = list(accumulate(counts, initial=0))
        self._shape = (self._starts[-1], width)
        self._saved = time.monotonic()
        files.remove(self._final)
        state = _state(self._folder)
        self.done: int = state["done"] if state else 0
        self._dtypes: list[str] = state["dtypes"] if state else ["float16"] * layers
        if state is None:
            files.remove(self._folder)
            cache.make_room(layers * self._starts[-1] * width * 2)
            self._folder.mkdir(parents=True)
            for layer in range(layers):
                with _file(self._folder, layer, "float16").open("wb") as file:
                    file.truncate(self._starts[-1] * width * 2)

    def write(self, sentences: Sequence[int], vectors: NDArray[Any], peaks: NDArray[Any]) -> None:
        """`vectors` is (layers, their vectors, width); `peaks` is each layer's largest size."""
        if not np.isfinite(peaks).all():
            raise ProbingError(
                "The model gave values that are not finite. Try --precision float32, "
                "and check that its weights are sound."
            )
        for layer, block in enumerate(vectors):
            if peaks[layer] > np.finfo(np.float16).max and self._dtypes[layer] == "float16":
                self._widen(layer)
            block = np.ascontiguousarray(block, self._dtypes[layer])
            # Plain writes, not a map: on a full disk a map kills the process.
            with _file(self._folder, layer, self._dtypes[layer]).open("r+b") as file:
                row = 0
                for sentence in sentences:
                    start, stop = self._starts[sentence : sentence + 2]
                    file.seek(start * block[0].nbytes)
                    file.write(block[row : row + stop - start].data)
                    row += stop - start
        self.done += len(sentences)
        if time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            self._checkpoint({})

    def _widen(self, layer: int) -> None:
        narrow = _file(self._folder, layer, "float16")
        with ExitStack() as stack:
            source = stack.enter_context(narrow.open("rb"))
            target = stack.enter_context(_file(self._folder, layer, "float32").open("wb"))
            while block := source.read(1 << 24):
                target.write(np.frombuffer(block, np.float16).astype(np.float32).data)
        self._dtypes[layer] = "float32"
        self._checkpoint({})
        narrow.unlink()

    def _checkpoint(self, facts: dict[str, Any]) -> None:
        for layer, dtype in enumerate(self._dtypes):
            with _file(self._folder, layer, dtype).open("r+b") as file:
                os.fsync(file.fileno())
        state = {"shape": self._shape, "dtypes": self._dtypes, "done": self.done, "facts": facts}
        files.write_json(self._folder / "state.json", state)
        self._saved = time.monotonic()

    def finish(self, facts: dict[str, Any]) -> None:
        self._checkpoint(facts)
        os.replace(self._folder, self._final)
