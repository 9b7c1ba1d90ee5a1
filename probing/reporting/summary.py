"""A run in words and tables."""

from collections.abc import Sequence

from probing import tasks
from probing.core.result import RunResult, Score, pick
from probing.reporting import names
from probing.reporting.plots.chart import Table
from probing.reporting.request_text import request
from probing.studies.verbs import published


def heading(result: RunResult) -> str:
    counts = result.info["data"]["sentences"]
    splits = sorted(counts, key=lambda split: (split != "train", split != "dev", split != "test"))
    sizes = ", ".join(f"{counts[split]:,} {split}" for split in splits)
    return f"{names.task(result)}: {names.subject(result)} ({sizes} sentences)"


def provenance(result: RunResult) -> str:
    info = result.info
    unknown = float(info["model"]["unknown_share"])
    return (
        f"{info['device']}, {info['precision']}, seed {result.spec.seed}, {info['created'][:10]}"
        + f"; {unknown:.1%} of the words unknown to {names.model(result)}" * (unknown >= 0.0005)
    )


def _main_curve(result: RunResult) -> list[Score]:
    task = tasks.task(result.spec.task)
    own = pick(result.rows, metric=task.metric, split="test", weights="trained", condition="task")
    return pick(own, probe=task.probes[0], view=result.views[0])


def listing(results: Sequence[RunResult]) -> Table:
    rows = []
    for result in results:
        own, chosen = _main_curve(result), result.best_layer is not None
        top = (
            pick(own, layer=result.best_layer)
            if chosen
            else sorted(own, key=lambda s: -(s.value or 0))
        )
        layer = f"{top[0].layer}" + " (peak on test)" * (not chosen) if top else "–"
        metric = names.of(tasks.task(result.spec.task).metric)
        rows.append([request(result.spec), layer, metric, names.cell(top)])
    note = "Layers are chosen on dev. Without a dev split the peak only describes the curve."
    return Table("Each run's best layer", ["Run", "Layer", "Metric", "Test score"], rows, note)


def peak(result: RunResult) -> str:
    task, own = tasks.task(result.spec.task), _main_curve(result)
    if not own:
        return f"{names.capital(names.of(task.metric))} is undefined on this data."
    if result.best_layer is not None:
        return (
            f"Best layer, chosen on dev: {result.best_layer}. Its test {names.of(task.metric)} is "
            f"{names.cell(pick(own, layer=result.best_layer))}."
        )
    top = max(own, key=lambda score: score.value or 0)
    return (
        f"Test {names.of(task.metric)} peaks at layer {top.layer}: {names.cell([top])}. With no "
        "dev split to choose on, that describes the curve, and is no chosen model's score."
    )


def _column(key: tuple[str | None, str, str]) -> str:
    probe, condition, metric = key
    if metric == "gdv":
        return "GDV, shuffled" if condition == "control" else "GDV"
    parts = [probe or ""] * (probe in ("logistic", "svm", "mlp")) + ["control"] * (
        condition == "control"
    )
    short = names.of(metric).replace("balanced accuracy", "balanced")
    return names.capital(" ".join([*parts, short]).replace("svm", "SVM").replace("mlp", "MLP"))


def tables(result: RunResult) -> list[Table]:
    """Every score but dev's: a table for each view, split and set of weights, then the rest."""
    task = tasks.task(result.spec.task)
    scored = [s for s in result.rows if s.split != "dev"]
    note = "In brackets: 95% intervals."
    found = []
    parts = dict.fromkeys(
        (s.weights, s.split, s.view) for s in scored if s.weights and s.split != "all"
    )
    for weights, split, view in sorted(
        parts, key=lambda p: (p[0] != "trained", p[1] != "test", p[1])
    ):
        splits = (split, "all") if split == "test" else (split,)
        own = [s for s in pick(scored, weights=weights, view=view) if s.split in splits]
        # A further control or balanced score would make the table too wide to read.
        keys = dict.fromkeys(
            (s.probe, s.condition, s.metric)
            for s in own
            if (s.condition == "task" or s.metric in (task.metric, "compression"))
            and (s.metric != "balanced_accuracy" or s.probe == task.probes[0])
        )
        rows = [
            [layer]
            + [
                names.cell(pick(own, layer=layer, probe=p, condition=c, metric=m))
                for p, c, m in keys
            ]
            for layer in result.layers
        ]
        title = names.capital(f"{names.of(split)} scores")
        title += f", {names.view(result, view)} view" * (task.kind == "sentences")
        title += ", random weights" * (weights == "random")
        found.append(Table(title, ["Layer", *(_column(key) for key in keys)], rows, note))
    baselines = [
        [s.probe, names.of(s.split), names.of(s.metric), names.cell([s])]
        for s in pick(scored, condition="baseline")
    ]
    found.append(Table("Baselines", ["Baseline", "Split", "Metric", "Score"], baselines, note))
    return [*found, correlations(result)] if result.has("correlations") else found


def correlations(result: RunResult) -> Table:
    header = ["View", "Probe", "Normality p: accuracy", "Normality p: GDV", "Spearman r", "p"]
    study = "particle" in result.views
    rows = []
    for row in result.table("correlations").to_dict("records"):
        ours = [names.p_value(row[f"{series}_normality_p"]) for series in ("accuracy", "gdv")]
        ours += [names.number(row["spearman_r"]), names.p_value(row["spearman_p"])]
        cells = [names.view(result, row["view"]), names.of(row["probe"])]
        known = published.VERB_CORRELATIONS.get((row["view"], row["probe"]))
        theirs = [f"{known[0]:.2f} ({known[1]:.3f})" if known else "–"] * study
        rows.append(cells + ours + theirs)
    return Table(
        "Accuracy against GDV, across the layers",
        header + ["Published for BERT: r (p)"] * study,
        rows,
        "Normality is by Shapiro-Wilk. Layers are not independent, so p is a rough guide.",
        ("Spearman", "GDV"),
    )
