"""probing report."""

from pathlib import Path
from typing import Any

import click

from probing.api import functions, reports
from probing.cli import options, output
from probing.core.errors import ProbingError
from probing.core.options import declared
from probing.core.spec import RunSpec
from probing.reporting.report import html
from probing.tasks.base import Task


@click.command()
@click.argument("subjects", metavar="RUN...", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, help="The HTML file to write.")
@click.option("--model", "models", multiple=True, help="For a study: its models. May be repeated.")
@click.option("--data", help="For a study: its dataset.")
def report(
    subjects: tuple[str, ...], out: Path, models: tuple[str, ...], data: str | None, **chosen: Any
) -> None:
    """Write one self-contained HTML report.

    RUN is a run's id, or a study: `verbs` or `compare`, from saved or precomputed runs.
    """
    if out.suffix.lower() not in (".html", ".htm", ""):
        raise ProbingError(
            f"A report is HTML, so it cannot be called {out.name}. End its name in .html; a "
            "browser can print it to PDF."
        )
    sections = []
    for subject in subjects:
        if subject in reports.STUDIES:
            sections += reports.of_study(subject, models, data, chosen)
        else:
            sections.append(reports.of_run(functions.open_run(subject)))
    output.write(out, html(sections).encode())


for _option in declared(RunSpec, Task).values():
    if _option not in (RunSpec.columns, RunSpec.device):
        options.flags(_option, "For a study, as in its runs.")(report)
