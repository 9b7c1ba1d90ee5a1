"""One or two inspected sentences, side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from html import escape

import numpy as np
import streamlit as st

from probing.inspection import charts as views
from probing.reporting import trees
from probing.ui import address, notices, show
from probing.ui.inspector import Side

_FRAME_SECONDS = 0.9


def _columns(sides: Sequence[Side]) -> Iterator[tuple[Side, Side | None]]:
    """Each side and the other one, inside its own column."""
    for i, column in enumerate(st.columns(len(sides))):
        with column:
            yield sides[i], sides[1 - i] if len(sides) == 2 else None


def by_layer(sides: Sequence[Side]) -> None:
    """The slider and what moves with it. Every layer is computed already, so nothing waits."""
    playing = st.session_state.get("playing", False)
    st.session_state["frame-due"] = False
    st.fragment(_moving, run_every=_FRAME_SECONDS if playing else None)(
        sides, playing, st.session_state["shown"]
    )


def _moving(sides: Sequence[Side], playing: bool, shown: int) -> None:
    state, first = st.session_state, sides[0].found
    state["shown"] = shown
    if playing and state["frame-due"]:
        later = [
            n for n in first.layers if n > address.read("layer", first.layers, first.best_layer)
        ]
        if not later:
            state["playing"] = False
            st.rerun()
        address.put(layer=later[0])
    state["frame-due"] = True
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if st.button(
            "Pause" if playing else "Play",
            icon=f":material/{'pause' if playing else 'play_arrow'}:",
        ):
            state["playing"] = not playing
            if not playing:
                address.put(layer=first.layers[0])
            st.rerun()
        with st.container():
            layer = address.layer(first.layers, first.best_layer)
    at = {id(side): views.like_layer(layer, first, side.found) for side in sides}
    top = max(views.longest_distance(side.found, side.sentence, at[id(side)]) for side in sides)
    for side, other in _columns(sides):
        _tree(side, at[id(side)], other, at.get(id(other), 0), top)
    if len(sides) == 2 and sides[0].found.words == sides[1].found.words:
        matrices = [side.found.distances.get(at[id(side)]) for side in sides]
        if None not in matrices:
            gap = np.array(matrices[0]) - np.array(matrices[1])
            show.chart(
                trees.difference(
                    "The left side's distances minus the right side's", gap, first.words
                )
            )


def _tree(side: Side, layer: int, other: Side | None, other_layer: int, top: float) -> None:
    found, charts = side.found, []
    if layer in found.heads:
        reading = "Dotted arcs hang the punctuation on afterwards."
        if other is not None:
            reading = f"Dashed orange arcs are not in the other tree. {reading}"
        elif side.sentence.heads:
            reading = "Dashed orange arcs are missed (above) or wrong (below)."
        show.trees(
            f"The tree in layer {layer} of {found.model}",
            views.arcs(
                found,
                side.sentence,
                side.truth,
                layer,
                (other.found, other_layer) if other else None,
            ),
            reading,
            {"CoNLL-U": ("sentence.conllu", partial(found.conllu, layer))},
        )
        charts += views.matrices(found, side.sentence, side.truth, layer, top)
    if layer in found.depths:
        charts.append(trees.depth_chart(side.sentence, side.truth, found.depths[layer], layer))
    show.charts(charts, 1 if other else 3)


def all_layers(sides: Sequence[Side]) -> None:
    st.session_state["shown"] += 100  # Clear of the keys that the moving part may come to use.
    for side, other in _columns(sides):
        found = side.found
        if found.tags.labels:
            show.chart(views.tags(found, side.sentence, side.truth, other.found if other else None))
        if found.feature:
            show.chart(
                views.label_grid("Predicted relation or feature", found.feature, found.words)
            )
    for side, _ in _columns(sides):
        if side.found.classes:
            show.chart(views.classes(side.found.classes))


def pieces(sides: Sequence[Side]) -> None:
    for side, other in _columns(sides):
        found = side.found
        same = views.counterparts(found, other.found) if other else {}
        cards = []
        for i, (word, parts) in enumerate(zip(found.words, found.pieces, strict=True)):
            differs = other and (
                i not in same
                or (other.found.words[same[i]], len(other.found.pieces[same[i]]))
                != (word, len(parts))
            )
            spans = "".join(f"<span>{escape(piece)}</span>" for piece in parts)
            cards.append(
                f'<div class="{"differs" if differs else ""}">{escape(word)}<br>{spans}</div>'
            )
        st.html(f'<div class="pieces">{"".join(cards)}</div>')
        notices.caption(
            " ".join([f"Each word, over the pieces that {found.model} reads.", *side.notes])
        )
