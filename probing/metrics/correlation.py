"""Whether a probe's accuracy and the GDV move together across the layers."""

from collections.abc import Sequence
from typing import Any

from probing.result import Score, pick


def across_layers(scores: Sequence[Score], view: str, probe: str) -> dict[str, Any] | None:
    """Shapiro-Wilk's p for each series, then Spearman's r and p. None if they are undefined."""
    from scipy import stats

    own = pick(scores, view=view, weights="trained", condition="task")
    accuracy = {s.layer: s.value for s in pick(own, probe=probe, metric="accuracy", split="test")}
    gdv = {s.layer: s.value for s in pick(own, metric="gdv")}
    layers = [layer for layer in accuracy if layer in gdv]
    one, other = [accuracy[layer] for layer in layers], [gdv[layer] for layer in layers]
    if len(layers) < 3 or len(set(one)) < 2 or len(set(other)) < 2:
        return None
    spearman = stats.spearmanr(one, other)
    return {
        "view": view,
        "probe": probe,
        "layers": len(layers),
        "accuracy_normality_p": float(stats.shapiro(one).pvalue),
        "gdv_normality_p": float(stats.shapiro(other).pvalue),
        "spearman_r": float(spearman.statistic),
        "spearman_p": float(spearman.pvalue),
    }
