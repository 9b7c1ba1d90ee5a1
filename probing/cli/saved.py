"""probing runs, probing report and probing cache."""

from pathlib import Path

import click

from probing import _api, files, paths
from probing.cli import output


def _write(out: Path, content: bytes) -> None:
    with files.atomic(out) as temporary:
        temporary.write_bytes(content)
    output.say(f"Wrote {out}.")


@click.group()
def runs() -> None:
    """List, show, export, import and delete saved runs."""


@runs.command("list")
def list_() -> None:
    """Your saved runs, the newest first, and then the precomputed ones."""
    from probing.store import runs as store
    from probing.views import summary

    own, faults = store.listing(store.root())
    output.warn(faults)
    rows = [
        (
            r.id,
            summary.request(r.spec),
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

    result = _api.open_run(run)
    output.warn(result.warnings)
    show_result(result)


@runs.command()
@click.argument("run")
@click.option("--out", required=True, type=Path, help="The zip file to write.")
def export(run: str, out: Path) -> None:
    """Pack a run into one file. It holds the run's sentences too."""
    from probing.store import bundles

    _write(out, bundles.export_run(_api.open_run(run)))


@runs.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def import_(file: Path) -> None:
    """Add an exported run to yours."""
    from probing.store import bundles

    output.say(bundles.import_run(file).id)


@runs.command()
@click.argument("run")
def delete(run: str) -> None:
    """Delete one of your saved runs."""
    from probing.store import runs as store

    store.delete(run)
    output.say(f"Deleted {run}.")


@click.command()
@click.argument("subjects", metavar="RUN...", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, help="The HTML file to write.")
@click.option("--model", "models", multiple=True, help="For a study: its models. May be repeated.")
@click.option("--data", help="For a study: its dataset.")
def report(subjects: tuple[str, ...], out: Path, models: tuple[str, ...], data: str | None) -> None:
    """Write one self-contained HTML report.

    RUN is a run's id, or a study: `verbs` or `compare`, from saved or precomputed runs.
    """
    from probing.export import report as writer

    sections = []
    for subject in subjects:
        if subject in writer.STUDIES:
            sections += writer.study(subject, models, data)
        else:
            sections += writer.of_run(_api.open_run(subject))
    _write(out, writer.html(sections).encode())


@click.group()
def cache() -> None:
    """The disposable store of extracted vectors."""


@cache.command()
def clear() -> None:
    """Free the cache, except what a run is writing. Saved runs and datasets stay."""
    from probing.estimate import size
    from probing.store import cache as store

    output.say(f"Freed {size(store.free())}.")


@cache.command()
def where() -> None:
    """Print PROBING_HOME, which holds the cache, saved runs, datasets and a teacher's lessons."""
    output.say(str(paths.home()))
