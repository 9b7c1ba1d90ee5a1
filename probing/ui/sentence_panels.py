"""One or two inspected sentences, side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from html import escape

import numpy as np
import streamlit as st

from probing.inspection import charts as views
from probing.inspection.findings import Inspection
from probing.reporting import trees
from probing.ui import address, notices, show
from probing.ui.inspector import Side

_FRAME_SECONDS = 0.9


def _columns(sides: Sequence[Side]) -> Iterator[tuple[Side, Side | None]]:
    """Each side and the other one, inside its own column."""
    for i, column in enumerate(st.columns(len(sides))):
        with column:
            show.about(sides[i].found.model)
            yield sides[i], sides[1 - i] if len(sides) == 2 else None


def by_layer(sides: Sequence[Side]) -> None:
    """The slider and what moves with it. Every layer is computed already, so nothing waits."""
    # The layers still to be played are kept here, since the address and the slider come back from
    # the browser, and may be several frames old.
    playing = bool(st.session_state.setdefault("frames", []))
    st.session_state["frame-drawn"] = False
    st.fragment(_moving, run_every=_FRAME_SECONDS if playing else None)(
        sides, st.session_state["shown"]
    )


def _slider(first: Inspection) -> int:
    """The chosen layer, or while playing the next one."""
    state = st.session_state
    frames = state["frames"] = [layer for layer in state["frames"] if layer in first.layers]
    pressed = st.button(
        "Pause" if frames else "Play", icon=f":material/{'pause' if frames else 'play_arrow'}:"
    )
    if frames and (pressed or (state["frame-drawn"] and len(frames) == 1)):
        address.put(layer=frames[0])
        state["frames"] = []
        st.rerun()
    if pressed:
        state["frames"] = list(first.layers)
        st.rerun()
    with st.container():
        if not frames:
            if state["frame-drawn"] and "address-layer" in state:  # Perhaps a frame's late call.
                address.put(layer=state["address-layer"])
            return address.layer(first.layers, first.best_layer)
        del frames[: state["frame-drawn"]]
        address.put(layer=frames[0])
        st.select_slider("Layer", first.layers, frames[0], disabled=True)
        return int(frames[0])


def _moving(sides: Sequence[Side], shown: int) -> None:
    st.session_state["shown"], first = shown, sides[0].found
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        layer = _slider(first)
    st.session_state["frame-drawn"] = False
    at = {id(side): views.like_layer(layer, first, side.found) for side in sides}
    top = max(views.longest_distance(side.found, side.sentence, at[id(side)]) for side in sides)
    for side, other in _columns(sides):
        _tree(side, at[id(side)], other, at.get(id(other), 0), top)
    if len(sides) == 2 and sides[0].found.words == sides[1].found.words:
        matrices = [side.found.distances.get(at[id(side)]) for side in sides]
        if None not in matrices:
            show.about(*(side.found.model for side in sides))
            gap = np.array(matrices[0]) - np.array(matrices[1])
            show.chart(
                trees.difference(
                    "The left side's distances minus the right side's", gap, first.words
                )
            )
    st.session_state["frame-drawn"] = True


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
