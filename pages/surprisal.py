"""Is it surprised where people are?"""

import streamlit as st

from probing.core.spec import Columns
from probing.data import named
from probing.ui import (
    address,
    classroom,
    comparison,
    notices,
    sidebar,
    surprisal_panels,
    takeaway,
    upload_form,
)

SECTIONS = {
    "surprisal": ("Words and conditions", "sap", ["gpt2"], surprisal_panels.conditions),
    "suites": ("Test suites", "syntaxgym", ["gpt2", "lstm-small"], surprisal_panels.suites),
    "reading": ("Reading times", "ucl", ["gpt2", "lstm-small"], surprisal_panels.reading),
}
"""For each task: its title, the dataset and the models on which it opens, and what draws it."""

st.title("Is it surprised where people are?", anchor="results")
st.markdown(
    "A word's **surprisal** is how unexpected it is for the model, in bits: each bit halves its "
    "probability. People slow down on words that they did not expect, so the two can be compared. "
    "Below you can also [paste a text](#your-text) or [upload stimuli](#your-stimuli)."
)
opened = sidebar.opened("surprisal")
if opened:
    task = opened.spec.task
else:
    titles = {name: section[0] for name, section in SECTIONS.items()}
    resets = ("group", "critical_region", "summed", "context")
    task = address.switch("Look at", "task", titles, resets, quiet=True)
_, data, models, draw = SECTIONS[task]
(experiment,) = (one for one in sidebar.on_page("surprisal") if one.task == task)
runs = []
with notices.caught():
    runs = comparison.runs_of("surprisal", experiment, models, data)
if runs:
    draw(runs)

st.header("A text of your own", anchor="your-text")
pasting = st.container()
st.header("Your own stimuli", anchor="your-stimuli")
st.markdown(
    "Upload plain text, a suite in SyntaxGym's format, or a table with a text, a region or a word "
    "in each row. Your rows come back with their surprisal. With the columns `item`, `condition`, "
    "`sentence` and `critical` (the critical word), the conditions are compared. With a word and "
    "its reading time in each row, you see whether surprisal predicts the times."
)
upload_form.receive(Columns(rows="texts"))
if (uploaded := address.get("data")) in classroom.uploads():
    st.info(
        f"{notices.text(named.title(uploaded))} is open. Its progress and results are "
        "[at the top of this page](#results)."
    )
foot = st.container()
if runs:
    with foot:
        takeaway.of_models(runs)

# Last, since the page stops here if the model must first be downloaded.
with pasting, notices.caught():
    surprisal_panels.pasted(runs[0] if runs else None)
