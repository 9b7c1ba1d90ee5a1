"""A cloud of points, coloured by class."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probing.reporting.plots.axes import axis
from probing.reporting.plots.chart import Drawing, plain
from probing.reporting.plots.style import Look, class_looks


def hover(word: str, sentence: str) -> str:
    lines = textwrap.wrap(sentence, 60, max_lines=4, placeholder=" …")
    heading = [f"<b>{plain(word)}</b>"] if word else []
    return "<br>".join([*heading, *map(plain, lines)])


def cloud(
    points: NDArray[Any],
    labels: Sequence[str],
    hovers: Sequence[str],
    name: str,
    reach: float,
    looks: Mapping[str, Look] | None = None,
    hollow: Sequence[bool] = (),
) -> Drawing:
    """The axes run from -`reach` to `reach`. By default each label gets a class's look.

    The points that are `hollow` are drawn so.
    """
    names = np.array(labels, dtype=object)
    rounded = np.round(points.astype(float), 3)
    traces = []
    for label, look in (looks or class_looks(sorted(set(labels)))).items():
        members = np.flatnonzero(names == label)
        symbol: str | list[str] = look.symbol
        if len(hollow):
            symbol = [f"{symbol}-open" if hollow[i] else look.symbol for i in members.tolist()]
        traces.append(
            {
                # SVG, not WebGL: it exports as vectors, and Plotly can move its points smoothly.
                "type": "scatter",
                "mode": "markers",
                "name": plain(label),
                "x": rounded[members, 0].tolist(),
                "y": rounded[members, 1].tolist(),
                "text": [hovers[i] for i in members.tolist()] if hovers else [],
                "marker": {"color": look.colour, "symbol": symbol, "size": 7, "opacity": 0.8},
                "hovertemplate": ("%{text}" if hovers else "") + "<extra>%{fullData.name}</extra>",
            }
        )
    bare = {"range": [-reach, reach], "showgrid": False, "showticklabels": False}
    layout = {
        "xaxis": axis(f"{name} 1", **bare),
        "yaxis": axis(f"{name} 2", **bare),
        "height": 560,
        "legend": {"itemsizing": "constant"},
        "transition": {"duration": 450, "easing": "cubic-in-out"},
        "uirevision": name,
    }
    return Drawing(traces, layout, {"label": labels, "x": rounded[:, 0], "y": rounded[:, 1]})
