"""RunSpec to RunResult, layer by layer."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from probing.core import files
from probing.core.errors import ProbingError, disk_faults
from probing.core.progress import Progress, silent
from probing.core.result import Outcome, RunResult, Score, pick
from probing.core.spec import RunSpec
from probing.data import datasets, splits
from probing.data.corpus import Units
from probing.models import families
from probing.models.encoder import Settings
from probing.runs import cache, layouts, lookup, store
from probing.tasks.base import Task

Watcher = Callable[[Sequence[Score]], None]
"""Called with the scores so far, after each layer."""

_LIBRARIES = (
    "probing-lab",
    "torch",
    "transformers",
    "numpy",
    "scipy",
    "scikit-learn",
    "umap-learn",
)


def run(spec: RunSpec, progress: Progress = silent, watch: Watcher | None = None) -> RunResult:
    """The saved run of this request, computed first if there is none."""
    with disk_faults():
        spec = lookup.normalised(spec)
        if found := lookup.saved(spec):
            return replace(found, seconds={"extract": 0.0, "probe": 0.0})
        progress("Reading the data", 0, 0)
        return _compute(lookup.prepare(spec, progress), progress, watch)


def _compute(task: Task, progress: Progress, watch: Watcher | None) -> RunResult:
    import torch

    from probing.models import hardware
    from probing.runs import vectors

    spec, family = task.spec, families.resolve(task.spec.model)
    precision = spec.precision if family.mixed_precision else "float32"
    settings = hardware.choose(spec.device, precision, spec.start_token)
    if family.fingerprint is None:
        families.load(families.resolve(spec.model), settings, progress)
    content = lookup.content(spec)
    folder = lookup.folder(spec, str(content))
    # Layers that an earlier or interrupted run has probed serve this one too.
    key = files.digest(spec.but(layers=None, random_weights=False).key, content, settings.precision)
    progress("Waiting for the same run elsewhere", 0, 0)
    with cache.in_use(key):
        if folder.is_dir():
            return replace(store.read(folder), seconds={"extract": 0.0, "probe": 0.0})
        progress("Scoring the baselines", 0, 0)
        whole = task.baselines()
        parts: list[Outcome] = []
        seconds = {"extract": 0.0, "probe": 0.0}
        for weights in ("trained", "random")[: 1 + spec.random_weights]:
            chosen = replace(settings, random_seed=spec.seed if weights == "random" else None)
            source = vectors.source(family, chosen, spec.pooling, progress)
            found = source.activations(Units(task.corpus.sentences, task.wanted()), spec.layers)
            seconds["extract"] += source.seconds
            layers = list(found.layers)
            stage = "Probing" + (" with random weights" if weights == "random" else "")
            start = time.perf_counter()
            for done, layer in enumerate(layers):
                progress(stage, done, len(layers))
                x = torch.from_numpy(found.layers[layer])
                part = _probed(task, key, weights, layer, partial(x.to, settings.device))
                parts.append(part)
                whole.scores += part.scores
                if watch:
                    watch(whole.scores)
            progress(stage, len(layers), len(layers))
            seconds["probe"] += time.perf_counter() - start
        _assemble(task, whole, parts, found.facts.model_dump(by_alias=True))
        info = _info(task, whole, found.facts.model_dump(by_alias=True))
        info.update(device=hardware.describe(settings.device), precision=settings.precision)
        timed = {name: round(value, 2) for name, value in seconds.items()}
        store.write(folder, whole, {"spec": spec.choices(), "seconds": timed, "info": info})
    return store.read(folder)


def _probed(task: Task, key: str, weights: str, layer: int, x: Callable[[], Any]) -> Outcome:
    folder = cache.entry("layers", key) / f"{weights}-{layer}"
    try:
        return store.read_outcome(folder)
    except (OSError, ValueError, KeyError, TypeError, ProbingError):
        files.remove(folder)  # Absent, or damaged.
    part = task.probe(x())
    part.scores = [score._replace(layer=layer, weights=weights) for score in part.scores]
    if weights == "random":
        part = Outcome(part.scores)
    part.tables = {name: table.assign(layer=layer) for name, table in part.tables.items()}
    part.probes = {f"{layer}/{name}": array for name, array in part.probes.items()}
    part.points = {f"{layer}/{name}": array for name, array in part.points.items()}
    store.write(folder, part, {})
    return part


def _assemble(task: Task, whole: Outcome, parts: Sequence[Outcome], facts: dict[str, Any]) -> None:
    for name in parts[0].tables:
        tables = [part.tables[name] for part in parts if part.tables]
        whole.tables[name] = pd.concat(tables, ignore_index=True)
    for part in parts:
        whole.probes |= part.probes
        whole.points |= part.points
    whole.tables |= task.text()
    if whole.points:
        whole.tables["pca"] = layouts.pca(whole.points)
    task.conclude(whole, facts["left_to_right"])
    model = task.spec.model
    notes = [families.resolve(model).notice, *facts["notes"]]
    if facts["unknown_share"] >= 0.005:
        notes.append(
            f"{facts['unknown_share']:.1%} of the words are unknown to {Path(model).name}."
        )
    if undefined := sorted({score.metric for score in whole.scores if score.value is None}):
        notes.append(f"Undefined on this data, and so null: {', '.join(undefined)}.")
    said = [*task.corpus.warnings, *splits.overlaps(task.corpus), *task.warnings, *whole.warnings]
    whole.warnings = [warning for warning in dict.fromkeys(said + notes) if warning]


def _info(task: Task, whole: Outcome, facts: dict[str, Any]) -> dict[str, Any]:
    spec, corpus = task.spec, task.corpus
    dev = pick(whole.scores, metric=task.metric, split="dev", weights="trained", condition="task")
    own = pick(dev, probe=task.probes[0], view=dev[0].view) if dev else []
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "method": lookup.METHOD,
        "best_layer": max(own, key=lambda score: score.value or 0).layer if own else None,
        "classes": task.classes,
        "model": {"fingerprint": families.resolve(spec.model).fingerprint, **facts},
        "data": {
            "fingerprint": datasets.locate(spec.data).fingerprint(),
            "sentences": dict(Counter(sentence.split for sentence in corpus.sentences)),
            "words": corpus.words,
            "model_labelled": corpus.model_labelled,
            "credit": corpus.credit,
        },
        "versions": {
            name: next((found.version for found in metadata.distributions(name=name)), None)
            for name in _LIBRARIES
        },
    }


def fetch_model(name: str, progress: Progress = silent) -> str:
    """Download a model, and see that it loads. Returns its notice, such as a licence."""
    with disk_faults():
        families.load(families.resolve(name), Settings(), progress)
    families.unload()
    return families.resolve(name).notice


def fetch_data(name: str, progress: Progress = silent) -> str:
    """Download a dataset. Returns its credit."""
    dataset = datasets.locate(name)
    with disk_faults():
        dataset.fetch(progress)
    return dataset.credit
