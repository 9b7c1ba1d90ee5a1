"""A transfer run's scores: the matrix of one layer, the curves by layer, and their tables."""

from probing.core.errors import ProbingError
from probing.core.scores import Score, Scores
from probing.core.spec import by_name
from probing.reporting import names, summary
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


def _selected(result: Run, metric: str | None, view: str | None, probe: str | None) -> Scores:
    return result.rows.where(
        metric=names.metric(result, metric).name,
        view=view or shared_views(result)[0],
        probe=probe or result.probes[0],
    )


def cell(result: Run, source: str, target: str, condition: str = "task") -> Scores:
    """The leading score by layer, of probes that were fitted on `source`."""
    rows = _selected(result, None, None, None)
    return rows.where(source=source, split=target, condition=condition, weights="trained")


def best_layer(result: Run, source: str) -> int | None:
    """Chosen on the source's dev split, if it has one."""
    return _selected(result, None, None, None).where(source=source).best_layer(names.metric(result))


def _baselines(result: Run, target: str, metric: str | None = None) -> Scores:
    name = names.metric(result, metric).name
    return result.rows.where(condition="baseline", split=target, metric=name)


def _best_baseline(result: Run, target: str) -> str:
    best = max(_baselines(result, target), key=lambda score: score.value or 0, default=None)
    return f"{best.probe}, {names.cell([best])}" if best else "–"


def _measure(result: Run, metric: str | None, view: str | None, probe: str | None) -> str:
    """The metric, with the view and the probe where the run has a choice of them."""
    details = []
    if len(result.views) > 1:
        details.append(f"{names.view(result, view or shared_views(result)[0])} view")
    if len(result.probes) > 1:
        details.append(names.of(probe or result.probes[0]))
    title = names.metric(result, metric).title
    return f"{title} ({', '.join(details)})" if details else title


def heading(result: Run) -> str:
    sizes = ", ".join(
        f"{name} ({data.sentences['train']:,} train, {data.sentences['test']:,} test)"
        for name, data in zip(datasets(result), result.info.datasets, strict=True)
    )
    return f"{names.task(result)}, transferred: {names.model(result)} on {sizes}"


def finding(result: Run, source: str, target: str) -> str:
    measure, layer = _measure(result, None, None, None), best_layer(result, source)
    if layer is None:
        return (
            f"{source} has no dev split to choose a layer on, so no single score stands for its "
            f"transfer to {target}. Read the curves as a description."
        )
    across, ceiling = (cell(result, data, target).where(layer=layer) for data in (source, target))
    return (
        f"Fitted on {source}, in layer {layer} (chosen on its dev split): test {measure} on "
        f"{target} is {names.cell(across)}. A probe fitted on {target} itself reaches "
        f"{names.cell(ceiling)} there, and its best baseline is {_best_baseline(result, target)}."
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
    rows = _selected(result, metric, view, probe).where(layer=layer, weights="trained")
    if recentred and not result.rows.where(condition="recentred"):
        raise ProbingError("This run has no recentred scores. Run it with --recentre.")

    def score(fitted: str, scored: str) -> Score | None:
        condition = "recentred" if recentred and fitted != scored else "task"
        return next(iter(rows.where(source=fitted, split=scored, condition=condition)), None)

    cells = [[score(fitted, scored) for scored in known] for fitted in known]
    framed = None
    if source and target:
        row, column = (known.index(chosen_dataset(result, name)) for name in (source, target))
        framed = row, column
    measure = names.metric(result, metric)
    what = _measure(result, metric, view, probe) + (" after recentring" if recentred else "")
    return Chart(
        f"{names.task(result)}: test {what} in layer {layer} of {names.model(result)}",
        "Each row is one probe, and each column one test set. The diagonal is its column's "
        f"ceiling. {summary.INTERVALS}",
        grids.score_matrix(cells, known, ("Fitted on", "Scored on", measure.title), framed),
        ("Transfer", "Ceiling", measure.term, "Interval"),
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
    source, rows = chosen_dataset(result, source), _selected(result, metric, view, probe)
    margin = 0.5 if len(result.layers) == 1 else 0
    ends = [result.layers[0] - margin, result.layers[-1] + margin]
    panels = {}
    for target in datasets(result):
        if target == source:
            continue
        own = rows.where(split=target, source=target, weights="trained", condition="task")
        across = rows.where(split=target, source=source)
        trained = across.where(weights="trained")
        series = [
            Series.of("fitted on the target (ceiling)", style.CEILING, own),
            Series.of(f"fitted on {source}", style.TASK, trained.where(condition="task")),
        ]
        if recentred:
            moved = trained.where(condition="recentred")
            series.append(Series.of(f"fitted on {source}, recentred", style.RECENTRED, moved))
        if random:
            untrained = across.where(weights="random", condition="task")
            series.append(Series.of("random weights", style.RANDOM, untrained))
        panels[f"Scored on {target}"] = series + [
            Series.level(f"target's {score.probe} baseline", style.BASELINES[i % 2], score, ends)
            for i, score in enumerate(_baselines(result, target, metric))
        ]
    measure = names.metric(result, metric)
    return Chart(
        f"{names.task(result)}: transfer from {source} by layer, {names.model(result)}",
        "The gap between the probe and the ceiling is what does not carry over. Bands are 95% "
        "intervals.",
        lines.panels(panels, f"Test {_measure(result, metric, view, probe)}", layer),
        ("Transfer", "Ceiling", "Recentring", measure.term, "Baseline", "Interval"),
    )


def at_best_layers(result: Run) -> Table:
    """The table for a paper: no layer in it was chosen on test data."""
    conditions = ["task", "recentred"] if result.rows.where(condition="recentred") else ["task"]
    rows = []
    for source in datasets(result):
        layer = best_layer(result, source)
        shown = result.layers[len(result.layers) // 2] if layer is None else layer
        for target in datasets(result):
            scores = [cell(result, source, target, condition) for condition in conditions]
            scores.append(cell(result, target, target))
            rows.append(
                [
                    source,
                    f"{shown} (the middle one; no dev split)" if layer is None else layer,
                    target,
                    *(names.cell(own.where(layer=shown)) for own in scores),
                    _best_baseline(result, target),
                ]
            )
    measure = names.metric(result)
    columns = [names.capital(measure.title), *map(names.capital, conditions[1:])]
    return Table(
        f"{names.task(result)}: test {_measure(result, None, None, None)} of "
        f"{names.model(result)}, in each probe's best layer",
        ["Fitted on", "Layer", "Scored on", *columns, "Ceiling", "Best baseline"],
        rows,
        "Each layer is chosen on the dev split of the data that the probe was fitted on. The "
        f"ceiling and the baseline are fitted on the data that is scored. {summary.INTERVALS}",
        ("Transfer", "Ceiling", measure.term, "Baseline"),
    )


def by_layer(result: Run, source: str) -> Table:
    columns = {target: cell(result, source, target) for target in datasets(result)}
    for target in datasets(result):
        if recentred := cell(result, source, target, "recentred"):
            columns[f"{target}, recentred"] = recentred
    return Table(
        f"Fitted on {source}: test {_measure(result, None, None, None)} by layer",
        ["Layer", *columns],
        [[n, *(names.cell(own.where(layer=n)) for own in columns.values())] for n in result.layers],
        summary.INTERVALS,
    )
