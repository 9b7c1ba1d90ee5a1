"""probing report."""

from pathlib import Path

import click

from probing.api import functions
from probing.cli import output


@click.command()
@click.argument("subjects", metavar="RUN...", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, help="The HTML file to write.")
@click.option("--model", "models", multiple=True, help="For a study: its models. May be repeated.")
@click.option("--data", help="For a study: its dataset.")
def report(subjects: tuple[str, ...], out: Path, models: tuple[str, ...], data: str | None) -> None:
    """Write one self-contained HTML report.

    RUN is a run's id, or a study: `verbs` or `compare`, from saved or precomputed runs.
    """
    from probing.reporting import report as writer

    sections = []
    for subject in subjects:
        if subject in writer.STUDIES:
            sections += writer.study(subject, models, data)
        else:
            sections += writer.of_run(functions.open_run(subject))
    output.write(out, writer.html(sections).encode())
