"""Sentences that teach something, and their precomputed inspections."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from probing.core import paths
from probing.inspection.findings import Inspection
from probing.runs import store
from probing.runs.result import Run

PRECOMPUTED = paths.ASSETS / "examples.json"


@dataclass(frozen=True)
class Example:
    title: str
    text: str
    look: str
    """What to look for."""
    second: str = ""
    model: str = ""
    """The model that it needs, if it needs one."""


@cache
def examples() -> list[Example]:
    listed = tomllib.loads((paths.ASSETS / "examples.toml").read_text(encoding="utf-8"))
    return [Example(**example) for example in listed["example"]]


@cache
def _stored() -> dict[str, dict[str, Any]]:
    return json.loads(PRECOMPUTED.read_text(encoding="utf-8")) if PRECOMPUTED.exists() else {}


def precomputed(text: str, results: Sequence[Run]) -> Inspection | None:
    """The shipped inspection of this text, if these are the runs that it was made with."""
    usual = all(
        store.is_precomputed(r) and r.spec.data in ("ewt", "starter-verbs") for r in results
    )
    found = _stored().get(results[0].spec.model, {}).get(text) if usual else None
    return Inspection(**found) if found else None
