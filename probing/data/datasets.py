"""Datasets that users keep under a name, and what any dataset's name or path refers to."""

import json
import os
import re
import shutil
from pathlib import Path

from probing.core import files, paths
from probing.core.errors import ProbingError, check_format, disk_faults
from probing.core.spec import Columns
from probing.data.named import NAMED, Dataset
from probing.data.readers import reading

FORMAT = 1
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
_measured: dict[tuple[str, str | None], Dataset] = {}


def root() -> Path:
    return paths.home() / "datasets"


def saved_names() -> list[str]:
    return sorted(path.name for path in root().glob("*") if _NAME.fullmatch(path.name))


def is_name(data: str) -> bool:
    return data in NAMED or (bool(_NAME.fullmatch(data)) and (root() / data).is_dir())


def title(data: str) -> str:
    name = Path(data).name or data
    return f"{name} (model-labelled)" if data in NAMED and NAMED[data].model_labelled else name


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ProbingError(
            f"{name!r} cannot be a dataset's name. Use up to 60 lower-case letters, digits, "
            "hyphens and underscores."
        )
    if is_name(name):
        raise ProbingError(f"There is a dataset called {name} already. Choose another name.")


def save(name: str, source: Path, columns: Columns) -> Dataset:
    """Keep a copy of the file, byte for byte, with the chosen columns."""
    corpus = reading.read_path(source, columns)
    file = re.sub(r"[^\w.-]", "_", source.name)[-80:].lstrip(".")
    record = {
        "format": FORMAT,
        "file": file,
        "columns": columns.model_dump(),
        "offers": sorted(corpus.offers()),
        "sentences": len(corpus.sentences),
        "words": corpus.words,
    }
    with disk_faults(), files.lock("datasets"):
        check_name(name)
        with files.atomic(root() / name) as temporary:
            (temporary / "data").mkdir(parents=True)
            shutil.copyfile(source, temporary / "data" / file)
            files.write_json(temporary / "dataset.json", record)
    return _saved(name)


def _saved(name: str) -> Dataset:
    try:
        record = json.loads((root() / name / "dataset.json").read_text(encoding="utf-8"))
        check_format(f"The dataset {name}", record["format"], FORMAT)
        return Dataset(
            name,
            record["file"],
            frozenset(record["offers"]),
            record["sentences"],
            record["words"],
            local=root() / name / "data" / Path(record["file"]).name,
            columns=Columns(**record["columns"]),
        )
    except (OSError, ValueError, KeyError, TypeError):
        raise ProbingError(
            f"The saved dataset {name} is damaged. Its file may still be in {root() / name}."
        ) from None


def delete(name: str) -> None:
    if name not in saved_names():
        raise ProbingError(f"There is no saved dataset {name!r}, so nothing was deleted.")
    files.remove(root() / name)


def locate(data: str) -> Dataset:
    """The dataset of this name or path, without reading it. A path's size is left at 0."""
    if data in NAMED:
        return NAMED[data]
    if is_name(data):
        return _saved(data)
    if not os.path.exists(data):
        raise ProbingError(
            f"There is no dataset, file or folder called {data!r}. Check the path, or choose one "
            f"of: {', '.join([*NAMED, *saved_names()])}."
        )
    return Dataset(Path(data).name or data, data, frozenset(), 0, 0, local=Path(data))


def describe(data: str) -> Dataset:
    """As `locate`, but a path is read once, to learn its size and what it offers."""
    dataset = locate(data)
    if dataset.sentences:
        return dataset
    key = (data, dataset.fingerprint())
    if key not in _measured:
        corpus = dataset.load()
        size = len(corpus.sentences), corpus.words
        _measured[key] = Dataset(dataset.name, data, corpus.offers(), *size, local=dataset.local)
    return _measured[key]
