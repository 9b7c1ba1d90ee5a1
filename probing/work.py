"""What the background workers are asked to do. Importing this is cheap; calling it is not."""

from pathlib import Path
from typing import Any

from probing.jobs import Reporter
from probing.spec import RunSpec


def run(spec: RunSpec, report: Reporter) -> str:
    from probing import pipeline
    from probing.models import families

    try:
        return pipeline.run(spec, report, report.scores).id
    finally:
        families.unload()


def umap(folder: Path, report: Reporter) -> None:
    from probing import layouts

    layouts.add_umap(folder, report)


def fetch_model(name: str, report: Reporter) -> str:
    from probing import pipeline

    return pipeline.fetch_model(name, report)


def fetch_data(name: str, report: Reporter) -> str:
    from probing import pipeline

    return pipeline.fetch_data(name, report)


def mine(
    sources: list[Path], name: str, options: dict[str, Any], scratch: Path, report: Reporter
) -> Any:
    """Mine some files into a saved dataset, by way of the folder `scratch`."""
    from probing.data import mining
    from probing.spec import Columns
    from probing.store import datasets

    mined = mining.mine(sources, scratch / "mined.csv", progress=report, **options)
    datasets.save(name, scratch / "mined.csv", Columns())
    return mined
