"""The data page's three parts: uploading, mining, and the datasets that are there."""

import re
import tempfile
import uuid
from pathlib import Path
from typing import Any

import streamlit as st

from probing import files, paths, tasks, work
from probing.data import reading, splits, text
from probing.data.corpus import Corpus
from probing.data.labelled import guess_columns
from probing.data.named import MinedDataset
from probing.data.tables import read_table
from probing.errors import ProbingError
from probing.jobs import BOARD
from probing.plots.chart import Table
from probing.spec import Columns
from probing.store import datasets
from probing.ui import classroom, notices, running, show

_PARTS = {
    "text": "Text",
    "label": "Label",
    "word": "Target word",
    "split": "Split",
    "group": "Group",
}
_PREVIEW = 6


def _stored(file: Any, folder: Path) -> Path:
    """An upload as a file of its own name, which the readers use in their messages."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (re.sub(r"[^\w. -]", "_", file.name)[-80:].strip(". ") or "upload")
    path.write_bytes(file.getbuffer())
    if classroom.current():
        classroom.check_upload(text.unpacked_size(path))
    return path


def _name_box(suggestion: str, key: str) -> str:
    tidy = re.sub(r"[^a-z0-9_]+", "-", suggestion.lower().partition(".")[0]).strip("-_")[:40]
    name = st.text_input("Keep it under the name", tidy or "my-data", max_chars=45, key=key)
    return classroom.upload_prefix() + (name or "").strip().lower().replace(" ", "-")


def _open_links(name: str) -> None:
    st.success(notices.text(f"Saved as {name}."))
    offers = datasets.locate(name).offers
    pages = (
        ["layers", "geometry"] + ["trees"] * ("HEAD" in offers) + ["verbs"] * ("particle" in offers)
    )
    with st.container(horizontal=True):
        for page in pages:
            show.page_link(
                page,
                f"Open in {page.capitalize()}",
                ":material/open_in_new:",
                data=name,
                run="",
                limit="",
            )


def _remembered(file: Any, purpose: object, compute: Any) -> Any:
    """Reading a large upload again at every click would be slow."""
    known = st.session_state.setdefault("upload", {})
    if known.get("file") != file.file_id:
        known.clear()
        known["file"] = file.file_id
    if purpose not in known:
        with tempfile.TemporaryDirectory() as folder:
            known[purpose] = compute(_stored(file, Path(folder)))
    return known[purpose]


def _glimpse(path: Path) -> tuple[Table, Columns] | None:
    if reading.is_treebank(path):
        return None
    table = read_table(path)
    rows = [[cell[:200] for cell in row] for row in table.rows[:_PREVIEW]]
    return Table(f"The first of {len(table.rows):,} rows", table.header, rows), guess_columns(table)


def _account(corpus: Corpus) -> tuple[str, Table, list[str]]:
    counts = ", ".join(f"{label} {count:,}" for label, count in corpus.labels().most_common(20))
    names = ", ".join(task.name for task in tasks.fitting(corpus.offers())) or "none"
    rows = [
        [
            s.text[:200],
            s.label or " ".join(s.tags)[:200],
            " ".join(s.words[slice(*s.marks.get("word", (0, 0)))]),
        ]
        for s in corpus.sentences[:_PREVIEW]
    ]
    return (
        f"{len(corpus.sentences):,} sentences, {corpus.words:,} words. Labels: {counts}. Tasks: {names}.",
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
    show.downloads(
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
        name = _name_box(file.name, f"name-{file.file_id}")
        if st.button("Save the dataset", type="primary"):
            _remembered(
                file, ("saved", name, columns), lambda path: datasets.save(name, path, columns)
            )
        if ("saved", name, columns) in st.session_state["upload"] and datasets.is_name(name):
            _open_links(name)


def _start_mining(uploads: list[Any], path: str, verbs: Any, most: int | None, name: str) -> None:
    if not uploads and not path:
        raise ProbingError("Give some text to mine.")
    datasets.check_name(name)
    classroom.check_job()
    scratch = paths.cache() / "uploads" / uuid.uuid4().hex
    try:
        sources = [_stored(file, scratch / str(i)) for i, file in enumerate(uploads)]
        options = {"max_per_verb": most, "verbs": verbs and _stored(verbs, scratch / "verbs")}
        sources += [Path(path).expanduser()] * bool(path)
        job = running.start(
            f"mine-{name}",
            f"Mining {name}",
            "side",
            None,
            work.mine,
            sources,
            name,
            options,
            scratch,
        )
    except BaseException:
        files.remove(scratch)
        raise
    st.session_state["mining"] = job.key, name


def mine() -> None:
    st.markdown(
        "Finds phrasal and prepositional verbs, with a determiner and a noun after them, in plain "
        "text, CoNLL-U, British National Corpus XML or the Tatoeba export."
    )
    uploads = st.file_uploader("Text to mine", accept_multiple_files=True)
    path = "" if classroom.current() else st.text_input("Or a file or folder on this machine")
    left, right = st.columns(2)
    verbs = left.file_uploader(
        "Your own verbs, in place of the study's 42", help="One a line: give up,phrasal,train"
    )
    with right:
        most = st.number_input("Most sentences for a verb", 1, value=None, placeholder="no cap")
        name = _name_box("my-verbs", "mined-name")
    with notices.caught():
        if st.button("Mine", type="primary"):
            _start_mining(uploads, path.strip(), verbs, most, name)
    key, name = st.session_state.get("mining", ("", ""))
    job = BOARD.get(key)
    if job and job.active:
        running.follow(job)
    elif job and job.error:
        notices.error(job.error)
    elif job and job.state == "done" and datasets.is_name(name):
        _open_links(name)
        for warning in job.value.warnings:
            notices.warning(warning)
        rows = [(c.verb, c.label, c.split or "", c.sentences) for c in job.value.counts]
        show.table(Table("Sentences found, by verb", ["Verb", "Class", "Split", "Sentences"], rows))


def datasets_at_hand() -> None:
    rows = []
    for name in classroom.data():
        with notices.caught():
            dataset = datasets.describe(name)
            size = f"{dataset.sentences:,}" if not isinstance(dataset, MinedDataset) else "varies"
            state = "here" if dataset.at_hand else "downloaded on first use"
            rows.append(
                [dataset.name, Path(dataset.title).name, size, state, dataset.credit or "Your own"]
            )
    show.table(Table("On offer", ["Name", "What", "Sentences", "State", "Credit"], rows))
    if classroom.uploads() and not classroom.current():
        with st.popover("Delete a dataset"):
            name = st.selectbox("Dataset", classroom.uploads())
            if st.button(
                "Delete it for good", type="primary", help="Its saved runs stay, and still open."
            ):
                datasets.delete(name)
                st.rerun()
