"""Sections that appear on more than one page."""

from typing import Any

import pandas as pd
import streamlit as st

from probing.core.result import RunResult
from probing.reporting import curves, geometry, names
from probing.reporting.text import text_of
from probing.runs.jobs import BOARD
from probing.ui import address, background, notices, running, show, work


def view(result: RunResult) -> str:
    titles = {name: names.capital(names.view(result, name)) for name in result.views}
    return address.switch("Vector", "view", titles, ("cell",), quiet=True)


def metric_and_split(result: RunResult) -> tuple[str, str]:
    return (
        address.switch("Metric", "metric", names.titles(curves.metrics(result)), quiet=True),
        address.switch("Split", "split", names.titles(curves.splits(result)), quiet=True),
    )


def projection(result: RunResult, layer: int, chosen: str) -> dict[str, Any]:
    """UMAP, with PCA in its place until the worker has it. Returns the chart's choices."""
    choices: dict[str, Any] = {"layer": layer, "view": chosen}
    with running.with_text():
        sentences = text_of(result).sentences
        with st.container(horizontal=True):
            method = address.switch("Projection", "method", {"umap": "UMAP", "pca": "PCA"})
            colours = {"class": "Class"}
            if "group" in sentences and 1 < sentences["group"].nunique() <= 60:
                colours["group"] = "Verb" if "particle" in result.views else "Group"
            choices |= {
                "method": method,
                "colour": address.switch("Colour by", "colour", colours, quiet=True),
            }
        if method == "umap" and not geometry.has_umap(result, layer, chosen):
            method, job = "pca", BOARD.get(f"umap-{result.id}")
            if (
                job is None
                or job.state == "done"
                or (not job.active and st.button("Try UMAP again"))
            ):
                title = f"UMAP of {names.subject(result)}"
                job = background.start(
                    f"umap-{result.id}", title, "side", result.spec, work.umap, result.folder
                )
            if job.active:
                st.caption("PCA is shown until UMAP arrives. Its first start can take two minutes.")
                background.follow(job, ready=lambda: geometry.has_umap(result, layer, chosen))
            elif job.error:
                notices.error(job.error)
        show.chart(geometry.projection(result, layer, chosen, method, choices["colour"]))
    return choices


def examples(result: RunResult, found: pd.DataFrame) -> None:
    """The sentences of some of a run's predictions, with the word marked."""
    text = text_of(result)
    rows = found.head(show.MOST_EXAMPLES).to_dict("records")
    show.examples(
        (
            (*text.in_place(row["item"]), f"{row['label']}, read as {row['predicted']}")
            for row in rows
        ),
        len(found),
        model=result.spec.model,
        data=result.spec.data,
    )


def test_sentence(sentences: pd.DataFrame, example: int, measure: str = "") -> int | None:
    """Search, sort and choose among sentences that have a text, a length and perhaps a score."""
    orders = {"file": "File order", "short": "Shortest first", "long": "Longest first"}
    orders |= {"best": "Best first", "worst": "Worst first"} if measure else {}
    left, middle, right = st.columns([2, 2, 6])
    with left:
        query = address.get("search")
        st.text_input(
            "Search", placeholder="A word", **address.bound("search", query, ("sentence",))
        )
    with middle:
        order = address.select(
            "Sort", "sort", list(orders), None, orders.__getitem__, ("sentence",)
        )
    found = sentences[sentences["text"].str.contains(query, case=False, regex=False)]
    if order in ("short", "long"):
        found = found.sort_values("length", ascending=order == "short", kind="stable")
    elif order != "file":
        found = found.sort_values(["score", "length"], ascending=[order == "worst", False])
    if found.empty:
        notices.info(f"No test sentence contains “{query}”.")
        return None
    first = example if order == "file" and example in found.index else int(found.index[0])
    number = address.read("sentence", sentences.index.tolist(), first)
    listed = sentences.loc[list(dict.fromkeys([*found.index[:200], number]))]
    titles = {
        i: f"{row['text'][:140]}  (no. {i}"
        + (f", {measure} {names.number(row['score'], 2)})" if measure else ")")
        for i, row in listed.to_dict("index").items()
    }
    with right:
        label = (
            f"Test sentence ({len(found):,}" + ", the first 200 listed" * (len(found) > 200) + ")"
        )
        st.selectbox(
            label, list(titles), format_func=titles.__getitem__, **address.bound("sentence", number)
        )
    return number
