"""A sweep's TOML file, as the runs that it asks for."""

import tomllib
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from probing import tasks
from probing.core.errors import ProbingError
from probing.core.spec import RunSpec
from probing.data import datasets
from probing.data.readers.text import read_text
from probing.models import families
from probing.runs import lookup


class _Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    models: list[str] = Field(min_length=1)
    data: list[str] = Field(min_length=1)
    tasks: list[str] = Field(min_length=1)
    seeds: list[int] = Field([0], min_length=1)
    options: dict[str, Any] = {}


def read_plan(path: Path) -> tuple[list[RunSpec], list[str]]:
    """The runs, those that share an extraction next to each other, and any warnings."""
    text, warnings = read_text(path)
    try:
        plan = _Plan(**tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ProbingError(
            f"{path.name} is not valid TOML: {error}. Write a Windows path in single quotes."
        ) from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise ProbingError(
            f"{path.name}, {fault['loc'][0]}: {fault['msg']}. A sweep has the lists models, data, "
            "tasks and perhaps seeds, and perhaps a table [options]."
        ) from None
    if misplaced := {"task", "model", "data", "seed"} & plan.options.keys():
        raise ProbingError(f"{path.name}: {misplaced.pop()} belongs in a list above [options].")

    def beside(name: str, known: bool) -> str:
        """A relative path starts at the sweep's file."""
        return name if known or not (path.parent / name).exists() else str(path.parent / name)

    specs = []
    for model, data, seed, name in product(plan.models, plan.data, plan.seeds, plan.tasks):
        foreign = tasks.foreign_options(tasks.task(name).options)
        options = {k: v for k, v in plan.options.items() if k not in foreign}
        model, data = (
            beside(model, model in families.offered()),
            beside(data, datasets.is_name(data)),
        )
        spec = RunSpec.of(task=name, model=model, data=data, seed=seed, **options)
        if _suits(spec):
            specs.append(lookup.normalised(spec))
        else:
            warnings.append(f"{name} does not apply to {Path(data).name}, and is left out.")
    return list(dict.fromkeys(specs)), list(dict.fromkeys(warnings))


def _suits(spec: RunSpec) -> bool:
    try:
        return tasks.task(spec.task).needs <= datasets.describe(spec.data).offers
    except ProbingError:
        return True  # Its run will fail with the cause, and the others will go on.
