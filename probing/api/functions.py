"""The public functions. Each imports what it needs when called, so `import probing` is quick."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probing.core.errors import ProbingError, disk_faults
from probing.core.result import RunResult
from probing.core.spec import Device, Pooling, Precision, RunSpec

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from probing.data.corpus import Sentence
    from probing.inspection import Inspection

Name = str | os.PathLike[str]


def run(task: str, model: Name, data: Name, *, progress: bool = True, **options: Any) -> RunResult:
    """Probe a model's layers, and save the run. A run that is already saved is returned at once.

    The options are those of `probing run`, with underscores: layers, limit, seed, device,
    precision, pooling, start_token, recipe, rank, random_weights, description_length, feature,
    clean, cross_validate, and columns, a dict with any of text, label, word, split and group.
    Progress goes to stderr.
    """
    from probing.core import terminal
    from probing.runs import runner

    spec = RunSpec.of(task=task, model=os.fspath(model), data=os.fspath(data), **options)
    with terminal.progress(shown=progress) as report:
        return runner.run(spec, report)


def open_run(run: Name) -> RunResult:
    """A saved run, by its id or its folder, or from an exported file, which is imported."""
    from probing.runs import bundles, store

    path = Path(run)
    if path.is_file():
        return bundles.import_run(path)
    return store.read(path.absolute()) if path.is_dir() else store.by_id(os.fspath(run))


def words(text: str) -> list[str]:
    """Divide a text into words as the English UD treebanks do: "Don't" is "Do" and "n't"."""
    from probing.data.words import split_words

    return list(split_words(text).words)


def _sentence(number: int, given: str | Sequence[str]) -> Sentence:
    from probing.data.corpus import spaced
    from probing.data.words import split_words

    if not isinstance(given, Iterable) or not all(isinstance(word, str) for word in given):
        raise ProbingError(f"sentences[{number}] is neither a string nor a list of strings.")
    sentence = split_words(given) if isinstance(given, str) else spaced(given)
    if not sentence.words:
        raise ProbingError(f"sentences[{number}] has no words. Remove it.")
    return sentence


def embed(
    sentences: Iterable[str | Sequence[str]],
    model: Name,
    *,
    precision: Precision = "auto",
    device: Device = "auto",
    pooling: Pooling = "mean",
    start_token: bool = False,
) -> list[NDArray[np.float32]]:
    """One (layers, words, width) array a sentence. Layer 0 is the embedding layer.

    A list of words has a space between each two. A string is divided by `words`, and keeps its
    own spacing.
    """
    if isinstance(sentences, str):
        raise ProbingError("embed takes a list of sentences. Put the string in a list.")
    given = [_sentence(number, sentence) for number, sentence in enumerate(sentences)]
    chosen = {"precision": precision, "device": device, "pooling": pooling}
    spec = RunSpec.of(task="embed", model=os.path.expanduser(model), data="given", **chosen)

    from probing.models import extraction, families, hardware

    with disk_faults():
        encoder = families.load(
            families.resolve(spec.model), hardware.choose(device, precision, start_token)
        )
    return [a.numpy() for a in extraction.Extraction(encoder, given, None, pooling).arrays()]


def gdv(points: ArrayLike, labels: ArrayLike, *, seed: int = 0) -> float:
    """The Generalized Discrimination Value of (points, dimensions): 0 is no separation, -1 strong.

    A class of one is left out, and past 10,000 points a sample is taken, each with a warning.
    """
    import numpy as np

    from probing.metrics import gdv as metric

    try:
        x = np.asarray(points, np.float32 if getattr(points, "dtype", 0) == np.float32 else float)
    except (TypeError, ValueError):
        raise ProbingError("points must be numbers, with as many for each point.") from None
    x, names = x[:, None] if x.ndim == 1 else x, np.asarray(labels).astype(str)
    if x.ndim != 2 or not x.shape[1] or names.shape != x.shape[:1]:
        raise ProbingError(
            f"Expected points of shape (n, dimensions) and n labels, but got {x.shape} and "
            f"{names.shape}."
        )
    if not np.isfinite(x).all():
        raise ProbingError("points holds NaN or infinity. Remove those points.")
    rows, kept, notes = metric.usable(names, seed)
    if not len(kept):
        raise ProbingError(notes[0])
    for note in notes:
        warnings.warn(note, stacklevel=2)
    z = metric.z_scores(x, rows, kept, x.dtype)
    # Many dimensions average float32's rounding away; few points cost nothing in float64.
    narrow = z.shape[1] >= 64 and len(z) > 1000
    return metric.gdv_of_z_scores(z.astype(np.float32 if narrow else float), [names[kept]])[0]


def inspect(
    text: str, model: Name | None = None, *, run: RunResult | Name | None = None
) -> Inspection:
    """What probes read from one sentence, given as text or CoNLL-U, in each layer.

    The probes are those fitted on EWT, or those of `run`. The model is `run`'s, or else BERT.
    """
    from probing import inspection

    chosen = run if run is None or isinstance(run, RunResult) else open_run(run)
    name = None if model is None else os.fspath(model)
    with disk_faults():
        return inspection.inspect(text, inspection.probe_runs(name, chosen))
