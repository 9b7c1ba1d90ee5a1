"""The structural probe: the number of edges between each two words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from probing.metrics import trees
from probing.metrics.trees import Array
from probing.tasks.trees import Part, Tally, TreeTask

if TYPE_CHECKING:
    import pandas as pd


class Distance(TreeTask):
    name = "distance"
    title = "Tree distance"
    order = 3
    metric = "uuas"
    baseline = "chain"

    def target(self, heads: Sequence[int]) -> Array:
        return trees.tree_distances(heads)

    def predict(self, points: Array) -> Array:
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
        import pandas as pd

        found = trees.spanning_trees(predicted, part.scored)
        edges = pd.DataFrame(np.concatenate(found).astype(np.int16), columns=["left", "right"])
        edges.insert(0, "sentence", np.repeat(part.numbers, [len(tree) for tree in found]))
        above = np.concatenate([m[np.triu_indices(len(m), 1)] for m in predicted])
        distances = pd.DataFrame({"distance": above.clip(0, 60_000).astype(np.float16)})
        return {"edges": edges, "distances": distances}


TASK = Distance
