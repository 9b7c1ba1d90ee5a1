"""The arguments of the Python functions, as the typed values that the rest works with."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from probing.core.errors import ProbingError
from probing.data.corpus import Sentence, spaced
from probing.data.dataset import Dataset
from probing.data.given import GivenTable
from probing.data.words import split_words
from probing.models import families
from probing.models.model import Model

Name = str | os.PathLike[str]


def is_name(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def model(given: Any, tokenizer: Any = None) -> Model:
    """From a name, a path, or a transformers model with its tokenizer."""
    if not is_name(given):
        from probing.models.given import GivenModel

        return GivenModel(given, tokenizer)
    if tokenizer is not None:
        raise ProbingError(
            "tokenizer goes with a model object. A name or a folder brings its own tokenizer."
        )
    if not os.fspath(given):
        raise ProbingError("model cannot be ''. Give a name or a path.")
    return families.resolve(os.fspath(given))


class Tables:
    """Gives names to the tables in memory among a call's arguments, and keeps them by those."""

    def __init__(self) -> None:
        self.datasets: dict[str, Dataset] = {}

    def name(self, data: Any, title: str = "") -> str:
        """What a request calls this data: its own name or path, or else a title in brackets."""
        if is_name(data):
            return str(os.fspath(data))
        title = stem = title or type(data).__name__
        while f"<{title}>" in self.datasets:
            title = f"{stem} {len(self.datasets) + 1}"
        self.datasets[f"<{title}>"] = GivenTable.of(title, data)
        return f"<{title}>"

    def entries(self, several: Any) -> list[str]:
        """One dataset, a list of them or a dict by name, each as [NAME=]DATA."""
        if isinstance(several, Mapping) and type(several).__name__ != "DatasetDict":
            for name in map(str, several):
                if not name.strip() or set(name) & set("=/\\"):
                    raise ProbingError(f"{name!r} cannot name a dataset: leave out =, / and \\.")
            return [f"{name}={self.name(data, str(name))}" for name, data in several.items()]
        listed = several if isinstance(several, list | tuple) else [several]
        names = [(self.name(data), is_name(data)) for data in listed]
        return [name if own else f"{name[1:-1]}={name}" for name, own in names]


def sentences(given: Any, function: str) -> list[Sentence]:
    """From strings, which are divided into words, or from lists of words."""
    if isinstance(given, str):
        raise ProbingError(f"{function} takes a list of sentences. Put the string in a list.")
    if isinstance(given, pd.DataFrame | Mapping) or not isinstance(given, Iterable):
        raise ProbingError(
            f"{function} takes a list of sentences, not a {type(given).__name__}. "
            "Of a table, give the one column that holds them."
        )
    if isinstance(given, np.ndarray) and given.ndim == 2:
        if given.shape[1] == 1:
            given = given[:, 0]  # One column of a table, not sentences of one word each.
        elif any(" " in str(cell).strip() for cell in given.flat):
            raise ProbingError(
                f"{function} was given several columns of a table. Give the one with the sentences."
            )
    return [_sentence(number, sentence) for number, sentence in enumerate(given)]


def _sentence(number: int, given: str | Sequence[str]) -> Sentence:
    if (
        isinstance(given, Mapping)
        or not isinstance(given, Iterable)
        or not all(isinstance(word, str) for word in given)
    ):
        raise ProbingError(f"sentences[{number}] is neither a string nor a list of strings.")
    sentence = split_words(given) if isinstance(given, str) else spaced(given)
    if not sentence.words:
        raise ProbingError(f"sentences[{number}] has no words. Remove it.")
    return sentence


def numbers(given: Any, name: str) -> NDArray[Any]:
    """Finite floats, from an array, a tensor on any device, or a list of either."""
    if isinstance(given, list | tuple) and given and hasattr(given[0], "detach"):
        given = [numbers(part, name) for part in given]
    elif hasattr(given, "detach"):
        tensor = given.detach().cpu()
        given = (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()
    try:
        array = np.asarray(given)
        if array.dtype.kind in "cSU":
            raise TypeError
        if array.dtype not in (np.float16, np.float32):
            array = array.astype(np.float64)
    except (TypeError, ValueError):
        raise ProbingError(f"{name} must be numbers, with as many for each item.") from None
    if not np.isfinite(array).all():
        raise ProbingError(f"{name} holds NaN or infinity. Remove those items.")
    return array


def vectors(given: Any) -> NDArray[Any]:
    """A (layers, items, hidden size) array that torch can read, from one with or without layers."""
    array = numbers(given, "vectors")
    if array.ndim not in (2, 3) or not array.size:
        raise ProbingError(
            f"Expected vectors of shape (items, width) or (layers, items, width), but got "
            f"{array.shape}."
        )
    if array.dtype == np.float64:
        if max(array.max(), -array.min()) > np.finfo(np.float32).max:
            raise ProbingError("vectors holds values that are too large for float32. Scale them.")
        array = array.astype(np.float32)
    return np.require(array if array.ndim == 3 else array[None], requirements=["C", "W"])
