"""How long a run will take and how much disk it needs, roughly, without importing torch."""

import contextlib
import json
from dataclasses import dataclass

from probing import tasks
from probing.core import paths
from probing.core.spec import RunSpec
from probing.data import datasets
from probing.models import families
from probing.models.model import Outline

_UNKNOWN_MODEL = Outline(13, 768, 500_000_000)
_START_SECONDS = 8
_DOWNLOAD_BYTES_A_SECOND = 15e6
_REFERENCE_GFLOPS = 120
# For one layer of width 768 at the reference speed: seconds in any case, and for 100,000 words.
_LAYER_SECONDS = {"words": (1.3, 2.0), "trees": (1.3, 7.0), "sentences": (0.8, 14.0)}


@dataclass(frozen=True)
class Estimate:
    seconds: float
    disk_bytes: float
    download_bytes: float
    sentences: int


def _gflops() -> float:
    """The fastest matrix product that this machine has measured, once it has."""
    rates = []
    for file in (paths.cache() / "speed").glob("*.json"):
        with contextlib.suppress(OSError, ValueError):
            rates += json.loads(file.read_text()).values()
    return float(max(rates, default=_REFERENCE_GFLOPS))


def estimate(spec: RunSpec) -> Estimate:
    """As if nothing were cached."""
    data, task = datasets.describe(spec.data), tasks.task(spec.task)
    model = families.resolve(spec.model).outline() or _UNKNOWN_MODEL
    sentences = min(data.sentences, round(1.5 * (spec.limit or data.sentences)))
    words = data.words * sentences / data.sentences
    # A block has about 12 width² weights, and a word is about 1.3 pieces.
    extract = (
        2 * 12 * model.hidden_size**2 * (model.layers - 1) * 1.3 * words / 1e9 / _REFERENCE_GFLOPS
    )
    fixed, rate = _LAYER_SECONDS[task.kind]
    layer = (fixed + rate * words / 1e5) * max(0.3, model.hidden_size / 768)
    layer *= (1 + 4 * spec.description_length) * (1 + 4 * spec.cross_validate)
    layer *= 8 if spec.recipe == "published" else 1
    work = (extract + layer * len(spec.layers or range(model.layers))) * (1 + spec.random_weights)
    download = model.download_bytes + (0 if data.at_hand else 70 * data.words)
    vectors = 4 * sentences if task.kind == "sentences" else words
    return Estimate(
        _START_SECONDS + work * _REFERENCE_GFLOPS / _gflops() + download / _DOWNLOAD_BYTES_A_SECOND,
        2 * vectors * model.hidden_size * model.layers * (1 + spec.random_weights),
        download,
        sentences,
    )


def duration(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, round(seconds / 5) * 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
