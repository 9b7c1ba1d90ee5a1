"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click

from probing.core.spec import Columns, Device

Command = TypeVar("Command", bound=Callable[..., Any])

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
device = click.option(
    "--device", type=click.Choice(get_args(Device)), default="auto", show_default=True
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)


def columns(command: Command) -> Command:
    for part in reversed(Columns.model_fields):
        optional = "" if part in ("text", "label") else " '' for none."
        about = f"A table's {part} column, in place of the guess.{optional}"
        command = click.option(f"--{part}-column", metavar="NAME", help=about)(command)
    return command


def take_columns(options: dict[str, Any]) -> Columns:
    """Remove the column options from a command's arguments."""
    return Columns(**{part: options.pop(f"{part}_column") for part in Columns.model_fields})
