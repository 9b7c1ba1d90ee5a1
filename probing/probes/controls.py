"""Control tasks, which hold no grammar, and baselines, which need no model."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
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


def commonest_by_key(
    keys: Sequence[Hashable], labels: NDArray[np.int64], train: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For every item, its key's commonest training label; for an unseen key, the majority's."""
    counts: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for item in train:
        counts[keys[item]][int(labels[item])] += 1
    overall = np.bincount(labels[train])
    best = {key: max(seen, key=lambda c: (seen[c], overall[c])) for key, seen in counts.items()}
    majority = int(overall.argmax())
    return np.array([best.get(key, majority) for key in keys], dtype=np.int64)
