"""The shared choices: model, dataset, task, options and layer."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, get_args

import streamlit as st

from probing import tasks
from probing.core.errors import ProbingError
from probing.core.result import RunResult
from probing.core.spec import Pooling, Precision, Recipe, RunSpec
from probing.data import datasets
from probing.inspection import DEFAULT_MODEL
from probing.models import families
from probing.reporting import request_text
from probing.runs import lookup, store
from probing.tasks.base import Task
from probing.ui import address, classroom, notices, running

Suits = Callable[[type[Task]], bool]

_OF_A_RUN = ("run",)
_SWITCHES = {
    "random_weights": ("Random weights", "Also probe the same architecture, untrained."),
    "description_length": ("Description length", "Add online coding and its learning curve."),
    "cross_validate": ("Cross-validation", "Add five folds that keep each group on one side."),
    "clean": ("The study's cleaning", "Lower case, and no punctuation."),
    "start_token": ("Start token", "Add one where the tokenizer adds none, as GPT-2's does not."),
}
_LISTS = {
    "recipe": ("Training recipe", Recipe),
    "pooling": ("Pieces of a word", Pooling),
    "precision": ("Precision", Precision),
}
_NUMBERS = {
    "limit": ("Training sentences", "all"),
    "rank": ("Probe rank", "default"),
    "seed": ("Seed", "0"),
}


def known_models() -> list[str]:
    """Those on offer, then those that the user has runs of."""
    own = [] if classroom.current() else [r.spec.model for r in store.listing(store.root())[0]]
    return list(dict.fromkeys([*classroom.models(), *own]))


def _open_select(
    label: str,
    name: str,
    options: Sequence[str],
    value: str,
    title: Callable[[str], str],
    about: str,
    resets: Sequence[str],
) -> None:
    free = not classroom.current()
    st.selectbox(
        label,
        list(dict.fromkeys([*options, value])),
        format_func=title,
        accept_new_options=free,
        help=about if free else None,
        **address.bound(name, value, resets, lambda typed: typed and typed.strip()),
    )


def model(label: str = "Model", name: str = "model", default: str = DEFAULT_MODEL) -> str:
    options, given = known_models(), address.get(name)
    free = given and given.isprintable() and not classroom.current()
    value = lookup.model_name(given) if free else address.read(name, options, default)
    about = "Choose one, or type any Hugging Face name or a folder."
    _open_select(label, name, options, value, families.title, about, (*_OF_A_RUN, "layer"))
    return value


def _fitting(data: str, suits: Suits) -> list[type[Task]]:
    return [task for task in tasks.fitting(datasets.describe(data).offers) if suits(task)]


def dataset(suits: Suits, default: str = "") -> str:
    """A dataset on which one of the page's tasks can run."""
    options = []
    for name in classroom.data():
        with notices.caught():
            options += [name] * bool(_fitting(name, suits))
    if not options:
        raise ProbingError("None of the datasets on offer suits this page.")
    value, given = default if default in options else options[0], address.get("data")
    if given and classroom.current() and given not in classroom.data():
        address.fall_back("data", value)
    elif given:
        try:
            if _fitting(given, suits):
                value = lookup.data_name(given)
            else:
                notices.caption(f"{datasets.title(given)} does not suit this page.")
        except ProbingError as refusal:
            notices.warning(f"{refusal} Showing {value}.")
            address.put(data=None)
    about = "Choose one, or type the path of a file or folder. The Data page takes uploads."
    resets = (*_OF_A_RUN, "sentence", "feature", "limit", "cell")
    _open_select("Dataset", "data", options, value, datasets.title, about, resets)
    return value


@lru_cache(maxsize=32)
def _features(data: str, fingerprint: str | None, at_hand: bool) -> list[str]:
    return datasets.locate(data).load().feature_names() if at_hand else ["deprel"]


def options(own: frozenset[str]) -> dict[str, Any]:
    """The options that every task has, and the task's `own`."""
    chosen: dict[str, Any] = {}
    with st.expander("Controls and options"):
        for name, (label, about) in _SWITCHES.items():
            if name not in tasks.foreign_options(own):
                default = RunSpec.model_fields[name].default
                chosen[name] = address.toggle(label, name, default, about, _OF_A_RUN)
        for name, (label, kind) in _LISTS.items():
            chosen[name] = address.select(label, name, get_args(kind), resets=_OF_A_RUN)
        for name, (label, empty) in _NUMBERS.items():
            least = int(name != "seed")
            value = address.whole_number(name, least)
            bound = address.bound(name, value, (*_OF_A_RUN, "sentence"))
            st.number_input(label, least, 2**32 - 1, None, placeholder=empty, **bound)
            chosen.update({} if value is None else {name: value})
    return chosen


def opened(suits: Suits) -> RunResult | None:
    """The saved run that the address names, if this page can show it."""
    if not address.get("run"):
        return None
    try:
        result = store.by_id(address.get("run"))
        if not classroom.may_see(result.spec):
            raise ProbingError("That run is not open to you.")
    except ProbingError as refusal:
        notices.warning(refusal)
        address.put(run=None)
        return None
    return result if suits(tasks.task(result.spec.task)) else None


def request(suits: Suits, default_data: str = "") -> tuple[RunSpec, Any]:
    """The chosen run, and the place in the sidebar for the layer slider."""
    name, data = model(), dataset(suits, default_data)
    fitting = {task.name: task for task in _fitting(data, suits)}
    if address.get("task") not in ("", *tasks.tasks()):
        address.fall_back("task", next(iter(fitting)))
    if len(fitting) > 1:
        resets = (*_OF_A_RUN, "metric", "view", "split", "cell", "probe")
        address.select(
            "Task", "task", list(fitting), None, lambda t: fitting[t].title, resets, True
        )
    task = fitting[address.read("task", list(fitting), quiet=True)]
    chosen = {}
    if "feature" in task.options:
        found = datasets.locate(data)
        features = _features(data, found.fingerprint(), found.at_hand)
        chosen["feature"] = address.select(
            "Label", "feature", features, resets=(*_OF_A_RUN, "cell")
        )
    place = st.container()
    return RunSpec.of(
        task=task.name, model=name, data=data, **chosen, **options(task.options)
    ), place


def result_and_layer(suits: Suits, default_data: str = "") -> tuple[RunResult, int]:
    """Show the choices, and return their run. Until there is one, the page stops here."""
    with st.sidebar:
        result = opened(suits)
        if result is not None:
            st.markdown(f"**Saved run**  \n{notices.text(request_text.request(result.spec))}")
            st.button("Choose another", on_click=address.put, kwargs={"run": None})
            place = st.container()
        else:
            spec, place = request(suits, default_data)
    if result is None:
        result = running.result(spec)
    else:
        running.provenance(result)
    with place:
        if result is None:
            if outline := families.resolve(spec.model).outline():
                address.layer(range(outline.layers), outline.layers // 2)
            st.stop()
        return result, address.layer(result.layers, result.usual_layer)


def random_weights() -> bool:
    """Whether to draw the untrained twin, of a run that has it."""
    return address.get("random_weights") == "1" or bool(address.get("run"))
