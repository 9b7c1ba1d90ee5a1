"""What the background workers are asked to do."""

from pathlib import Path
from typing import Any

from probing.api import datasets, fetching, requests
from probing.core.spec import Columns, RunSpec
from probing.models import families
from probing.runs.jobs import Reporter
from probing.studies.verbs import mining


def run(spec: RunSpec, report: Reporter) -> str:
    try:
        return requests.run(spec, report, report.watch).id
    finally:
        families.unload()


def mine(
    sources: list[Path], name: str, options: dict[str, Any], scratch: Path, report: Reporter
) -> mining.Mined:
    """Mine some files into a saved dataset, by way of the folder `scratch`."""
    mined = mining.mine(sources, scratch / "mined.csv", progress=report, **options)
    datasets.save(name, scratch / "mined.csv", Columns())
    return mined


def fetch_datasets(names: list[str], report: Reporter) -> None:
    for name in names:
        fetching.fetch_data(name, report)
