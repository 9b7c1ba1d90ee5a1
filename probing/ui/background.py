"""A background job on the page: starting it, and following it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from probing.core.result import RunResult, Score
from probing.core.spec import RunSpec
from probing.models import families
from probing.reporting import curves
from probing.runs import estimate
from probing.runs.jobs import BOARD, Job, Lane
from probing.ui import classroom, notices, show


def start(
    key: str,
    title: str,
    lane: Lane,
    spec: RunSpec | None,
    task: Callable[..., Any],
    *arguments: Any,
    scratch: Path | None = None,
) -> Job:
    job = Job(key, title, lane, {classroom.visitor()}, spec, scratch)
    return BOARD.submit(job, task, *arguments)


def progress(job: Job) -> None:
    status = job.status()
    left = f", about {estimate.duration(status['left'])} left" if status.get("left") else "…"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        share = min(1.0, status.get("share") or 0.0)
        st.progress(share, notices.text(f"{job.title}. {status['stage']}{left}"))
        if classroom.visitor() in job.owners and st.button("Cancel", key=f"cancel-{job.key}"):
            BOARD.cancel(job, classroom.visitor())
            st.rerun()


@st.fragment(run_every=1.0)
def follow(job: Job, curve: bool = False, ready: Callable[[], bool] = bool) -> None:
    """Show a job's progress, and draw the page again when it ends or is `ready`."""
    if not job.active or ready():
        st.rerun()
    progress(job)
    partial = [Score(*row) for row in job.status().get("scores", ())]
    if curve and partial and job.spec:
        show.figure(curves.scores(RunResult(job.spec, partial)), "partial")


def fetch(label: str, key: str, task: Callable[..., Any], name: str) -> None:
    """A button that starts a download, and then its progress."""
    job = BOARD.get(f"fetch-{name}")
    if not (job and job.active) and st.button(
        notices.text(label), key=key, icon=":material/download:"
    ):
        classroom.check_job()
        job = start(f"fetch-{name}", f"Getting {families.title(name)}", "side", None, task, name)
    if job and job.active:
        follow(job)
    elif job and job.error:
        notices.error(job.error)
