"""Getting a run onto the page: found, started by itself, or offered with its cost."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from probing.core import files
from probing.core.errors import ProbingError
from probing.core.result import RunResult
from probing.core.spec import RunSpec
from probing.data import datasets
from probing.models import families
from probing.reporting import request_text, summary
from probing.reporting.text import NeedsDownload
from probing.runs import estimate, lookup, store
from probing.runs.jobs import BOARD, Job, Lane
from probing.ui import address, classroom, notices, work
from probing.ui.background import fetch, follow, start

QUICK_SECONDS = 60


def _key(spec: RunSpec) -> str:
    return f"run-{spec.key}-{files.digest(datasets.locate(spec.data).fingerprint())[:8]}"


def _start_run(spec: RunSpec) -> Job:
    seconds = estimate.estimate(spec).seconds
    classroom.check_job(seconds)
    lane: Lane = "quick" if seconds < QUICK_SECONDS else "long"
    return start(_key(spec), request_text.request(spec), lane, spec, work.run, spec)


def _model_notices(specs: Sequence[RunSpec]) -> None:
    for model in dict.fromkeys(spec.model for spec in specs):
        if notice := families.resolve(model).notice:
            notices.caption(notice)


def _offer(specs: Sequence[RunSpec], costs: Sequence[estimate.Estimate], again: bool) -> None:
    seconds, first = sum(cost.seconds for cost in costs), costs[0]
    per_model = {spec.model: cost for spec, cost in zip(specs, costs, strict=True)}.values()
    disk, download = (
        sum(getattr(c, f) for c in per_model) for f in ("disk_bytes", "download_bytes")
    )
    notices.info(
        f"Not computed yet: {'; '.join(request_text.request(spec) for spec in specs)}. "
        f"It takes up to about {estimate.duration(seconds)} on this machine's CPU, and "
        f"{estimate.size(disk)} of disk"
        + f", after a download of {estimate.size(download)}" * bool(download)
        + "."
    )
    _model_notices(specs)
    with st.container(horizontal=True):
        run = st.button("Try again" if again else "Run", type="primary")
        smaller = [n for n in (4000, 1000, 400, 200) if 3 * n <= first.sentences]
        quick = [
            n for n in smaller if estimate.estimate(specs[0].but(limit=n)).seconds < QUICK_SECONDS
        ]
        for limit in quick[:1] or smaller[-1:]:
            label = f"Quicker: a sample of {limit:,} training sentences"
            st.button(label, on_click=address.put, kwargs={"limit": limit})
    if run:
        for spec in specs:
            _start_run(spec)
        st.rerun()


def results(specs: Sequence[RunSpec]) -> list[RunResult] | None:
    """The runs, if all are there. If not, they are started or offered."""
    found = [lookup.best_known(spec) for spec in specs]
    missing = [spec for spec, result in zip(specs, found, strict=True) if result is None]
    if not missing:
        return [result for result in found if result is not None]
    jobs = [BOARD.get(_key(spec)) for spec in missing]
    idle = [spec for spec, job in zip(missing, jobs, strict=True) if job is None or not job.active]
    stopped = [job for job in jobs if job and job.state in ("failed", "cancelled")]
    for message in dict.fromkeys(job.error for job in stopped):
        notices.error(message) if message else st.caption("Cancelled. What was finished is kept.")
    active = [job for job in jobs if job and job.active]
    if idle:
        costs = [estimate.estimate(spec) for spec in idle]
        with notices.caught():
            if not stopped and sum(cost.seconds for cost in costs) < QUICK_SECONDS:
                active += map(_start_run, idle)
            else:
                _offer(idle, costs, bool(stopped))
    for job in active:
        follow(job, curve=len(specs) == 1)
    return None


def result(spec: RunSpec) -> RunResult | None:
    found = results([spec])
    if found:
        provenance(found[0])
    return found[0] if found else None


def provenance(*shown: RunResult) -> None:
    """Where the runs were computed, with their notes, and a button to recompute shipped ones."""
    specs = [result.spec for result in shown if store.is_precomputed(result)]
    jobs = [job for spec in specs if (job := BOARD.get(_key(spec)))]
    with st.container(horizontal=True, vertical_alignment="center"):
        if specs:
            st.badge("Precomputed", color="gray")
        st.caption(notices.text(summary.provenance(shown[0])), width="content")
        asked = specs and st.button(
            "Recompute",
            type="tertiary",
            icon=":material/refresh:",
            disabled=any(j.active for j in jobs),
        )
        notes = list(dict.fromkeys(warning for result in shown for warning in result.warnings))
        if notes:
            with st.popover(f"Notes ({len(notes)})", type="tertiary"):
                for note in notes:
                    st.markdown(notices.text(note))
    if asked:
        with notices.caught():
            jobs = list(map(_start_run, specs))
    for job in jobs:
        if job.active:
            follow(job)
        elif job.error:
            notices.error(job.error)
    _model_notices([result.spec for result in shown])


@contextmanager
def with_text() -> Iterator[None]:
    """Around a view that needs the sentences: offers their download if they are not here."""
    try:
        yield
    except NeedsDownload as lack:
        notices.info(
            f"This view needs the sentences of {lack.data}, which are not shipped with the scores."
        )
        with notices.caught():
            fetch(f"Download {lack.data}", "fetch-data", work.fetch_data, lack.data)
    except ProbingError as refusal:
        notices.error(refusal)
