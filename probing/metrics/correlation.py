"""Whether a probe's accuracy and the GDV move together across the layers."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from probing.core.scores import Scores

_MOST_EXACT = 8


def spearman(one: Sequence[Any], other: Sequence[Any]) -> tuple[float, float]:
    """r and its two-sided p. For few layers p is exact: the usual formula would go down to 0."""
    from scipy import stats

    r, p = stats.spearmanr(one, other)
    if len(one) <= _MOST_EXACT:
        left, right = (stats.zscore(stats.rankdata(values)) for values in (one, other))
        p = (abs(np.array(list(permutations(left))) @ right) / len(one) >= abs(r) - 1e-9).mean()
    return float(r), float(p)


def across_layers(scores: Scores, view: str, probe: str) -> dict[str, Any] | None:
    """Shapiro-Wilk's p for each series, then Spearman's r and p. None if they are undefined."""
    from scipy import stats

    own = scores.where(view=view, weights="trained", condition="task")
    accuracy = own.where(probe=probe, metric="accuracy", split="test").by_layer()
    gdv = own.where(metric="gdv").by_layer()
    layers = [layer for layer in accuracy if layer in gdv]
    one, other = [accuracy[layer] for layer in layers], [gdv[layer] for layer in layers]
    if len(layers) < 3 or len(set(one)) < 2 or len(set(other)) < 2:
        return None
    r, p = spearman(one, other)
    return {
        "view": view,
        "probe": probe,
        "layers": len(layers),
        "accuracy_normality_p": float(stats.shapiro(one).pvalue),
        "gdv_normality_p": float(stats.shapiro(other).pvalue),
        "spearman_r": r,
        "spearman_p": p,
    }
