"""From a request to the saved run that answers it, without importing torch."""

import os
from itertools import product
from pathlib import Path

from probing import tasks
from probing.core.errors import ProbingError
from probing.core.progress import Progress, silent
from probing.core.result import RunResult
from probing.core.spec import RunSpec
from probing.data import datasets, splits
from probing.models import families
from probing.runs import store
from probing.tasks.base import Task

METHOD = 2
"""Raise this with any change that changes scores: saved runs still open, but are not reused."""

ADDITIONS = ("random_weights", "description_length", "cross_validate")
"""Options that add scores and change none."""


def _absolute(name: str) -> str:
    path = os.path.expanduser(name)
    return os.path.abspath(path) if os.path.exists(path) else name


def model_name(name: str) -> str:
    return families.resolve(name).name


def data_name(name: str) -> str:
    return name if datasets.is_name(name) else _absolute(name)


def normalised(spec: RunSpec) -> RunSpec:
    """With absolute paths, and refused if it sets an option that its task does not have."""
    task = tasks.task(spec.task)
    for option in sorted(spec.choices().keys() & tasks.foreign_options(task.options)):
        owners = [other.name for other in tasks.tasks().values() if option in other.options]
        raise ProbingError(
            f"The option {option.replace('_', '-')} does not apply to the task {spec.task}, "
            f"only to {', '.join(owners)}. Leave it out."
        )
    return spec.but(model=model_name(spec.model), data=data_name(spec.data))


def content(spec: RunSpec) -> str | None:
    """A hash of the method, the model's weights and the data. None before their download."""
    data = datasets.locate(spec.data).fingerprint()
    model = families.resolve(spec.model).fingerprint
    return store.suffix(METHOD, model, data) if model and data else None


def folder(spec: RunSpec, content: str) -> Path:
    return store.root() / f"{store.prefix(spec)}{content}"


def saved(spec: RunSpec) -> RunResult | None:
    """The user's own run of just this request, on today's model and data."""
    current = content(spec)
    return store.read(found) if current and (found := folder(spec, current)).is_dir() else None


def _answers(spec: RunSpec, where: Path) -> list[RunResult]:
    """The runs of this request, and of those that ask for further scores as well."""
    free = [option for option in ADDITIONS if not getattr(spec, option)]
    richer = (
        spec.model_copy(update=dict(zip(free, values, strict=True)))
        for values in product((False, True), repeat=len(free))
    )
    return store.listing(where, tuple(map(store.prefix, richer)))[0]


def own(spec: RunSpec) -> RunResult | None:
    """A run of the user's that answers this request, even if its model has left the machine."""
    for result in _answers(spec, store.root()):
        data = datasets.locate(spec.data).fingerprint()
        model = families.resolve(spec.model).fingerprint
        if (
            result.info["method"] == METHOD
            and data in (None, result.info["data"]["fingerprint"])
            and model in (None, result.info["model"]["fingerprint"])
        ):
            return result
    return None


def best_known(spec: RunSpec) -> RunResult | None:
    """A run to show for this request: the user's own, or else a precomputed one."""
    return own(spec) or next(iter(_answers(spec, store.PRECOMPUTED)), None)


def prepare(spec: RunSpec, progress: Progress = silent) -> Task:
    """The task, on its divided and sampled data."""
    kind = tasks.task(spec.task)
    corpus = datasets.locate(spec.data).load(spec.columns, progress)
    kind.check(corpus)
    corpus = splits.divide(corpus, spec.seed, need_dev=kind.kind != "sentences")
    return kind(splits.sample(corpus, spec.limit, spec.seed), spec)
