"""The sentences that a run was made on."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probing import lookup
from probing.data.corpus import Sentence
from probing.errors import ProbingError
from probing.result import RunResult
from probing.store import datasets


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

    def sentence(self, number: int) -> Sentence:
        rows = self.words.iloc[self.starts[number] : self.starts[number + 1]]
        heads = tuple(rows["head"].tolist()) if "head" in rows else ()
        return Sentence(
            tuple(rows["word"]),
            tuple(rows["space"]),
            tags=tuple(rows.get("tag", ())),
            relations=tuple(rows.get("relation", ())),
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
        start, stop = self.starts[number : number + 2]
        if self.by_word:
            return self.sentence(number), [item - start]
        marks = self.words["mark"].iloc[start:stop]
        return self.sentence(number), [i for i, m in enumerate(marks) if m in ("word", "particle")]


@lru_cache(maxsize=12)
def text_of(result: RunResult) -> Text:
    return Text(result)
