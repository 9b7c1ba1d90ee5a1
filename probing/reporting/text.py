"""The sentences that a run was made on."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probing.core.errors import ProbingError
from probing.core.result import RunResult
from probing.data import datasets
from probing.data.corpus import Sentence
from probing.runs import lookup


class NeedsDownload(ProbingError):
    """A precomputed run leaves out the text of a dataset that is not ours to ship."""

    def __init__(self, data: str) -> None:
        super().__init__(
            f"This view needs the sentences of {data}, which are not on this machine. "
            f"Get them with `probing fetch --data {data}`."
        )
        self.data = data


class Text:
    def __init__(self, result: RunResult) -> None:
        if result.has("words"):
            tables = {name: result.table(name) for name in ("sentences", "words")}
        elif datasets.locate(result.spec.data).at_hand:
            tables = lookup.prepare(result.spec).text()
        else:
            raise NeedsDownload(result.spec.data)
        self.sentences, self.words = tables["sentences"], tables["words"]
        self.starts = np.concatenate([[0], self.sentences["length"].cumsum()])
        self.by_word = "label" not in self.sentences
        """Whether the items that are classified are words, not sentences."""

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        return {str(name): self.words[name].tolist() for name in self.words.columns}

    def _of(self, column: str, number: int) -> tuple[Any, ...]:
        return tuple(self._columns.get(column, [])[self.starts[number] : self.starts[number + 1]])

    def sentence(self, number: int) -> Sentence:
        heads = self._of("head", number)
        return Sentence(
            self._of("word", number),
            self._of("space", number),
            tags=self._of("tag", number),
            relations=self._of("relation", number),
            heads=heads if -1 in heads else None,
        )

    @cached_property
    def labels(self) -> NDArray[Any]:
        """Each item's label."""
        return (self.words if self.by_word else self.sentences)["label"].to_numpy()

    @cached_property
    def sentence_of(self) -> NDArray[Any]:
        """Each item's sentence."""
        return self.words["sentence"].to_numpy() if self.by_word else np.arange(len(self.sentences))

    def in_place(self, item: int) -> tuple[Sentence, list[int]]:
        """An item's sentence, and the positions of its words in it."""
        number = int(self.sentence_of[item])
        if self.by_word:
            return self.sentence(number), [item - self.starts[number]]
        marks = self._of("mark", number)
        return self.sentence(number), [i for i, m in enumerate(marks) if m in ("word", "particle")]


@lru_cache(maxsize=8)
def text_of(result: RunResult) -> Text:
    return Text(result)
