"""What a task is.

The pages import every task to list them, so a task imports torch, pandas and SciPy only inside
the methods that use them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from probing.core.errors import ProbingError
from probing.core.result import Outcome, Score, number
from probing.core.spec import RunSpec
from probing.data.corpus import Corpus, Span

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from probing.metrics.intervals import Estimate

NO_HEAD = -2

_CURES = {
    "label": "a labelled table, with a text and a label column",
    "particle": "a table of verbs with word and particle columns, as `probing data mine` writes",
}


class Task(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    order: ClassVar[int] = 100
    """Its place in lists."""
    kind: ClassVar[Literal["words", "trees", "sentences"]]
    """What is predicted: a label for each word, a tree, or a label for each sentence."""
    needs: ClassVar[frozenset[str]]
    """Among `Corpus.offers`."""
    metric: ClassVar[str]
    """The score that stands for the task, of the first of its `probes`."""
    probes: ClassVar[tuple[str, ...]] = ("linear",)
    options: ClassVar[frozenset[str]] = frozenset()
    """The fields of RunSpec that apply to this task but not to all."""

    def __init__(self, corpus: Corpus, spec: RunSpec) -> None:
        """`corpus` is divided into splits. A task may change its sentences before extraction."""
        self.corpus, self.spec = corpus, spec
        self.warnings: list[str] = []
        self.classes: list[str] = []

    @classmethod
    def check(cls, corpus: Corpus) -> None:
        for need in sorted(cls.needs - corpus.offers()):
            cure = _CURES.get(need, f"a CoNLL-U treebank whose {need} column is filled in")
            raise ProbingError(
                f"The task {cls.name} cannot run on {corpus.name}: it needs {cure}. "
                "Choose another task or other data."
            )

    def wanted(self) -> Sequence[Sequence[Span | None]] | None:
        """The vectors to extract from each sentence. None: one for every word."""
        return None

    @abstractmethod
    def baselines(self) -> Outcome:
        """The scores that need no model."""

    @abstractmethod
    def probe(self, x: Tensor) -> Outcome:
        """Fit and score one layer, whose (vectors, width) are in the order of `wanted`."""

    def conclude(self, run: Outcome, left_to_right: bool) -> None:  # noqa: B027
        """Add whatever takes all the layers' scores."""

    def text(self) -> dict[str, pd.DataFrame]:
        """The tables "sentences" and "words", which let a saved run open without its data."""
        import pandas as pd

        sentences = self.corpus.sentences
        columns = {
            "split": [s.split for s in sentences],
            "text": [s.text for s in sentences],
            "length": [len(s.words) for s in sentences],
        }
        words = {
            "sentence": [i for i, s in enumerate(sentences) for _ in s.words],
            "word": [word for s in sentences for word in s.words],
            "space": [space for s in sentences for space in s.spaces],
        }
        if self.corpus.format == "conllu":
            words["tag"] = [tag for s in sentences for tag in s.tags]
            words["relation"] = [relation for s in sentences for relation in s.relations]
            words["head"] = [h for s in sentences for h in s.heads or [NO_HEAD] * len(s.words)]
        return {"sentences": pd.DataFrame(columns), "words": pd.DataFrame(words)}


def score(
    metric: str,
    split: str,
    estimate: Estimate,
    probe: str | None = "linear",
    condition: str = "task",
    view: str = "word",
) -> Score:
    """A row whose layer and weights the pipeline fills in. Dev only chooses: no interval."""
    low, high = (None, None) if split == "dev" else map(number, estimate.interval())
    return Score(
        None, view, None, probe, condition, metric, split, number(estimate.value), low, high
    )


def plain_score(
    metric: str, value: float, probe: str | None = None, condition: str = "task", view: str = "word"
) -> Score:
    """A row that describes the data as a whole, and has no interval."""
    return Score(None, view, None, probe, condition, metric, "all", number(value))
