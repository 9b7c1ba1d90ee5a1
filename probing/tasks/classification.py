"""What every task with classes reports besides accuracy: geometry and description length."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from probing.core.result import Outcome
from probing.metrics import gdv, projection
from probing.probes.fitted import Classifier
from probing.probes.online_code import online_code
from probing.tasks.base import plain_score


class Geometry:
    """The samples for GDV and the projections: drawn once, and the same in every layer."""

    def __init__(self, items: NDArray[np.int64], labels: NDArray[np.str_], seed: int) -> None:
        """`labels` has one entry for each of `items`, which are rows of a layer."""
        defined, kept, self.warnings = gdv.usable(labels, seed)
        self._items, self._defined, self._kept = items, items[defined], items[kept]
        random = np.random.default_rng(seed)
        self._labellings = [labels[kept], random.permutation(labels[kept])]
        self.projected = items[gdv.sample_by_class(labels, projection.POINTS, seed)]
        self._even = np.sort(random.permutation(items)[: gdv.MOST_POINTS])

    def add(self, outcome: Outcome, x: Tensor, view: str) -> None:
        values = [float("nan")] * 2
        if len(self._kept):
            z = gdv.z_scores(x, self._defined, self._kept, torch.float32)
            values = gdv.gdv_of_z_scores(z, self._labellings)
        outcome.scores += [
            plain_score("gdv", value, condition=condition, view=view)
            for value, condition in zip(values, ("task", "control"), strict=True)
        ]
        z = gdv.z_scores(x, self._even, self.projected, torch.float32)
        outcome.points[view] = projection.components(z).astype(np.float16)

    def effective_rank(self, x: Tensor) -> float:
        return projection.effective_rank(x[self._even].float())


def add_description_length(
    outcome: Outcome,
    fit: Callable[[Tensor], Classifier],
    x: Tensor,
    labels: Tensor,
    train: Tensor,
    seed: int,
    **row: str,
) -> None:
    """`row` names the view, the probe and the condition."""
    compression, blocks = online_code(fit, x, labels, train, seed)
    outcome.scores.append(plain_score("compression", compression, **row))
    curve = pd.DataFrame([{**row, **asdict(block)} for block in blocks])
    outcome.tables["learning_curve"] = pd.concat([outcome.tables.get("learning_curve"), curve])
