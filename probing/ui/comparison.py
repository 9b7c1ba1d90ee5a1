"""The choice of several models, and their runs."""

import streamlit as st

from probing.core.errors import ProbingError
from probing.core.options import declared
from probing.core.spec import RunSpec
from probing.models import families
from probing.studies.recurrence import compare
from probing.tasks.base import Task
from probing.ui import address, classroom, running, sidebar


def _models() -> list[str]:
    known, free = sidebar.known_models(), not classroom.current()
    if not free and not set(address.several("models")) <= set(known):
        address.fall_back("models", "the class's models")
    usual = [
        m for m in dict.fromkeys([*compare.DEFAULT_MODELS, address.get("model")]) if m in known
    ]
    given = address.several("models", usual if len(usual) > 1 else known[:2])
    names = (families.resolve(name).name for name in given if name.isprintable())
    chosen = list(dict.fromkeys(names))[:4]
    options = list(dict.fromkeys([*known, *chosen]))
    address.multiselect("Models", "models", options, chosen, families.title, free=free, most=4)
    return chosen


def compared_runs() -> compare.Runs:
    """Show the choice of several models, and return their runs. Until then, the page stops here."""
    with st.sidebar:
        offered = sidebar.on_page("trees")
        models, data = _models(), sidebar.dataset(offered, "ewt")
        chosen = sidebar.options(declared(RunSpec, Task), offered[0])
    if len(models) < 2:
        raise ProbingError("A comparison takes two to four models. Add one in the sidebar.")
    specs = [
        RunSpec.of(task=t, model=m, data=data, **chosen) for m in models for t in compare.TASKS
    ]
    found = running.results(specs)
    if found is None:
        st.stop()
    running.provenance(*found)
    titles = compare.titles(models)
    return {t: {titles[r.spec.model]: r for r in found if r.spec.task == t} for t in compare.TASKS}
