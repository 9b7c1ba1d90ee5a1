"""The depth probe: the number of edges between each word and the root."""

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
from probing.tasks.trees import Part, Tally, TreeTask

if TYPE_CHECKING:
    from torch import Tensor

    from probing.probes.fitted import Projection


class Depth(TreeTask):
    name = "depth"
    title = "Tree depth"
    order = 4
    metrics = (
        Metric("kendall_tau", "Kendall's tau", term="Kendall's tau"),
        Metric("depth_spearman", "depth Spearman", term="Spearman"),
        Metric("root_accuracy", "root accuracy", term="Root accuracy"),
        Metric("mean_absolute_error", "mean absolute error", False, "Mean absolute error"),
        SELECTIVITY,
    )
    tables = frozenset({"by_sentence", "depths"})
    baseline = "position"

    def gold(self, heads: Sequence[int]) -> Array:
        return trees.tree_depths(heads)

    @staticmethod
    def from_points(points: Array) -> Array:
        return np.asarray((points * points).sum(-1))

    def guess(self, words: int) -> Array:
        return np.arange(words)

    def tallies(self, part: Part, gold: list[Array], predicted: list[Array]) -> dict[str, Tally]:
        pairs, once = list(zip(gold, predicted, strict=True)), np.ones(len(gold))
        roots = [
            real[words[found[words].argmin()]] == 0 if len(words) else np.nan
            for (real, found), words in zip(pairs, part.scored, strict=True)
        ]
        errors = [abs(real - found).sum() for real, found in pairs]
        return {
            "kendall_tau": Tally(
                np.array(trees.by_length(trees.kendall_tau, gold, predicted)), once
            ),
            "depth_spearman": part.by_length(trees.by_length(trees.spearman, gold, predicted)),
            "root_accuracy": Tally(np.array(roots, float), once),
            "mean_absolute_error": Tally(np.array(errors, float), part.lengths),
        }

    def details(self, part: Part, predicted: list[Array]) -> dict[str, pd.DataFrame]:
        depths = np.concatenate(predicted).clip(0, 60_000).astype(np.float16)
        return {"depths": pd.DataFrame({"depth": depths})}

    @classmethod
    def predict(cls, probe: Projection, x: Tensor, sentences: Sequence[Sentence]) -> pd.DataFrame:
        depths = cls.apply(probe, x, None, [len(sentence.words) for sentence in sentences])
        return word_rows(sentences).assign(depth=np.concatenate(depths))


TASK = Depth
