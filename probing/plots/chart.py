"""Chart and Table: a picture or a table, with its title and the numbers behind it."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Spec = dict[str, Any]


def plain(text: object) -> str:
    """Text that Plotly, which reads a subset of HTML, will show as it is."""
    return html.escape(str(text), quote=False)


@dataclass(frozen=True)
class Drawing:
    """Plotly's own description of a figure, as dicts: far quicker to build than its objects."""

    traces: list[Spec]
    layout: Spec
    data: Mapping[str, Any]
    """Columns, for the CSV."""


@dataclass(frozen=True)
class Chart:
    title: str
    reading: str
    """One line on how to read it."""
    drawing: Drawing
    terms: tuple[str, ...] = ()
    """The glossary entries that explain it."""

    def figure(self, titled: bool = True) -> Any:
        from plotly.graph_objects import Figure

        layout = {
            "height": 380,
            "dragmode": False,  # Or a finger on a chart could not scroll the page.
            "margin": {"l": 10, "r": 10, "t": 60 if titled else 24, "b": 10},
            "font": {"size": 14},
            "legend": {
                "orientation": "h",
                "yref": "container",
                "y": 0,
                "yanchor": "bottom",
                "font": {"size": 13},
            },
            **self.drawing.layout,
        }
        if not titled:
            return Figure({"data": self.drawing.traces, "layout": layout}, _validate=False)
        layout.update(
            title={"text": plain(self.title), "font": {"size": 16}}, template="plotly_white"
        )
        layout["height"] += 60
        return Figure({"data": self.drawing.traces, "layout": layout})


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    terms: tuple[str, ...] = field(default=())


def axis(title: str, **more: Any) -> Spec:
    named = {"title": {"text": plain(title), "standoff": 10}, "tickfont": {"size": 13}}
    return {**named, "automargin": True, "zeroline": False, **more}


def labelled_axis(title: str, labels: Sequence[object], **more: Any) -> Spec:
    """Positions, with the labels as tick text: Plotly would merge a repeated word's rows."""
    short = [text if len(text) <= 24 else text[:23] + "…" for text in map(str, labels)]
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [plain(text) for text in short]}
    return axis(title, tickmode="array", showgrid=False, ticks="", **ticks, **more)
