"""Divisions of training data that keep each group on one side."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]


def grouped_folds(
    labels: Positions, groups: NDArray[Any], count: int, seed: int
) -> list[tuple[Positions, Positions]]:
    """Each fold's training and test positions, stratified by class. None if there are too few."""
    from sklearn.model_selection import StratifiedGroupKFold

    if len(set(groups)) < count or np.bincount(labels).max() < count:
        return []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A class may have fewer members than there are folds.
        folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        return [fold for fold in folds.split(labels, labels, groups) if len(fold[1])]


def held_out_groups(labels: Positions, groups: NDArray[Any], seed: int) -> NDArray[np.bool_]:
    """True for about a fifth of each class's groups. A class of one group keeps it."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    random = np.random.default_rng(seed)
    held = np.zeros(len(first), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels[first] == label))
        held[members[: (len(members) + 3) // 5]] = True
    return held[group]
