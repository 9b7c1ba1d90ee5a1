"""probing report."""

from pathlib import Path

import click

from probing.api import functions, reports
from probing.cli import output
from probing.reporting.report import html


@click.command()
@click.argument("subjects", metavar="RUN...", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, help="The HTML file to write.")
@click.option("--model", "models", multiple=True, help="For a study: its models. May be repeated.")
@click.option("--data", help="For a study: its dataset.")
def report(subjects: tuple[str, ...], out: Path, models: tuple[str, ...], data: str | None) -> None:
    """Write one self-contained HTML report.

    RUN is a run's id, or a study: `verbs` or `compare`, from saved or precomputed runs.
    """
    sections = []
    for subject in subjects:
        if subject in reports.STUDIES:
            sections += reports.of_study(subject, models, data)
        else:
            sections.append(reports.of_run(functions.open_run(subject)))
    output.write(out, html(sections).encode())
