"""Bring data."""

import streamlit as st

from probing.ui import address, bringing

st.title("Bring your own data")
section = address.switch(
    "I want to", "section", {"upload": "Upload a table or treebank", "mine": "Mine verbs from text"}
)
if section == "upload":
    bringing.upload()
else:
    bringing.mine()
st.header("Datasets", anchor=False)
bringing.datasets_at_hand()
