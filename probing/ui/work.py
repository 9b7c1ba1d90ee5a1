"""What the background workers are asked to do. Importing this is cheap; calling it is not."""

from pathlib import Path
from typing import Any

from probing.core.spec import RunSpec
from probing.runs.jobs import Reporter


def run(spec: RunSpec, report: Reporter) -> str:
    from probing.models import families
    from probing.runs import runner

    try:
        return runner.run(spec, report, report.scores).id
    finally:
        families.unload()


def umap(folder: Path, report: Reporter) -> None:
    from probing.runs import layouts

    layouts.add_umap(folder, report)


def fetch_model(name: str, report: Reporter) -> str:
    from probing.runs import runner

    return runner.fetch_model(name, report)


def fetch_data(name: str, report: Reporter) -> str:
    from probing.runs import runner

    return runner.fetch_data(name, report)


def mine(
    sources: list[Path], name: str, options: dict[str, Any], scratch: Path, report: Reporter
) -> Any:
    """Mine some files into a saved dataset, by way of the folder `scratch`."""
    from probing.core.spec import Columns
    from probing.data import datasets
    from probing.studies.verbs import mining

    mined = mining.mine(sources, scratch / "mined.csv", progress=report, **options)
    datasets.save(name, scratch / "mined.csv", Columns())
    return mined
