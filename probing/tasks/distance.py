"""The structural probe: the number of edges between each two words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from probing.core.scores import Metric
from probing.data.corpus import Sentence
from probing.metrics import trees
from probing.metrics.trees import Array
from probing.tasks.base import SELECTIVITY, word_rows
from probing.tasks.trees import Part, Tally, TreeTask, scored_words

if TYPE_CHECKING:
    from torch import Tensor

    from probing.probes.fitted import Projection


class Distance(TreeTask):
    name = "distance"
    title = "Tree distance"
    order = 3
    metrics = (
        Metric("uuas", "UUAS", term="UUAS"),
        Metric("distance_spearman", "distance Spearman", term="Spearman"),
        SELECTIVITY,
    )
    tables = frozenset({"by_sentence", "edges", "distances"})
    baseline = "chain"

    def gold(self, heads: Sequence[int]) -> Array:
        return trees.tree_distances(heads)

    @staticmethod
    def from_points(points: Array) -> Array:
        return trees.squared_distances(points)

    def guess(self, words: int) -> Array:
        return np.asarray(abs(np.arange(words)[:, None] - np.arange(words)))

    def tallies(self, part: Part, gold: list[Array], predicted: list[Array]) -> dict[str, Tally]:
        real, found = (trees.spanning_trees(side, part.scored) for side in (gold, predicted))
        shared = [trees.among(*pair).sum() for pair in zip(real, found, strict=True)]
        by_word = trees.by_length(trees.spearman, gold, predicted)
        means = [r[~np.isnan(r)].mean() if not np.isnan(r).all() else np.nan for r in by_word]
        return {
            "uuas": Tally(np.array(shared), np.array([len(edges) for edges in real])),
            "distance_spearman": part.by_length(means),
        }

    def details(self, part: Part, predicted: list[Array]) -> dict[str, pd.DataFrame]:
        found = trees.spanning_trees(predicted, part.scored)
        edges = pd.DataFrame(np.concatenate(found).astype(np.int16), columns=["left", "right"])
        edges.insert(0, "sentence", np.repeat(part.numbers, [len(tree) for tree in found]))
        above = np.concatenate([m[np.triu_indices(len(m), 1)] for m in predicted])
        distances = pd.DataFrame({"distance": above.clip(0, 60_000).astype(np.float16)})
        return {"edges": edges, "distances": distances}

    @classmethod
    def predict(cls, probe: Projection, x: Tensor, sentences: Sequence[Sentence]) -> pd.DataFrame:
        matrices = cls.apply(probe, x, None, [len(sentence.words) for sentence in sentences])
        pairs = zip(sentences, matrices, strict=True)
        heads = [head for sentence, matrix in pairs for head in heads_of(sentence, matrix, None)]
        rows = [row for matrix in matrices for row in matrix.tolist()]
        return word_rows(sentences).assign(head=heads, distances=pd.Series(rows))


def heads_of(sentence: Sentence, distances: Array, depths: Sequence[float] | None) -> list[int]:
    """The spanning tree of the words, rooted at the shallowest, with punctuation hung on after.

    Without `depths`, the root is the word that is nearest to all the others.
    """
    kept = scored_words(sentence)
    kept = kept if len(kept) else np.arange(len(sentence.words))
    shallow = distances[:, kept].sum(1) if depths is None else np.array(depths)
    edges = trees.spanning_trees([distances], [kept])[0]
    heads = trees.oriented(edges, int(kept[shallow[kept].argmin()]), len(sentence.words))
    return [int(kept[distances[i, kept].argmin()]) if h == -2 else h for i, h in enumerate(heads)]


TASK = Distance
