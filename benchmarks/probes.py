"""One layer's probes on full EWT, against scikit-learn and the published recipe."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from benchmarks.timing import Row, Setup, faster, timed
from probing import lookup, vectors
from probing.metrics.trees import squared_distances
from probing.models import hardware
from probing.probes.linear import Linear
from probing.progress import silent
from probing.spec import RunSpec


def middle_layer(setup: Setup, task_name: str, offset: int = 0) -> tuple[str, Any, torch.Tensor]:
    """A name for the first model's middle layer, the task on EWT, and the layer's vectors."""
    name, source = next(iter(setup.models.items()))
    task = lookup.prepare(RunSpec(task=task_name, model=source, data="ewt"))
    settings = hardware.choose(setup.device, "auto")
    found, _ = vectors.extract(task.spec, settings, task.corpus.sentences, None, silent)
    layer = len(found.layers) // 2 + offset
    return (
        f"{name} layer {layer}",
        task,
        torch.from_numpy(np.array(found.layers[layer])).to(setup.device),
    )


def _tags(setup: Setup) -> Row:
    name, task, x = middle_layer(setup, "pos")
    rows = {split: torch.from_numpy(part).to(x.device) for split, part in task._rows.items()}
    targets, train, test = task._targets, task._rows["train"], task._rows["test"]
    fit = partial(Linear(len(task.classes)).fit, x, torch.from_numpy(targets).to(x.device))
    ours, probes = timed(lambda: fit(rows["train"], rows["dev"]), 2)
    raw = x.cpu().numpy().astype(np.float32)
    scaled = (raw - raw[train].mean(0)) / raw[train].std(0)
    given = scaled[train]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It stops at its default of 100 iterations.
        theirs, twins = timed(
            lambda: [LogisticRegression().fit(given, y) for y in targets[train].T]
        )
    scores = [
        f"{label} {(probe.predict(x, rows['test']) == y).mean():.4f} "
        f"against {twin.score(scaled[test], y):.4f}"
        for label, probe, twin, y in zip(
            ("task", "control"), probes, twins, targets[test].T, strict=True
        )
    ]
    return faster(
        f"Tag probe and control, {name}",
        ours,
        "scikit-learn, standardised",
        theirs,
        "; ".join(scores),
    )


def _distance(setup: Setup) -> Row:
    name, task, x = middle_layer(setup, "distance")
    fitter, part = task._fitter("task", x), task._parts["test"]
    seconds, uuas = [], []
    for published in (False, True):
        spent, probe = timed(partial(fitter.fit, x, 64, 0, published))
        points = probe.project(x, torch.from_numpy(part.rows).to(x.device))
        predicted = [squared_distances(own) for own in np.split(points, part.lengths.cumsum()[:-1])]
        seconds.append(spent)
        uuas.append(
            part.estimate(task.tallies(part, task._gold["test", "task"], predicted)["uuas"]).value
        )
    scores = f"UUAS {uuas[0]:.4f} against {uuas[1]:.4f}"
    return faster(f"Distance probe, {name}", seconds[0], "the published recipe", seconds[1], scores)


def measure(setup: Setup) -> Iterator[Row]:
    yield _tags(setup)
    yield _distance(setup)
