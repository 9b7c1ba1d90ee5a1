"""The dashboard's navigation. `probing serve` and `streamlit run app.py` both start here."""

import streamlit as st
from starlette.middleware import Middleware

from probing.core import paths
from probing.ui import gate, shell

PAGES = ["layers", "geometry", "trees", "sentence", "verbs", "compare", "lessons", "data", "runs"]


def main() -> None:
    st.set_page_config("Probing Lab", str(paths.ASSETS / "icon.svg"), "wide", 270)
    folder = paths.APP / "pages"
    pages = [st.Page(folder / "home.py", title="Start", default=True)]
    pages += [st.Page(folder / f"{name}.py", title=name.capitalize()) for name in PAGES]
    shell.show(st.navigation(pages, position="top"))


# With a callable, and not a script beside pages/, deep links still work after a restart.
app = st.App(main, lifespan=shell.lifespan, middleware=[Middleware(gate.Gate)])
