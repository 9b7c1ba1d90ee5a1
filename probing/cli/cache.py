"""probing cache."""

import click

from probing.cli import output
from probing.core import paths
from probing.runs import cache as store
from probing.runs.cost import size


@click.group()
def cache() -> None:
    """The disposable store of extracted vectors."""


@cache.command()
def clear() -> None:
    """Free the cache, except what a run is writing. Saved runs and datasets stay."""

    output.say(f"Freed {size(store.free())}.")


@cache.command()
def where() -> None:
    """Print PROBING_HOME, which holds the cache, saved runs, datasets and a teacher's lessons."""
    output.say(str(paths.home()))
