"""What asking for one layer saves, in time and in cache."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.timing import Row, Setup, faster
from probing.api import requests
from probing.core import files
from probing.core.spec import RunSpec

_LAYER = 2


def _cold(model: str, setup: Setup, layers: list[int] | None) -> tuple[float, int]:
    """The seconds of extraction and the bytes of cache of a run in an empty home."""
    spec = RunSpec.of("pos", model, "starter", layers=layers, device=setup.device)
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, PROBING_HOME=home):
        seconds = requests.run(spec).seconds["extract"]
        return seconds, files.size(Path(home) / "cache")


def measure(setup: Setup) -> Iterator[Row]:
    for name, model in setup.models.items():
        _cold(model, setup, [_LAYER])  # The first pass through a model is slower.
        (one, small), (every, large) = (_cold(model, setup, own) for own in ([_LAYER], None))
        cache = f"cache {small / 1e6:.0f} MB against {large / 1e6:.0f} MB"
        yield faster(f"Extraction of layer {_LAYER}, {name}", one, "all layers", every, cache)
