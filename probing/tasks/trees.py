"""What the two structural tasks share: real and control trees, and fitting a probe to each."""

from __future__ import annotations

import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from probing.core.errors import ProbingError
from probing.core.result import Outcome
from probing.core.spec import RunSpec
from probing.data.corpus import Corpus, Sentence
from probing.metrics.intervals import Bootstrap, Estimate
from probing.metrics.trees import Array
from probing.probes.controls import control_tree
from probing.tasks.base import Task, score

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from probing.probes.structural import Structural

RANK = 64


def is_punctuation(word: str, tag: str = "_") -> bool:
    """By its UPOS tag, or by its characters if it has none."""
    if tag != "_":
        return tag == "PUNCT"
    return all(unicodedata.category(c).startswith("P") and c not in "%&#@" for c in word)


def scored_words(sentence: Sentence) -> Array:
    """The positions of the words that are not punctuation."""
    tags = sentence.tags or ["_"] * len(sentence.words)
    return np.flatnonzero([not is_punctuation(*p) for p in zip(sentence.words, tags, strict=True)])


@dataclass(frozen=True)
class Tally:
    """One score's parts, by sentence. A NaN total is undefined."""

    totals: Array
    counts: Array
    strata: Array | None = None


class Part:
    """The sentences of one split that have a tree."""

    def __init__(self, corpus: Corpus, split: str, seed: int) -> None:
        every, self._seed = corpus.sentences, seed
        starts = list(accumulate((len(s.words) for s in every), initial=0))
        self.numbers = [i for i, s in enumerate(every) if s.split == split and s.heads]
        self.sentences = [every[i] for i in self.numbers]
        self.starts = [starts[i] for i in self.numbers]
        self.lengths = np.array([len(s.words) for s in self.sentences], np.int64)

    def heads(self, condition: str) -> list[Sequence[int]]:
        if condition == "control":
            return [control_tree(s.words, self._seed) for s in self.sentences]
        return [s.heads or () for s in self.sentences]

    @cached_property
    def scored(self) -> list[Array]:
        return [scored_words(sentence) for sentence in self.sentences]

    @cached_property
    def rows(self) -> Array:
        return np.concatenate(
            [s + np.arange(n) for s, n in zip(self.starts, self.lengths, strict=True)]
        )

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.numbers, self._seed)

    def estimate(self, tally: Tally) -> Estimate:
        return self._bootstrap.mean(tally.totals, tally.counts, tally.strata)

    def by_length(self, values: Sequence[float]) -> Tally:
        """A mean within each sentence length from 5 to 50, then across the lengths."""
        usual = (self.lengths >= 5) & (self.lengths <= 50)
        return Tally(np.where(usual, values, np.nan), np.ones(len(usual)), self.lengths)


class TreeTask(Task):
    kind = "trees"
    needs = frozenset({"HEAD"})
    baseline: ClassVar[str]

    @abstractmethod
    def target(self, heads: Sequence[int]) -> Array:
        """What the probe is to predict of one tree."""

    @abstractmethod
    def predict(self, points: Array) -> Array:
        """The prediction, from a stack of equally long sentences' (words, rank) projections."""

    @abstractmethod
    def guess(self, words: int) -> Array:
        """The baseline's prediction."""

    @abstractmethod
    def tallies(self, part: Part, gold: list[Array], predicted: list[Array]) -> dict[str, Tally]:
        """Each metric, by sentence."""

    @abstractmethod
    def details(self, part: Part, predicted: list[Array]) -> dict[str, pd.DataFrame]:
        """The test predictions, as tables to save."""

    def __init__(self, corpus: Corpus, spec: RunSpec) -> None:
        super().__init__(corpus, spec)
        self._parts = {split: Part(corpus, split, spec.seed) for split in ("train", "dev", "test")}
        for split in ("train", "test"):
            if not self._parts[split].numbers:
                raise ProbingError(
                    f"No sentence in the {split} split of {corpus.name} has a tree. "
                    "Use more sentences, or correct their HEAD column."
                )
        self._held_out = {s: p for s, p in self._parts.items() if s != "train" and p.numbers}
        self._fitters: dict[str, Structural] = {}
        if "UPOS" not in corpus.offers():
            self.warnings.append("Without UPOS tags, punctuation is recognised by its characters.")

    @cached_property
    def _gold(self) -> dict[tuple[str, str], list[Array]]:
        return {
            (split, condition): [self.target(heads) for heads in part.heads(condition)]
            for split, part in self._parts.items()
            for condition in ("task", "control")
        }

    def baselines(self) -> Outcome:
        outcome = Outcome()
        for split, part in self._held_out.items():
            guesses = [self.guess(length) for length in part.lengths]
            tallies = self.tallies(part, self._gold[split, "task"], guesses)
            outcome.scores += [
                score(metric, split, part.estimate(tally), self.baseline, "baseline")
                for metric, tally in tallies.items()
            ]
        main = tallies[self.metric]
        if undefined := int((np.isnan(main.totals) | (main.counts == 0)).sum()):
            outcome.warnings.append(
                f"{self.metric} is undefined for {undefined:,} of the {len(main.totals):,} test "
                "sentences (too few words), which are left out of it."
            )
        return outcome

    def _fitter(self, condition: str, x: Tensor) -> Structural:
        from probing.probes.structural import Structural

        if condition not in self._fitters:
            train, dev = (
                list(zip(self._parts[split].starts, self._gold[split, condition], strict=True))
                for split in ("train", "dev")
            )
            self._fitters[condition] = Structural(train, dev, x.device)
        return self._fitters[condition]

    def probe(self, x: Tensor) -> Outcome:
        import pandas as pd
        import torch

        from probing.metrics.trees import by_length

        spec, outcome = self.spec, Outcome()
        main: dict[tuple[str, str], Tally] = {}
        for condition in ("task", "control"):
            fitter = self._fitter(condition, x)
            probe = fitter.fit(x, spec.rank or RANK, spec.seed, spec.recipe == "published")
            for split, part in self._held_out.items():
                points = probe.project(x, torch.from_numpy(part.rows).to(x.device))
                predicted = by_length(self.predict, np.split(points, part.lengths.cumsum()[:-1]))
                tallies = self.tallies(part, self._gold[split, condition], predicted)
                main[split, condition] = tallies[self.metric]
                outcome.scores += [
                    score(metric, split, part.estimate(tally), condition=condition)
                    for metric, tally in tallies.items()
                ]
                if (split, condition) == ("test", "task"):
                    outcome.tables = self.details(part, predicted)
                    outcome.probes = {f"word/linear/{k}": a for k, a in probe.arrays().items()}
        for split, part in self._held_out.items():
            gap = part.estimate(main[split, "task"]) - part.estimate(main[split, "control"])
            outcome.scores.append(score("selectivity", split, gap))
        task, control = main["test", "task"], main["test", "control"]
        outcome.tables["by_sentence"] = pd.DataFrame(
            {"sentence": self._parts["test"].numbers}
            | {"task": task.totals, "control": control.totals, "count": task.counts}
        )
        return outcome
