"""The parts of the surprisal page: conditions, suites, reading times and a pasted text."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from probing import experiments
from probing.data.psycholinguistics import SYNTAXGYM, UCL
from probing.experiments.surprisal import WORDS, design, figures
from probing.experiments.surprisal.base import MEASURES
from probing.models import families
from probing.reporting import names, report
from probing.runs.result import Run
from probing.ui import address, downloads, inspector, notices, parts, show, sidebar

_EXAMPLE = "While the man hunted the deer ran into the woods."
_SUITES = """
| The name begins with | What is tested |
|---|---|
| center_embed | A clause inside another: each verb must suit its own subject |
| cleft | *What she did was…* asks for a verb, and *What she ate was…* for a noun |
| fgd | Filler and gap: after *I know what*, a phrase must be missing later on |
| mvrr | A garden path in which a relative clause looks like the main verb |
| nn-nv-rpl | *The company supplies…*, where *supplies* may be a noun or a verb |
| npi | Words such as *any* and *ever* need a negation in the right place |
| npz | A garden path in which a subject looks like an object |
| number | A verb agrees with its subject, past another noun |
| reflexive | *Herself* or *themselves* agrees with the subject, past another noun |
| subordination | A clause that begins with a word such as *as* needs a main clause |

The endings name variants, such as *prep*, *src* and *orc* for a prepositional phrase, a subject
relative clause or an object relative clause in between. Three suites are not in the mean, since
the published mean leaves them out.
"""


def _findings(runs: Sequence[Run]) -> None:
    for run in show.named(runs):
        parts.finding(run, experiments.of(run.spec).finding(run))
    _credit(runs)


def _credit(runs: Sequence[Run]) -> None:
    if credit := report.credit(*runs):
        notices.caption(f"Data: {credit}.")


def _measure() -> str:
    return address.read("measure", list(MEASURES))


def conditions(runs: Sequence[Run]) -> None:
    first = runs[0]
    address.switch(
        "A word's surprisal", "measure", {k: names.capital(v) for k, v in MEASURES.items()}
    )
    st.caption(
        "Most models read a word in pieces, called tokens. The whole word's surprisal also counts "
        "that the word ends there. For a model that reads whole words, the two are the same."
    )
    measure, groups = _measure(), figures.groups(first)
    if figures.has_people(first):
        st.markdown(
            "In a **garden path**, such as *the horse raced past the barn fell*, the beginning "
            "misleads, until a **critical word** (*fell*) shows the mistake. Each is compared with "
            "an unambiguous twin (*the horse that was raced…*). In MV/RR a relative clause looks "
            "like the main verb. In NP/S and NP/Z a subject looks like an object."
        )
    for warning in first.warnings:
        if design.LACKING in warning:
            notices.warning(warning)
    show.of(runs, "scores", measure=measure)
    for run in show.named(runs):
        said = figures.finding(run, measure)
        parts.finding(run, f"{names.model(run)}: {said}" if len(runs) > 1 else said)
    if figures.has_people(first):
        show.of(runs, "people")
    _credit(runs)
    if groups:
        with st.container(width=300):
            group = address.select("Group", "group", groups, quiet=True) if groups[1:] else None
        show.of(runs, "curves", group=group, measure=measure)
        parts.all_scores(*runs)
    _words(runs, measure)


def _words(runs: Sequence[Run], measure: str) -> None:
    st.header("Word by word", anchor=False)
    whole = {run.spec.model: run for run in runs if "text" in experiments.of(run.spec).figures(run)}
    if not whole:
        st.caption(
            "A precomputed run holds none of this dataset's text. To get every word, choose "
            "Recompute above, or the dataset starter-garden-paths."
        )
        return
    titles = {name: names.model(run) for name, run in whole.items()}
    run = whole[address.switch("Model", "of", titles, quiet=True)]
    label, file = next(iter(experiments.of(run.spec).exports(run, None).items()))
    downloads.buttons({label: file}, "surprisals")
    box = st.container()
    part = show.page_of(len(run.table(WORDS.name)), figures.SHOWN_WORDS, run.id)
    with box:
        show.of(run, "text", start=part.start, measure=measure)


def suites(runs: Sequence[Run]) -> None:
    st.markdown(
        "A **test suite** has sentences that differ in one point of grammar, and a formula that "
        "says where a model should be the more surprised. An item passes if the formula holds."
    )
    _findings(runs)
    if runs[0].spec.data == SYNTAXGYM.name:
        with st.expander("What the suites' names mean"):
            st.markdown(_SUITES)
    show.of(runs, "scores")
    _offer_the_words(runs)


def _offer_the_words(runs: Sequence[Run]) -> None:
    if "data" in (chosen := parts.subject(runs[0])):
        choices = {"task": "surprisal", "data": chosen["data"], "run": None}
        models = "|".join(run.spec.model for run in runs)
        st.button(
            "Get each word's surprisal", on_click=address.put, kwargs=choices | {"models": models}
        )


def reading(runs: Sequence[Run]) -> None:
    st.markdown(
        "Long and rare words take longer to read. Does surprisal tell anything beyond that? The "
        "**gain** is how much better it predicts the times of texts that the fit has not seen."
    )
    if runs[0].spec.data == UCL.name and "columns" not in runs[0].spec.chosen:
        st.caption(
            "These are first-pass times: how long the eyes stay on a word before they first leave "
            "it. A skipped word counts as 0 ms, so the means are short."
        )
    _findings(runs)
    show.of(runs, "fit")
    show.of(runs, "scores")
    show.of(runs, "times")
    show.of(runs, "layers")
    _offer_the_words(runs)


def _scored(model: str, text: str) -> tuple[pd.DataFrame, bool]:
    from probing.experiments.lens import guesses
    from probing.experiments.surprisal import typed

    loaded = guesses.loaded(families.resolve(model), None)[0]
    return typed.of(loaded, text), loaded.mask is not None


def pasted(run: Run | None) -> None:
    """Shade a pasted text. The model starts as that of the page's first `run`."""
    usual = run.spec.model if run and inspector.has_model(run) else "lstm-small"
    with st.container(width=300):
        model = sidebar.model("Read by", "reader", usual)
    with st.form("pasted", border=False):
        text = st.text_area("Your text", key=address.in_form("passage", _EXAMPLE))
        st.form_submit_button(
            "Score it", on_click=address.submitted, args=("passage",), type="primary"
        )
    if "passage" not in st.query_params:
        return
    words, masked = inspector.answer(model, _scored, model, text)
    about = {"model": show.titles().get(model, families.title(model))}
    show.chart(replace(figures.shaded("Your text", [words], _measure()), about=about))
    show.chart(replace(figures.expected(words, masked), about=about))
