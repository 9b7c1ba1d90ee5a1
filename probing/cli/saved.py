"""probing runs."""

from pathlib import Path

import click

from probing.api import functions
from probing.cli import output


@click.group()
def runs() -> None:
    """List, show, export, import and delete saved runs."""


@runs.command("list")
def list_() -> None:
    """Your saved runs, the newest first, and then the precomputed ones."""
    from probing.reporting import request_text
    from probing.runs import store as store

    own, faults = store.listing(store.root())
    output.warn(faults)
    rows = [
        (
            r.id,
            request_text.request(r.spec),
            "precomputed" if store.is_precomputed(r) else r.info["created"],
        )
        for r in own + store.listing(store.PRECOMPUTED)[0]
    ]
    output.table(["Run", "What", "Made"], rows)


@runs.command()
@click.argument("run")
def show(run: str) -> None:
    """Print a saved run's scores."""
    from probing.cli.run import show as show_result

    result = functions.open_run(run)
    output.warn(result.warnings)
    show_result(result)


@runs.command()
@click.argument("run")
@click.option("--out", required=True, type=Path, help="The zip file to write.")
def export(run: str, out: Path) -> None:
    """Pack a run into one file. It holds the run's sentences too."""
    from probing.runs import bundles

    output.write(out, bundles.export_run(functions.open_run(run)))


@runs.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def import_(file: Path) -> None:
    """Add an exported run to yours."""
    from probing.runs import bundles

    output.say(bundles.import_run(file).id)


@runs.command()
@click.argument("run")
def delete(run: str) -> None:
    """Delete one of your saved runs."""
    from probing.runs import store as store

    store.delete(run)
    output.say(f"Deleted {run}.")
