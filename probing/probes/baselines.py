"""The baseline that needs no model: remembering the commonest label of each key."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Lookup:
    labels: Mapping[str, str]
    majority: str
    """The answer for a key that training lacked."""

    @classmethod
    def fit(cls, keys: Iterable[str], labels: Iterable[str]) -> Self:
        """A tie within a key goes to the label that is commoner overall."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        overall: Counter[str] = Counter()
        for key, label in zip(keys, labels, strict=True):
            counts[key][label] += 1
            overall[label] += 1
        best = {key: max(own, key=lambda c: (own[c], overall[c])) for key, own in counts.items()}
        return cls(best, max(sorted(overall), key=overall.__getitem__))

    def predict(self, keys: Iterable[str]) -> NDArray[np.str_]:
        return np.array([self.labels.get(key, self.majority) for key in keys], dtype=str)
