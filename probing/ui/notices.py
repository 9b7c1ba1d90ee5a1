"""Messages on the page, in which users' text stays text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from probing.core.errors import ProbingError, disk_faults
from probing.ui import classroom


def text(value: object) -> str:
    """Markdown that shows exactly this."""
    # Streamlit rewrites :smile:, -> and addresses even when they are escaped, so an unseen
    # character goes into them.
    parted = re.sub(
        r":(?=[\w+/-]+:)|(?<=\s)[<>~-](?=[=>-]+\s)|:(?=//)|(?<=www)(?=\.)|(?<=\w)@",
        "\\g<0>\u2060",
        " ".join(str(value).split()),
    )
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", parted)


def message(value: object) -> str:
    """Markdown for one of the product's messages, as far as this visitor may read it."""
    return text(classroom.private(str(value)))


def caption(value: object) -> None:
    st.caption(message(value))


def info(value: object) -> None:
    st.info(message(value))


def warning(value: object) -> None:
    st.warning(message(value))


def error(value: object) -> None:
    st.error(message(value))


@contextmanager
def caught() -> Iterator[None]:
    """Show a refusal in place of what it cut short, and go on."""
    try:
        with disk_faults():
            yield
    except ProbingError as refusal:
        error(refusal)
