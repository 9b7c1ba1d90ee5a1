"""The multi-word verb study's figures and table, from our run."""

from collections.abc import Sequence
from dataclasses import replace

from probing.reporting import curves, geometry, labels, names, summary
from probing.reporting.plots import lines, style
from probing.reporting.plots.chart import Chart, Table
from probing.reporting.plots.lines import Series
from probing.reporting.text import text_of
from probing.runs.result import Run
from probing.studies.verbs import published

STUDY_VIEWS = ("word", "sentence")
STUDY_PROBES = ("logistic", "svm")


def study_probes(result: Run) -> list[str]:
    """Those of the study's two probes that the run has, or else the run's own."""
    return [probe for probe in STUDY_PROBES if probe in result.probes] or list(result.probes)


def _as_deep_as_bert(result: Run) -> bool:
    """Whether the published layers have a place on this model's axis."""
    return result.info.model.layers == published.BERT_LAYERS


def _published(name: str, view: str, symbol: str, values: dict[int, float]) -> Series:
    look = style.VIEWS[view]._replace(symbol=symbol)
    return Series(f"published (BERT): {name}", look, [*values], [*values.values()], mode="markers")


def accuracy(
    result: Run,
    views: Sequence[str] = STUDY_VIEWS,
    probes: Sequence[str] | None = None,
    metric: str = "accuracy",
    split: str = "test",
    layer: int | None = None,
    random: bool = True,
) -> Chart:
    probes, measure = probes or study_probes(result), names.metric(result, metric)
    rows = result.rows.where(metric=metric, split=split)
    comparable = _as_deep_as_bert(result) and (metric, split) == ("accuracy", "test")
    ours, theirs = [], []
    for view in views:
        for probe in probes:
            name = f"{names.view(result, view)}, {names.of(probe)}"
            look = style.VIEWS[view]._replace(dash=style.PROBE_DASHES.get(probe, "solid"))
            own = rows.where(view=view, probe=probe, weights="trained")
            ours.append(Series.of(name, look, own, band=probe == probes[0]))
            if comparable and (view, probe) in published.VERB_ACCURACY:
                symbol = "star-open" if probe == "logistic" else "square-open"
                theirs.append(_published(name, view, symbol, published.VERB_ACCURACY[view, probe]))
    if random:
        untrained = rows.where(view=views[0], probe=probes[0], weights="random")
        ours.append(Series.of(f"{ours[0].name}, random weights", style.RANDOM, untrained))
    reading = "Bands are 95% intervals that resample whole verbs."
    if theirs:
        reading += " Hollow marks are the study's published values, on other sentences."
    return Chart(
        f"Phrasal or prepositional: {measure.title} by layer ({names.of(split)}), "
        f"{names.subject(result)}",
        reading,
        lines.curves(
            ours + curves.baselines(result, rows) + theirs,
            "Layer",
            names.capital(f"{measure.title} ({names.of(split)})"),
            layer,
        ),
        (measure.term, "View", "Baseline", "Interval"),
    )


def gdv(
    result: Run,
    views: Sequence[str] = STUDY_VIEWS,
    layer: int | None = None,
    random: bool = True,
) -> Chart:
    theirs = _published("verb vector", "word", "star-open", published.VERB_GDV)
    comparable = _as_deep_as_bert(result) and "word" in views
    return geometry.gdv(result, views, layer, random, [theirs] if comparable else [])


def correlations(result: Run) -> Table:
    ours = summary.correlations(result)
    pairs = result.table("correlations")[["view", "probe"]].itertuples(index=False)
    known = [published.VERB_CORRELATIONS.get((view, probe)) for view, probe in pairs]
    theirs = [f"{values[0]:.2f} ({values[1]:.3f})" if values else "–" for values in known]
    return replace(
        ours,
        header=[*ours.header, "Published for BERT: r (p)"],
        rows=[[*row, cell] for row, cell in zip(ours.rows, theirs, strict=True)],
    )


def by_verb(result: Run, layer: int, view: str = "word", probe: str | None = None) -> Table:
    probe = probe or study_probes(result)[0]
    sentences = text_of(result).sentences
    right: dict[tuple[str, str], float] = {}
    for split in set(sentences["split"]) - {"train", "dev"}:
        found = labels.predictions(result, layer, view, probe, split)
        means = found["right"].groupby(sentences["group"].to_numpy()[found["item"]]).mean()
        right |= {(split, str(verb)): value for verb, value in means.items()}
    counts = sentences.groupby(["split", "label", "group"], as_index=False).size()
    rows = [
        [
            verb,
            label,
            split,
            size,
            published.VERB_COUNTS.get(verb, "–") if split in ("train", "test") else "–",
            names.number(right.get((split, verb))),
        ]
        for split, label, verb, size in counts.itertuples(index=False)
    ]
    return Table(
        f"The verbs, and the accuracy on each in layer {layer} "
        f"({names.view(result, view)} view, {names.of(probe)})",
        ["Verb", "Class", "Split", "Sentences here", "Published count", "Accuracy"],
        sorted(rows, key=lambda row: (row[2] != "test", row[2] == "train")),
        "Training verbs have no accuracy: the probe was fitted on them.",
    )
