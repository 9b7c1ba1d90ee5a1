"""probing run."""

import re
from typing import Any, get_args

import click

from probing.cli import options, output
from probing.core.result import RunResult
from probing.core.spec import Pooling, Precision, Recipe, RunSpec


def _layers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    layers: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,4})(?:-(\d{1,4}))?\s*", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise click.BadParameter(f"{part!r} is not a layer. Write them as 0,3,6 or 0-6.")
        layers += range(int(match[1]), int(match[2] or match[1]) + 1)
    return layers


class _Run(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from probing.tasks import tasks

        with formatter.section("Tasks"):
            formatter.write_dl([(name, task.title) for name, task in tasks().items()])


@click.command(cls=_Run)
@click.argument("task")
@click.option("--model", required=True, help="A Hugging Face name, a folder, or lstm-small.")
@click.option("--data", required=True, help="A name (see `probing data list`), a folder or a file.")
@click.option("--layers", callback=_layers, help="Such as 0,3,6. Layer 0 is the embedding layer.")
@click.option(
    "--limit", type=int, metavar="N", help="Sample N training sentences, N/4 of the rest."
)
@options.seed
@options.device
@click.option(
    "--precision", type=click.Choice(get_args(Precision)), default="auto", show_default=True
)
@click.option(
    "--pooling",
    type=click.Choice(get_args(Pooling)),
    default="mean",
    show_default=True,
    help="Which of a word's pieces make its vector.",
)
@click.option("--start-token", is_flag=True, help="Add a start token if the tokenizer adds none.")
@click.option("--recipe", type=click.Choice(get_args(Recipe)), default="fast", show_default=True)
@click.option("--rank", type=int, help="The probe's rank. By default 64 for trees, else full.")
@click.option("--random-weights", is_flag=True, help="Also probe the architecture untrained.")
@click.option("--description-length", is_flag=True, help="Classifiers: add online coding.")
@click.option("--feature", default="deprel", help="Task feature: deprel (the default), Number, …")
@click.option("--clean/--no-clean", default=True, help="Task verbs: the study's cleaning.")
@click.option(
    "--cross-validate", is_flag=True, help="Tables: add five folds that keep groups apart."
)
@options.columns
@options.as_json
def run(as_json: bool, **choices: Any) -> None:
    """Probe a model's layers for TASK, print the scores and save the run."""
    from probing.core import terminal
    from probing.runs import runner

    columns = options.take_columns(choices)
    spec = RunSpec.of(**choices, columns=columns)
    with terminal.progress() as progress:
        result = runner.run(spec, progress)
    output.warn(result.warnings)
    if as_json:
        output.as_json(
            {
                "spec": result.spec.model_dump(mode="json"),
                "scores": [score._asdict() for score in result.rows],
                "warnings": result.warnings,
                "seconds": result.seconds,
            }
        )
    else:
        show(result)


def show(result: RunResult) -> None:
    from probing.reporting import summary

    output.say(summary.heading(result) + "\n")
    for table in summary.tables(result):
        output.table(table.header, table.rows, table.title)
    output.say(summary.peak(result))
    extract, probe = result.seconds["extract"], result.seconds["probe"]
    output.say(
        f"Extraction {extract:.1f} s, probing {probe:.1f} s. Saved as {result.id}.", err=True
    )
