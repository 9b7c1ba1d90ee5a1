"""One self-contained HTML report of a run or a study."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from probing.core.errors import ProbingError
from probing.core.result import RunResult
from probing.core.spec import RunSpec
from probing.models import families
from probing.reporting import figures, geometry, markup, request_text, summary, trees
from probing.reporting.plots import arcs
from probing.reporting.plots.chart import Chart, Table
from probing.reporting.text import NeedsDownload
from probing.runs import lookup
from probing.studies.recurrence import compare, mistakes, rank
from probing.studies.recurrence.published import RECURRENCE_STUDY
from probing.studies.verbs import published, verb_charts
from probing.studies.verbs.verdict import verdict

STUDIES = ("verbs", "compare")
Item = Chart | Table | arcs.Trees | str

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
       color: #1f2430; background: #fff }
table { border-collapse: collapse; font-size: 14px }
th, td { padding: .2rem .7rem; text-align: left }
thead { border-bottom: 1px solid } tbody tr:nth-child(even) { background: #f3f5f8 }
.note { color: #555; font-size: 14px } .wide { overflow-x: auto }
"""


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item]


def _about(result: RunResult) -> Table:
    versions = ", ".join(f"{name} {version}" for name, version in result.info["versions"].items())
    rows = [
        ("Command", request_text.command(result.spec)),
        ("Computed on", summary.provenance(result)),
        ("Model revision or hash", result.info["model"]["fingerprint"]),
        ("Data", result.info["data"]["credit"] or result.spec.data),
        ("Libraries", versions),
        *(("Note", warning) for warning in result.warnings),
    ]
    return Table(f"How it was made: {request_text.request(result.spec)}", ["", ""], rows)


def _pictures(result: RunResult) -> Iterator[Item]:
    layer = result.usual_layer
    for name in figures.charts(result):
        with contextlib.suppress(NeedsDownload):
            if name == "projection":
                ready = geometry.has_umap(result, layer, result.views[0])
                yield geometry.projection(result, method="umap" if ready else "pca")
            elif name == "distances":
                number = trees.example(result, layer)
                yield trees.arcs(result, layer, number)
                yield from trees.three_matrices(result, layer, number).values()
            else:
                yield figures.chart(result, name)


def of_run(result: RunResult) -> list[Section]:
    study: list[Item] = []
    if "particle" in result.views:
        study += [f"Published values are from {published.VERB_STUDY}.", verdict(result)]
        study.append(verb_charts.by_verb(result, result.usual_layer))
    items = [
        summary.peak(result),
        *study,
        *_pictures(result),
        *summary.tables(result),
        _about(result),
    ]
    return [Section(summary.heading(result), items)]


def of_comparison(runs: compare.Runs) -> list[Section]:
    items: list[Item] = [f"Published values are from {RECURRENCE_STUDY}."]
    items += filter(None, (families.resolve(r.spec.model).notice for r in runs["pos"].values()))
    for rule in (compare.as_published, compare.best):
        items += [
            f(runs, rule) for f in (compare.tag_table, compare.tree_table, compare.differences)
        ]
    items += [compare.by_layer(by_model) for by_model in runs.values()]
    items += [rank.rank_against_control(runs["pos"]), rank.rank_table(runs["pos"])]
    tagged, parsed = tuple(runs["pos"].items()), tuple(runs["distance"].items())
    items.append(mistakes.length_correlation(tagged))
    with contextlib.suppress(NeedsDownload):
        for part in mistakes.of_tags(tagged) + mistakes.of_edges(parsed):
            items += [part.chart, part.differences]
    items += [_about(result) for by_model in runs.values() for result in by_model.values()]
    return [Section(f"Models compared: {', '.join(runs['pos'])}", items)]


def _known(task: str, model: str, data: str) -> RunResult:
    spec = lookup.normalised(RunSpec.of(task=task, model=model, data=data))
    found = lookup.best_known(spec)
    if found is None:
        raise ProbingError(
            f"The report needs a run that is not saved. First: {request_text.command(spec)}"
        )
    return found


def study(name: str, models: Sequence[str], data: str | None) -> list[Section]:
    if name == "verbs":
        found = (_known(name, m, data or "starter-verbs") for m in models or ["bert-base-uncased"])
        return [section for result in found for section in of_run(result)]
    models = list(dict.fromkeys(models or compare.DEFAULT_MODELS))
    if not 2 <= len(models) <= 4:
        raise ProbingError("A comparison takes two to four models. Repeat --model.")
    titles = compare.titles(models)
    return of_comparison(
        {t: {titles[m]: _known(t, m, data or "ewt") for m in models} for t in compare.TASKS}
    )


def _item(item: Item) -> str:
    if isinstance(item, Chart):
        picture = item.figure().to_html(
            full_html=False, include_plotlyjs=False, config={"displaylogo": False}
        )
        return f'{picture}<p class="note">{escape(item.reading)}</p>'
    if isinstance(item, Table):
        note = f'<p class="note">{escape(item.note)}</p>'
        return f'<h3>{escape(item.title)}</h3><div class="wide">{markup.table(item)}</div>{note}'
    return (
        f"<p>{escape(item)}</p>"
        if isinstance(item, str)
        else f'<div class="wide">{arcs.svg(item)}</div>'
    )


def html(sections: Sequence[Section]) -> str:
    from plotly.offline import get_plotlyjs

    body = "".join(f"<h2>{escape(s.title)}</h2>" + "".join(map(_item, s.items)) for s in sections)
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>{escape(sections[0].title)}</title>"
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>'
        f"<script>{get_plotlyjs()}</script><h1>Probing Lab report</h1>{body}</html>"
    )
