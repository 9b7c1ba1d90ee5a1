"""Progress on stderr: bars on a terminal, and an occasional line anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from probing.core.progress import Progress, silent


@contextmanager
def progress(shown: bool = True) -> Iterator[Progress]:
    console = Console(stderr=True)
    if not shown:
        yield silent
    elif not console.is_terminal:
        yield _lines()
    else:
        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
        )
        with bars.Progress(*columns, console=console, transient=True) as display:
            current: dict[str, bars.TaskID] = {}

            def report(stage: str, done: float, total: float) -> None:
                if stage not in current:
                    if current:
                        display.remove_task(current.popitem()[1])
                    current[stage] = display.add_task(stage, total=None)
                display.update(current[stage], completed=done, total=total or None)

            yield report


def _lines() -> Progress:
    printed: dict[str, float] = {}

    def report(stage: str, done: float, total: float) -> None:
        worth_a_line = total or stage.startswith("Downloading")
        if worth_a_line and time.monotonic() - printed.get(stage, -99.0) > 20:
            printed[stage] = time.monotonic()
            print(f"{stage}: {done / total:.0%}" if total else stage, file=sys.stderr, flush=True)

    return report
