"""Bring data."""

from pathlib import Path

import streamlit as st

from probing.api import datasets
from probing.data import saved
from probing.reporting.plots.chart import Table
from probing.ui import address, classroom, mining_form, notices, show, upload_form

st.title("Bring your own data")
section = address.switch(
    "I want to", "section", {"upload": "Upload a table or treebank", "mine": "Mine verbs from text"}
)
if section == "upload":
    upload_form.upload()
else:
    mining_form.mine()
st.header("Datasets", anchor=False)
rows = []
for name in classroom.data():
    with notices.caught():
        dataset = datasets.resolve(name).measured()
        size = "varies" if dataset.size_varies else f"{dataset.sentences:,}"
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
            saved.delete(name)
            st.rerun()
