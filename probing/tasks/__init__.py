"""Each file here that defines a TASK is offered by the command line and the pages."""

import importlib
import pkgutil
from functools import cache

from probing.core.errors import ProbingError
from probing.tasks.base import Task


@cache
def tasks() -> dict[str, type[Task]]:
    modules = [
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
    ]
    found = sorted((m.TASK for m in modules if hasattr(m, "TASK")), key=lambda task: task.order)
    return {task.name: task for task in found}


def task(name: str) -> type[Task]:
    if name not in tasks():
        raise ProbingError(f"There is no task {name!r}. Choose one of: {', '.join(tasks())}.")
    return tasks()[name]
