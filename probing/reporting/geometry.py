"""How the classes lie: GDV by layer, and a layer in two dimensions."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from probing import tasks
from probing.core.errors import ProbingError
from probing.core.result import RunResult, pick
from probing.reporting import names
from probing.reporting.plots import lines, points, style
from probing.reporting.plots.chart import Chart, Drawing
from probing.reporting.plots.lines import Series
from probing.reporting.text import text_of


def _views(result: RunResult, view: str | Sequence[str] | None) -> list[str]:
    wanted = [view] if isinstance(view, str) else view or result.views
    return [names.chosen_view(result, name) for name in wanted]


def gdv(
    result: RunResult,
    view: str | Sequence[str] | None = None,
    layer: int | None = None,
    random: bool = True,
    beside: Sequence[Series] = (),
) -> Chart:
    views, rows = _views(result, view), pick(result.rows, metric="gdv")
    series = []
    for name in views:
        label = f"{names.view(result, name)} vector"
        own = pick(rows, view=name, weights="trained", condition="task")
        series.append(Series.of(label, style.VIEWS[name], own))
    first = pick(rows, view=views[0])
    series += [
        Series.of(
            "shuffled labels", style.CONTROL, pick(first, weights="trained", condition="control")
        ),
        Series.of(
            "random weights", style.RANDOM, pick(first, weights="random", condition="task") * random
        ),
    ]
    return Chart(
        f"GDV by layer, {names.subject(result)}",
        "Lower means that each class forms a tighter cluster, further from the others. "
        "0 is no clustering, which is what shuffled labels give.",
        lines.curves([*series, *beside], "Layer", "GDV", layer),
        ("GDV",),
    )


def gdv_against_accuracy(result: RunResult, view: str | Sequence[str] | None = None) -> Chart:
    own = pick(result.rows, weights="trained", condition="task")
    probes = tasks.task(result.spec.task).probes[:2]
    series = []
    for name in _views(result, view):
        spread = {s.layer: s.value for s in pick(own, view=name, metric="gdv")}
        for probe in probes:
            scores = pick(own, view=name, metric="accuracy", split="test", probe=probe)
            scores = [s for s in scores if s.layer in spread]
            first, look = probe == probes[0], style.VIEWS[name]
            series.append(
                Series(
                    f"{names.view(result, name)}, {names.of(probe)}",
                    look if first else look._replace(symbol=f"{look.symbol}-open"),
                    [spread[s.layer] for s in scores],
                    [s.value for s in scores],
                    mode="markers+text" if first else "markers",
                    notes=[str(s.layer) for s in scores],
                )
            )
    return Chart(
        f"Accuracy against GDV, {names.subject(result)}",
        "Each point is a layer, by number. If tight clusters were what a probe needs, the "
        "points would rise towards the left.",
        lines.curves(series, "GDV", "Accuracy (test)"),
        ("GDV", "Accuracy"),
    )


def has_umap(result: RunResult, layer: int, view: str) -> bool:
    if not result.has("umap"):
        return False
    table = result.table("umap")
    return bool(((table["layer"] == layer) & (table["view"] == view)).any())


@lru_cache(maxsize=8)
def _described(result: RunResult) -> tuple[list[str], list[str], list[str]]:
    """The word, sentence and hover text of each projected item."""
    text, items = text_of(result), result.table("projected")["item"].to_numpy()
    sentences = text.sentences["text"].to_numpy()[text.sentence_of[items]].tolist()
    words = (
        (text.words["word"] if text.by_word else text.sentences["group"]).to_numpy()[items].tolist()
    )
    return words, sentences, list(map(points.hover, words, sentences))


def projection(
    result: RunResult,
    layer: int | None = None,
    view: str | None = None,
    method: str = "umap",
    colour: str = "class",
) -> Chart:
    if method not in ("umap", "pca") or colour not in ("class", "group"):
        raise ProbingError("method is umap or pca, and colour is class or group.")
    layer, view = names.chosen_layer(result, layer), names.chosen_view(result, view)
    table = result.table(method)
    table = table[(table["layer"] == layer) & (table["view"] == view)]
    layout = table[["x", "y"]].to_numpy(np.float32)
    # Every layer fills the same frame, so the axes hold still as the layer moves.
    layout = layout / (abs(layout).max() or 1)
    text, items = text_of(result), result.table("projected")["item"].to_numpy()
    words, sentences, hovers = _described(result)
    labels = words if colour == "group" and not text.by_word else text.labels[items].tolist()
    drawn = points.cloud(layout, labels, hovers, method.upper(), 1.04)
    sampled = f" A seeded sample of {len(items):,}, even among the classes." * (len(items) >= 2990)
    caveat = {
        "umap": "UMAP keeps neighbours together, but the size of a gap means little.",
        "pca": "PCA shows the plane of largest spread, turned to match the next layer's.",
    }
    item = "word" if text.by_word else "sentence"
    return Chart(
        f"{method.upper()} of the {names.view(result, view)} vectors in layer {layer}, "
        + names.subject(result),
        f"Each point is one {item}; hover to read it. {caveat[method]}{sampled}",
        Drawing(drawn.traces, drawn.layout, {**drawn.data, "word": words, "sentence": sentences}),
        (method.upper(),),
    )
