"""The front page's findings, read from the precomputed runs."""

from collections.abc import Sequence

from probing.core.scores import Scores
from probing.reporting import curves, names
from probing.reporting.plots import lines, style
from probing.reporting.plots.chart import Chart
from probing.reporting.plots.lines import Series
from probing.runs.result import Run


def _test(
    result: Run,
    metric: str,
) -> Scores:
    return result.rows.where(metric=metric, split="test")


def _small(title: str, reading: str, series: Sequence[Series], y: str, term: str) -> Chart:
    drawing = lines.curves(series, "Layer", y)
    drawing.layout.update(height=250, font={"size": 12})
    drawing.layout["xaxis"]["dtick"] = 2
    return Chart(title, reading, drawing, (term,))


def tags(result: Run) -> Chart:
    own = _test(result, "accuracy").where(weights="trained")
    task, control = own.where(condition="task"), own.where(condition="control")
    best, memory = (side.where(layer=result.best_layer)[0].value for side in (task, control))
    return _small(
        "Parts of speech are easy to read",
        f"BERT on EWT: {best:.0%} right in layer {result.best_layer}, where random labels reach "
        f"{memory:.0%}.",
        [Series.of("task", style.TASK, task), Series.of("control task", style.CONTROL, control)],
        "Accuracy",
        "Control task",
    )


def trees(result: Run) -> Chart:
    rows = _test(result, "uuas")
    task = rows.where(weights="trained", condition="task")
    best, chain = task.where(layer=result.best_layer)[0], rows.where(condition="baseline")[0]
    return _small(
        "Trees peak in the middle layers",
        f"BERT on EWT: {best.value:.0%} of the edges in layer {best.layer}, against "
        f"{chain.value:.0%} for joining neighbours.",
        [Series.of("task", style.TASK, task), *curves.baselines(result, rows)],
        "UUAS",
        "UUAS",
    )


def verbs(result: Run) -> Chart:
    own = _test(result, "accuracy").where(weights="trained", probe="logistic")
    by_view = {view: own.where(view=view) for view in ("word", "sentence")}
    top = max(score.value or 0 for score in by_view["word"])
    return _small(
        "“Give up” is not like “look at”",
        f"BERT on model-labelled sentences: up to {top:.0%} right on verbs new to the probe.",
        [Series.of(names.view(result, v), style.VIEWS[v], scores) for v, scores in by_view.items()],
        "Accuracy",
        "View",
    )
