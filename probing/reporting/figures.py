"""A run's charts and tables, shared by the pages, the reports and notebooks."""

import html
import inspect
from collections.abc import Callable
from typing import Any

from probing.core.errors import ProbingError
from probing.core.result import RunResult
from probing.reporting.plots.chart import Chart


def charts(result: RunResult) -> dict[str, Callable[..., Chart]]:
    """The charts that this kind of run has, by name."""
    from probing.reporting import curves, geometry, labels, trees
    from probing.studies.verbs import verb_charts

    named: dict[str, Callable[..., Chart]] = {"scores": curves.scores}
    if result.has("predictions"):
        named |= {"gdv": geometry.gdv, "gdv_accuracy": geometry.gdv_against_accuracy}
        named |= {"projection": geometry.projection, "confusion": labels.confusion}
    if "particle" in result.views:
        named |= {"verbs_accuracy": verb_charts.accuracy, "verbs_gdv": verb_charts.gdv}
    if result.has("learning_curve"):
        named |= {"compression": curves.compression, "learning_curve": curves.learning_curve}
    if result.has("edges"):
        named["distances"] = trees.distances
    if result.has("depths"):
        named["depths"] = trees.depths
    return named


def chart(result: RunResult, name: str, **choices: Any) -> Chart:
    named = charts(result)
    if name not in named:
        raise ProbingError(f"This run has no figure {name!r}. It has: {', '.join(named)}.")
    known = list(inspect.signature(named[name]).parameters)[1:]
    if unknown := choices.keys() - set(known):
        raise ProbingError(f"{name} has no option {unknown.pop()!r}. It has: {', '.join(known)}.")
    return named[name](result, **choices)


def figure(result: RunResult, name: str, **choices: Any) -> Any:
    wants_umap = name == "projection" and choices.get("method", "umap") == "umap"
    if wants_umap and result.folder and (result.folder / "points.safetensors").exists():
        from probing.runs import layouts

        layouts.add_umap(result.folder)
    return chart(result, name, **choices).figure()


def notebook_html(result: RunResult) -> str:
    from probing.reporting import markup, summary

    picture = chart(result, "scores").figure().to_html(full_html=False, include_plotlyjs="cdn")
    notes = "".join(f"<li>{html.escape(warning)}</li>" for warning in result.warnings)
    table = markup.table(summary.tables(result)[0])
    return f"<h4>{html.escape(summary.heading(result))}</h4>{picture}{table}<ul>{notes}</ul>"
