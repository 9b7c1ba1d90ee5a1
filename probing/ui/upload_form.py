"""Uploading a table or a treebank, with a preview."""

import tempfile
from pathlib import Path
from typing import Any

import streamlit as st

from probing import experiments
from probing.api import datasets
from probing.core import paths
from probing.core.errors import ProbingError
from probing.core.spec import Columns
from probing.data import splits
from probing.data.corpus import Corpus
from probing.data.readers import reading
from probing.data.readers.labelled import guess_columns
from probing.data.readers.tables import read_table
from probing.reporting.plots.chart import Table
from probing.ui import downloads, notices, show
from probing.ui.uploads import name_box, open_links, stored

_PARTS = {
    "text": "Text",
    "label": "Label",
    "word": "Target word",
    "split": "Split",
    "group": "Group",
}
_PREVIEW = 6


def _remembered(file: Any, purpose: object, compute: Any) -> Any:
    """Reading a large upload again at every click would be slow."""
    known = st.session_state.setdefault("upload", {})
    if known.get("file") != file.file_id:
        known.clear()
        known["file"] = file.file_id
    if purpose not in known:
        with tempfile.TemporaryDirectory() as folder:
            known[purpose] = compute(stored(file, Path(folder)))
    return known[purpose]


def _glimpse(path: Path) -> tuple[Table, Columns] | None:
    if reading.is_treebank(path):
        return None
    table = read_table(path)
    rows = [[cell[:200] for cell in row] for row in table.rows[:_PREVIEW]]
    return Table(f"The first of {len(table.rows):,} rows", table.header, rows), guess_columns(table)


def _account(corpus: Corpus) -> tuple[str, Table, list[str]]:
    counts = ", ".join(f"{label} {count:,}" for label, count in corpus.labels().most_common(20))
    offers = corpus.offers()
    fitting = [one for one in experiments.offered() if one.needs <= offers]
    names = ", ".join(one.task for one in fitting) or "none"
    rows = [
        [
            s.text[:200],
            s.label or " ".join(s.tags)[:200],
            " ".join(s.words[slice(*s.marks.get("word", (0, 0)))]),
        ]
        for s in corpus.sentences[:_PREVIEW]
    ]
    return (
        f"{len(corpus.sentences):,} sentences, {corpus.words:,} words. "
        f"Labels: {counts}. Tasks: {names}.",
        Table("As it is read", ["Sentence", "Label", "Target word"], rows),
        [*corpus.warnings, *splits.overlaps(corpus)],
    )


def upload() -> None:
    st.markdown(
        "A **table** (CSV, TSV, xlsx, JSON Lines or SentEval) needs a text and a label column. A "
        "target word, a split and a group, which is kept on one side of the split, are optional. "
        "A **treebank** is a CoNLL-U file."
    )
    example = paths.ASSETS / "example-table.csv"
    downloads.buttons(
        {"An example table (model-labelled)": (example.name, example.read_bytes)}, "example"
    )
    file = st.file_uploader("Your file")
    if file is None:
        return
    with notices.caught():
        columns = Columns()
        if glimpse := _remembered(file, "glimpse", _glimpse):
            table, guessed = glimpse
            show.table(table)
            chosen = {}
            for place, (part, label) in zip(st.columns(len(_PARTS)), _PARTS.items(), strict=True):
                options = ["", *table.header]
                index = options.index(getattr(guessed, part) or "")
                key = f"{part}-{file.file_id}"
                chosen[part] = place.selectbox(
                    label, options, index, lambda name: name or "(none)", key
                )
            if not (chosen["text"] and chosen["label"]):
                raise ProbingError("Choose the text column and the label column.")
            columns = Columns(**chosen)
        said, read, warnings = _remembered(
            file, columns, lambda p: _account(reading.read_path(p, columns))
        )
        show.table(read)
        st.markdown(notices.text(said))
        for warning in warnings:
            notices.warning(warning)
        name = name_box(file.name, f"name-{file.file_id}")
        if st.button("Save the dataset", type="primary"):
            _remembered(
                file, ("saved", name, columns), lambda path: datasets.save(name, path, columns)
            )
        if ("saved", name, columns) in st.session_state["upload"] and datasets.is_name(name):
            open_links(name)
