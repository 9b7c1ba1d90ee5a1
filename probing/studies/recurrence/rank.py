"""Whether control accuracy falls with effective rank, as the recurrence study explains it."""

from collections.abc import Mapping
from itertools import pairwise

from probing.core.scores import Scores
from probing.metrics.correlation import spearman
from probing.reporting import names
from probing.reporting.plots import lines, style
from probing.reporting.plots.chart import Chart, Table
from probing.reporting.plots.lines import Series
from probing.runs.result import Run
from probing.studies import verdicts
from probing.studies.recurrence import compare


def _rank_and_control(result: Run) -> tuple[Scores, Scores]:
    ranks = result.rows.where(metric="effective_rank", weights="trained")
    return ranks, result.rows.where(
        split="test", weights="trained", metric="accuracy", condition="control"
    )


def rank_against_control(by_model: Mapping[str, Run]) -> Chart:
    series = []
    for (model, result), look in zip(by_model.items(), style.MODELS, strict=False):
        ranks, controls = _rank_and_control(result)
        x, y, notes = (
            [s.value for s in ranks],
            [s.value for s in controls],
            [str(s.layer) for s in ranks],
        )
        series.append(Series(model, look, x, y, mode="lines+markers+text", notes=notes))
    return Chart(
        "Control accuracy against effective rank, layer by layer",
        "The study explains falling control accuracy by falling entropy. If that is right, each "
        "model's path runs down and to the left.",
        lines.curves(series, "Effective rank", "Control accuracy (test)"),
        ("Effective rank", "Control task"),
    )


def _verdict(result: Run) -> tuple[str, str]:
    """By the steps from layer to layer in which control accuracy clearly falls."""
    ranks = _rank_and_control(result)[0].by_layer()
    control = {layer: compare.task_and_control(result, layer)[1] for layer in ranks}
    falls = [(a, b) for a, b in pairwise(ranks) if (control[a] - control[b]).sign() > 0]
    alike = sum(ranks[a] > ranks[b] for a, b in falls)
    verdict = verdicts.UNKNOWN
    if len(falls) > 1 and alike == len(falls):
        verdict = verdicts.HOLDS
    elif len(falls) > 1 and 2 * alike <= len(falls):
        verdict = verdicts.FAILS
    return f"{alike} of {len(falls)}", verdict


def rank_table(by_model: Mapping[str, Run]) -> Table:
    rows = []
    for model, result in by_model.items():
        ranks, controls = ([s.value for s in side] for side in _rank_and_control(result))
        enough = len(ranks) >= 4 and len(set(ranks)) > 1 and len(set(controls)) > 1
        r, p = spearman(ranks, controls) if enough else (None, None)
        ends = f"{ranks[0]:.0f} to {ranks[-1]:.0f}"
        rows.append([model, ends, names.number(r), names.p_value(p), *_verdict(result)])
    return Table(
        "Does control accuracy fall with effective rank?",
        ["Model", "Rank, first to last layer", "Spearman r", "p", "Rank falls too", "Explanation"],
        rows,
        "Layers are not independent, so p is a rough guide and decides nothing. The verdict counts "
        "the steps to the next layer in which control accuracy falls by a paired 95% interval: the "
        "explanation holds if rank falls in all of them, and fails if it does in half or fewer.",
        ("Effective rank", "Spearman"),
    )
