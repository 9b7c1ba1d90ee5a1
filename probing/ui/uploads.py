"""What the data page's two forms share."""

import re
from pathlib import Path
from typing import Any

import streamlit as st

from probing import experiments
from probing.api import datasets
from probing.data.readers import text
from probing.ui import classroom, notices, show


def stored(file: Any, folder: Path) -> Path:
    """An upload as a file of its own name, which the readers use in their messages."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (re.sub(r"[^\w. -]", "_", file.name)[-80:].strip(". ") or "upload")
    path.write_bytes(file.getbuffer())
    if classroom.current():
        classroom.check_upload(text.unpacked_size(path))
    return path


def name_box(suggestion: str, key: str) -> str:
    tidy = re.sub(r"[^a-z0-9_]+", "-", suggestion.lower().partition(".")[0]).strip("-_")[:40]
    name = st.text_input("Keep it under the name", tidy or "my-data", max_chars=45, key=key)
    return classroom.upload_prefix() + (name or "").strip().lower().replace(" ", "-")


def open_links(name: str) -> None:
    st.success(notices.text(f"Saved as {name}."))
    offers = datasets.resolve(name).offers
    fitting = [one for one in experiments.offered() if one.needs <= offers]
    pages = dict.fromkeys(page for experiment in fitting for page in experiment.pages)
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
