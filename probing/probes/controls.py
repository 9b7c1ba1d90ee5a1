"""Control tasks: labels and trees that depend on the word types alone, and hold no grammar."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


@lru_cache(maxsize=1 << 17)
def _draw(word: str, seed: int, purpose: str) -> float:
    """A number in [0, 1) that is the same for a word in every split, model and process."""
    hashed = hashlib.blake2b(f"{purpose} {seed} {word}".encode(errors="replace"), digest_size=6)
    return int.from_bytes(hashed.digest()) / 2**48


def control_labels(
    words: Sequence[str], training_labels: NDArray[np.int64], seed: int
) -> NDArray[np.int64]:
    """One fixed random label a word type, drawn from the training labels' distribution."""
    bounds = np.bincount(training_labels).cumsum() / len(training_labels)
    draws = [_draw(word, seed, "label") for word in words]
    return np.searchsorted(bounds, draws, side="right").astype(np.int64)


def control_tree(words: Sequence[str], seed: int) -> list[int]:
    """Heads of the tree in which a span's word of highest random priority heads it."""
    priority = [_draw(word, seed, "tree") for word in words]
    heads = [-1] * len(words)
    spans = [(0, len(words), -1)]
    for start, stop, head in spans:
        if start < stop:
            top = max(range(start, stop), key=priority.__getitem__)
            heads[top] = head
            spans += [(start, top, top), (top + 1, stop, top)]
    return heads
