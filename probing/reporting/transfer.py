"""A transfer run's scores: the matrix of one layer, the curves by layer, and their tables."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Self

from probing.core.errors import ProbingError
from probing.core.scores import Metric, Score, Scores
from probing.core.spec import by_name
from probing.data import named
from probing.data.named import NAMED
from probing.reporting import names, summary
from probing.reporting.curves import baselines, direction
from probing.reporting.plots import grids, lines, style
from probing.reporting.plots.chart import Chart, Table
from probing.reporting.plots.lines import Series
from probing.runs.result import Run


def datasets(result: Run) -> list[str]:
    """Their names in the scores."""
    return list(by_name(result.spec.datasets))


def chosen_dataset(result: Run, name: str | None, other_than: str | None = None) -> str:
    """The dataset of this name, by default the first."""
    known = datasets(result)
    if name is not None and name not in known:
        raise ProbingError(f"This run has no dataset {name!r}. It has: {', '.join(known)}.")
    return name or next(data for data in known if data != other_than)


def shared_views(result: Run) -> list[str]:
    """The views in which every dataset has probes."""
    fitted = [result.rows.where(source=name, weights="trained") for name in datasets(result)]
    return [view for view in result.views if all(own.where(view=view) for own in fitted)]


def metrics(result: Run) -> list[str]:
    return list(result.rows.where(condition="task").distinct("metric"))


def title(result: Run, name: str) -> str:
    """What a reader sees of a dataset's name in the scores."""
    data = by_name(result.spec.datasets)[name]
    if name != data or data not in NAMED:
        return named.title(name)
    return named.title(data) if NAMED[data].model_labelled else NAMED[data].title


@dataclass(frozen=True)
class Measure:
    """One metric of one view's probe, in a run."""

    result: Run
    metric: Metric
    view: str
    probe: str

    @classmethod
    def of(
        cls,
        result: Run,
        metric: str | None = None,
        view: str | None = None,
        probe: str | None = None,
    ) -> Self:
        """By default the leading one of each."""
        offered = {"metric": metrics(result), "view": shared_views(result), "probe": result.probes}
        for (kind, known), name in zip(offered.items(), (metric, view, probe), strict=True):
            if name is not None and name not in known:
                raise ProbingError(f"This run has no {kind} {name!r}. It has: {', '.join(known)}.")
        view, probe = view or offered["view"][0], probe or result.probes[0]
        return cls(result, names.metric(result, metric), view, probe)

    @property
    def title(self) -> str:
        """With the view and the probe, where the run has a choice of them."""
        details = []
        if len(self.result.views) > 1:
            details.append(f"{names.view(self.result, self.view)} view")
        if len(self.result.probes) > 1:
            details.append(names.of(self.probe))
        return f"{self.metric.title} ({', '.join(details)})" if details else self.metric.title

    @cached_property
    def _rows(self) -> Scores:
        return self.result.rows.where(metric=self.metric.name, view=self.view, probe=self.probe)

    def cell(
        self, source: str, target: str, condition: str = "task", weights: str = "trained"
    ) -> Scores:
        """By layer, the scores on `target` of probes that were fitted on `source`."""
        return self._rows.where(source=source, split=target, condition=condition, weights=weights)

    def best_layer(self, source: str) -> int | None:
        """Chosen on the source's dev split, if it has one."""
        return self._rows.where(source=source).best_layer(self.metric)

    def baselines(self, target: str) -> Scores:
        return self.result.rows.where(condition="baseline", split=target, metric=self.metric.name)

    def best_baseline(self, target: str) -> str:
        best = max if self.metric.higher_is_better else min
        found = best(self.baselines(target), key=lambda score: score.value or 0, default=None)
        return f"{found.probe}, {names.cell([found])}" if found else "–"


def heading(result: Run) -> str:
    sizes = ", ".join(
        f"{title(result, name)} ({data.sentences['train']:,} train, "
        f"{data.sentences['test']:,} test)"
        for name, data in zip(datasets(result), result.info.datasets, strict=True)
    )
    return f"{names.task(result)}, transferred: {names.model(result)} on {sizes}"


def finding(measure: Measure, source: str, target: str, layer: int | None = None) -> str:
    """One cell in words, by default in the layer that is best on the source's dev split."""
    result, best = measure.result, measure.best_layer(source)
    one, other = title(result, source), title(result, target)
    if layer is None:
        layer = result.usual_layer if best is None else best
    choice = f"the best on its dev split is {best}"
    if best in (None, layer):
        choice = "it has no dev split to choose on" if best is None else "the best on its dev split"
    across, ceiling = (measure.cell(data, target).where(layer=layer) for data in (source, target))
    return (
        f"Fitted on {one} in layer {layer} ({choice}), the probe's {measure.title} on {other} is "
        f"{names.cell(across)}. For comparison, with labels of {other} to learn from, a probe "
        f"reaches {names.cell(ceiling)}, and the best baseline is {measure.best_baseline(target)}."
    )


