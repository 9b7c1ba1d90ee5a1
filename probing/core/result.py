"""RunResult: a run's scores, and the way to everything else that it saved."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from probing.core.errors import ProbingError
from probing.core.spec import RunSpec

if TYPE_CHECKING:
    import pandas as pd


class Score(NamedTuple):
    """One row of the tidy table. The fields before `value` identify it."""

    layer: int | None
    view: str
    weights: str | None
    probe: str | None
    condition: str
    metric: str
    split: str
    value: float | None
    low: float | None = None
    high: float | None = None


def number(value: float) -> float | None:
    return round(float(value), 8) if math.isfinite(value) else None


def pick(scores: Iterable[Score], **wanted: object) -> list[Score]:
    """The defined scores whose fields have these values."""
    tests = [(Score._fields.index(name), value) for name, value in wanted.items()]
    return [s for s in scores if all(s[i] == v for i, v in tests) and s.value is not None]


def frame(scores: Sequence[Score]) -> pd.DataFrame:
    import pandas as pd

    types = {"layer": "Int64", "value": "Float64", "low": "Float64", "high": "Float64"}
    return pd.DataFrame(scores, columns=list(Score._fields)).astype(types)


@dataclass
class Outcome:
    """What one step of a run adds to it."""

    scores: list[Score] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    probes: dict[str, Any] = field(default_factory=dict)
    """Arrays, by "view/probe/part"; a run puts the layer before that."""
    points: dict[str, Any] = field(default_factory=dict)
    """Principal components of the sample that is projected, by view."""
    warnings: list[str] = field(default_factory=list)


@lru_cache(maxsize=48)
def _read_table(path: Path, stamp: int) -> pd.DataFrame:
    import pandas as pd

    return pd.read_parquet(path)


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    """What `probing.run` returns. docs/python.md lists the part that programs may rely on."""

    spec: RunSpec
    rows: Sequence[Score]
    warnings: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)
    """How the run was made: model, data, device, library versions."""
    folder: Path | None = None
    """None while the run is under way."""

    @property
    def scores(self) -> pd.DataFrame:
        """One row a score, with its 95% interval. A new table each time: results are shared."""
        return frame(self.rows)

    @cached_property
    def layers(self) -> list[int]:
        return sorted({row.layer for row in self.rows if row.layer is not None})

    @cached_property
    def views(self) -> list[str]:
        return list(dict.fromkeys(row.view for row in self.rows if row.layer is not None))

    @property
    def best_layer(self) -> int | None:
        """The layer with the best dev score. None where the data has no dev split."""
        return self.info.get("best_layer")

    @property
    def usual_layer(self) -> int:
        """The layer to show until one is chosen: the best on dev, or else the middle one."""
        return self.layers[len(self.layers) // 2] if self.best_layer is None else self.best_layer

    @property
    def id(self) -> str:
        return self.folder.name if self.folder else ""

    def has(self, table: str) -> bool:
        return self.folder is not None and (self.folder / f"{table}.parquet").is_file()

    @property
    def has_probes(self) -> bool:
        return self.folder is not None and (self.folder / "probes.safetensors").is_file()

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's further tables, such as "predictions"."""
        if self.folder is None or not self.has(name):
            present = sorted(p.stem for p in self.folder.glob("*.parquet")) if self.folder else []
            raise ProbingError(f"This run has no table {name!r}. It has: {', '.join(present)}.")
        path = self.folder / f"{name}.parquet"
        try:
            return _read_table(path, path.stat().st_mtime_ns).copy(deep=False)
        except (OSError, ValueError):
            raise ProbingError(f"{path} is damaged. Delete the run, and run it again.") from None

    def figure(self, name: str = "scores", **choices: Any) -> Any:
        """One of the dashboard's charts, as a Plotly figure."""
        from probing.reporting import figures

        return figures.figure(self, name, **choices)

    def __repr__(self) -> str:
        return f"<RunResult {self.spec.task} of {self.spec.model} on {self.spec.data}>"

    def _repr_html_(self) -> str:
        from probing.reporting import figures

        return figures.notebook_html(self)
