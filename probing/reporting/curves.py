"""Scores by layer."""

from collections.abc import Sequence

from probing import tasks
from probing.core.errors import ProbingError
from probing.core.result import RunResult, Score, pick
from probing.reporting import names
from probing.reporting.plots import lines, style
from probing.reporting.plots.chart import Chart
from probing.reporting.plots.lines import Series

_READINGS = {
    "words": "The control task has a random label for each word type, so the gap above it "
    "(selectivity) is what memorising words cannot explain.",
    "trees": "The control trees hold no syntax, so compare selectivity among layers and models.",
    "sentences": "A probe has found something where it beats every baseline.",
}
TERMS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "uuas": "UUAS",
    "kendall_tau": "Kendall's tau",
    "distance_spearman": "Spearman",
    "depth_spearman": "Spearman",
    "root_accuracy": "Root accuracy",
    "mean_absolute_error": "Mean absolute error",
}


def metrics(result: RunResult) -> list[str]:
    """The test metrics that have a curve, the task's own first."""
    found = (s.metric for s in pick(result.rows, split="test", condition="task"))
    return [
        m
        for m in dict.fromkeys([tasks.task(result.spec.task).metric, *found])
        if m != "selectivity"
    ]


def splits(result: RunResult) -> list[str]:
    return list(dict.fromkeys(["test", *(s.split for s in result.rows if s.split != "all")]))


def baselines(result: RunResult, scores: Sequence[Score]) -> list[Series]:
    ends = [min(result.layers, default=0) - 0.3, max(result.layers, default=0) + 0.3]
    return [
        Series.level(f"{score.probe} baseline", style.BASELINES[i % 2], score, ends)
        for i, score in enumerate(pick(scores, condition="baseline"))
    ]


def scores(
    result: RunResult,
    metric: str | None = None,
    split: str = "test",
    view: str | None = None,
    layer: int | None = None,
    random: bool = True,
) -> Chart:
    task, view = tasks.task(result.spec.task), names.chosen_view(result, view)
    metric = metric or task.metric
    if metric not in metrics(result) or split not in splits(result):
        raise ProbingError(
            f"Choose a metric among {metrics(result)} and a split among {splits(result)}."
        )
    rows = pick(result.rows, metric=metric, split=split)
    own = pick(rows, view=view, weights="trained")
    series = []
    for probe in task.probes:
        look = style.VIEWS[view]._replace(dash=style.PROBE_DASHES.get(probe, "solid"))
        label = names.of(probe) if len(task.probes) > 1 else "task"
        found = pick(own, probe=probe, condition="task")
        series.append(Series.of(label, look, found, band=probe == task.probes[0]))
    series.append(Series.of("control task", style.CONTROL, pick(own, condition="control")))
    if metric == task.metric:
        gaps = pick(result.rows, metric="selectivity", split=split, weights="trained")
        series.append(Series.of("selectivity", style.SELECTIVITY, gaps))
    if random:
        twin = pick(rows, view=view, weights="random", condition="task", probe=task.probes[0])
        series.append(Series.of("random weights", style.RANDOM, twin))
    measure = names.of(metric)
    where = f", {names.view(result, view)} view" * (len(result.views) > 1)
    better = "Lower" if metric == "mean_absolute_error" else "Higher"
    controls = ("Control task", "Selectivity") * (task.kind != "sentences")
    return Chart(
        f"{names.task(result)}: {measure} by layer{where}, {names.subject(result)}",
        f"{better} is better; bands are 95% intervals. {_READINGS[task.kind]}",
        lines.curves(
            series + baselines(result, rows),
            "Layer",
            names.capital(f"{measure} ({names.of(split)})"),
            layer,
        ),
        (*filter(None, [TERMS.get(metric)]), *controls, "Baseline", "Interval"),
    )


def compression(result: RunResult, view: str | None = None, layer: int | None = None) -> Chart:
    rows = pick(result.rows, metric="compression", view=names.chosen_view(result, view))
    series = [
        Series.of("task", style.TASK, pick(rows, weights="trained", condition="task")),
        Series.of(
            "control task", style.CONTROL, pick(rows, weights="trained", condition="control")
        ),
        Series.of("random weights", style.RANDOM, pick(rows, weights="random", condition="task")),
    ]
    return Chart(
        f"Compression of the labels by layer, {names.subject(result)}",
        "How many times shorter the labels' code gets with a probe that learns as it goes. "
        "1 is no help; higher means that the labels are learnt from fewer examples.",
        lines.curves(series, "Layer", "Compression", layer),
        ("Description length",),
    )


def learning_curve(result: RunResult, view: str | None = None, layer: int | None = None) -> Chart:
    layer, table = names.chosen_layer(result, layer), result.table("learning_curve")
    table = table[(table["layer"] == layer) & (table["view"] == names.chosen_view(result, view))]
    series = []
    for condition, label, look in (
        ("task", "task", style.TASK),
        ("control", "control task", style.CONTROL),
    ):
        own = table[table["condition"] == condition]
        series.append(Series(label, look, own["trained_on"].tolist(), own["accuracy"].tolist()))
    return Chart(
        f"Learning curve in layer {layer}, {names.subject(result)}",
        "A curve that rises early means that the labels lie ready in the vectors.",
        lines.curves(
            series, "Training examples", "Accuracy on the next block", type="log", dtick=1
        ),
        ("Description length",),
    )
