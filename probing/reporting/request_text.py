"""A request as a title, as a command and as Python."""

import shlex

from probing.core.spec import RunSpec
from probing.data import datasets
from probing.models import families


def request(spec: RunSpec) -> str:
    options = ", ".join(flag.lstrip("-") for flag in _flags(spec)[2:])
    subject = f"{families.title(spec.model)} on {datasets.title(spec.data)}"
    return f"{spec.task}: {subject}" + f" ({options})" * bool(options)


def _flags(spec: RunSpec) -> list[str]:
    flags = []
    for option, value in spec.choices().items():
        flag = option.replace("_", "-")
        if option == "columns":
            flags += [f"--{part}-column {shlex.quote(name)}" for part, name in value.items()]
        elif isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif option != "task":
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            flags.append(f"--{flag} {shlex.quote(text)}")
    return flags


def command(spec: RunSpec) -> str:
    return " ".join(["probing run", spec.task, *_flags(spec)])


def python(spec: RunSpec) -> str:
    options = (f"{name}={value!r}" for name, value in spec.choices().items() if name != "task")
    return f"probing.run({spec.task!r}, {', '.join(options)})"