def matrix(
    result: Run,
    layer: int | None = None,
    metric: str | None = None,
    view: str | None = None,
    probe: str | None = None,
    recentred: bool = False,
    source: str | None = None,
    target: str | None = None,
) -> Chart:
    """With both `source` and `target`, their cell is framed."""
    layer, known = names.chosen_layer(result, layer), datasets(result)
    measure = Measure.of(result, metric, view, probe)
    if recentred and not result.rows.where(condition="recentred"):
        raise ProbingError("This run has no recentred scores. Run it with --recentre.")

    def score(fitted: str, scored: str) -> Score | None:
        condition = "recentred" if recentred and fitted != scored else "task"
        return next(iter(measure.cell(fitted, scored, condition).where(layer=layer)), None)

    cells = [[score(fitted, scored) for scored in known] for fitted in known]
    reading = (
        "Each row is one probe, and each column one test set. The diagonal is its column's "
        f"ceiling. {direction(measure.metric)}."
    )
    framed = None
    if source and target:
        row, column = (known.index(chosen_dataset(result, name)) for name in (source, target))
        framed, reading = (row, column), f"{reading} The frame marks the chosen pair."
    what = f"{measure.title} after recentring" if recentred else measure.title
    labels = [title(result, name) for name in known]
    return Chart(
        f"{names.task(result)}: test {what} in layer {layer} of {names.model(result)}, with 95% "
        "intervals",
        reading,
        grids.score_matrix(cells, labels, ("Fitted on", "Scored on", measure.metric.title), framed),
        ("Transfer", "Ceiling", "Recentring", measure.metric.term, "Interval"),
    )


def curves(
    result: Run,
    source: str | None = None,
    layer: int | None = None,
    metric: str | None = None,
    view: str | None = None,
    probe: str | None = None,
    recentred: bool = True,
    random: bool = True,
) -> Chart:
    """A panel for each other dataset."""
    source, measure = chosen_dataset(result, source), Measure.of(result, metric, view, probe)
    fitted, panels = f"fitted on {title(result, source)}", {}
    for target in datasets(result):
        if target == source:
            continue
        series = [
            Series.of(
                "ceiling (fitted on the same data)", style.CEILING, measure.cell(target, target)
            ),
            Series.of(fitted, style.TASK, measure.cell(source, target)),
        ]
        if recentred:
            moved = measure.cell(source, target, "recentred")
            series.append(Series.of("the same, recentred", style.RECENTRED, moved))
        if random:
            untrained = measure.cell(source, target, weights="random")
            series.append(Series.of("random weights", style.RANDOM, untrained))
        panels[f"Scored on {title(result, target)}"] = series + baselines(
            result, measure.baselines(target)
        )
    return Chart(
        f"{names.task(result)}: transfer from {title(result, source)} by layer in "
        f"{names.model(result)}, with 95% intervals",
        f"{direction(measure.metric)}. The gap between the probe and the ceiling is what does not "
        "carry over. The ceiling and the baselines have learnt from the data that is scored; the "
        "probe has seen none of it.",
        lines.panels(panels, f"Test {measure.title}", layer),
        ("Transfer", "Ceiling", "Recentring", measure.metric.term, "Baseline", "Interval"),
    )


def at_best_layers(measure: Measure, recentred: bool = True) -> Table:
    """The table for a paper: no layer in it was chosen on test data."""
    result, conditions, rows = measure.result, ["task"], []
    if recentred and result.rows.where(condition="recentred"):
        conditions.append("recentred")
    for source, target in permutations(datasets(result), 2):
        best = measure.best_layer(source)
        layer = result.layers[len(result.layers) // 2] if best is None else best
        scores = [measure.cell(source, target, condition) for condition in conditions]
        scores.append(measure.cell(target, target))
        rows.append(
            [
                title(result, source),
                title(result, target),
                f"{layer} (the middle one; no dev split)" if best is None else layer,
                *(names.cell(own.where(layer=layer)) for own in scores),
                measure.best_baseline(target),
            ]
        )
    columns = [names.capital(name) for name in (measure.metric.title, *conditions[1:])]
    return Table(
        f"{names.task(result)}: test {measure.title} of {names.model(result)}, in each probe's "
        "best layer",
        ["Fitted on", "Scored on", "Layer", *columns, "Ceiling", "Best baseline"],
        rows,
        "Each layer is chosen on the dev split of the data that the probe was fitted on. The "
        f"ceiling and the baseline are fitted on the data that is scored. {summary.INTERVALS}",
        ("Transfer", "Ceiling", measure.metric.term, "Baseline"),
    )


def by_layer(measure: Measure, source: str) -> Table:
    result = measure.result
    columns = {target: measure.cell(source, target) for target in datasets(result)}
    for target in datasets(result):
        if recentred := measure.cell(source, target, "recentred"):
            columns[f"{target}, recentred"] = recentred
    return Table(
        f"Fitted on {source}: test {measure.title} by layer",
        ["Layer", *columns],
        [[n, *(names.cell(own.where(layer=n)) for own in columns.values())] for n in result.layers],
        summary.INTERVALS,
    )
