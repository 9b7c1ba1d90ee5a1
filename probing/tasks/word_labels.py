"""A label for each word, by a linear probe with a control task."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from probing.core import limits
from probing.core.errors import ProbingError
from probing.core.result import Outcome
from probing.core.spec import RunSpec
from probing.data.corpus import Corpus, Sentence
from probing.metrics.intervals import Bootstrap
from probing.probes import controls
from probing.tasks.base import Task, plain_score, score

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from probing.probes.fitted import Classifier
    from probing.tasks.classification import Geometry


class WordLabelTask(Task):
    kind = "words"
    metric = "accuracy"
    options = frozenset({"description_length"})

    @abstractmethod
    def labels(self, sentence: Sentence) -> list[str | None]:
        """None for a word that has no label, and is left out."""

    def __init__(self, corpus: Corpus, spec: RunSpec) -> None:
        super().__init__(corpus, spec)
        sentences = corpus.sentences
        self._names = [label for sentence in sentences for label in self.labels(sentence)]
        self._words = [word for sentence in sentences for word in sentence.words]
        self._sentence = np.repeat(np.arange(len(sentences)), [len(s.words) for s in sentences])
        self.classes = sorted({name for name in self._names if name is not None})
        if len(self.classes) > limits.CLASSES:
            raise ProbingError(
                f"{corpus.name} has {len(self.classes):,} different labels, and the limit is "
                f"{limits.CLASSES:,}. Check that its columns are in CoNLL-U's order."
            )
        codes = {name: code for code, name in enumerate(self.classes)}
        self._labels = np.array([-1 if name is None else codes[name] for name in self._names])
        splits = np.array([s.split for s in sentences])[self._sentence]
        self._rows = {
            split: np.flatnonzero((splits == split) & (self._labels >= 0))
            for split in ("train", "dev", "test")
        }
        for split in ("train", "test"):
            if not len(self._rows[split]):
                raise ProbingError(
                    f"No word in the {split} split of {corpus.name} has the label to predict. "
                    "Use more sentences, or another label."
                )
        self._held_out = [split for split in ("dev", "test") if len(self._rows[split])]
        trained = set(self._labels[self._rows["train"]].tolist())
        if unseen := [name for code, name in enumerate(self.classes) if code not in trained]:
            self.warnings.append(
                f"No probe can predict a label that the training data lacks: {', '.join(unseen)}."
            )

    @cached_property
    def _bootstraps(self) -> dict[str, Bootstrap]:
        return {s: Bootstrap(self._sentence[self._rows[s]], self.spec.seed) for s in self._held_out}

    @cached_property
    def _targets(self) -> NDArray[np.int64]:
        """(words, 2): the label, and the control task's."""
        trained = self._labels[self._rows["train"]]
        control = controls.control_labels(self._words, trained, self.spec.seed)
        return np.stack([self._labels, control], axis=1)

    @cached_property
    def _geometry(self) -> Geometry:
        from probing.tasks.classification import Geometry

        items = np.flatnonzero(self._labels >= 0)
        return Geometry(items, np.array(self.classes)[self._labels[items]], self.spec.seed)

    def text(self) -> dict[str, pd.DataFrame]:
        tables = super().text()
        tables["words"]["label"] = self._names
        return tables

    def baselines(self) -> Outcome:
        import pandas as pd

        outcome = Outcome(warnings=self._geometry.warnings)
        outcome.tables["projected"] = pd.DataFrame({"item": self._geometry.projected})
        for probe, keys in (("majority", [""] * len(self._words)), ("word-type", self._words)):
            right = (
                controls.commonest_by_key(keys, self._labels, self._rows["train"]) == self._labels
            )
            for split, bootstrap in self._bootstraps.items():
                estimate = bootstrap.mean(right[self._rows[split]])
                outcome.scores.append(score("accuracy", split, estimate, probe, "baseline"))
        return outcome

    def probe(self, x: Tensor) -> Outcome:
        import pandas as pd
        import torch

        from probing.probes.linear import Linear
        from probing.tasks.classification import add_description_length

        spec, outcome = self.spec, Outcome()
        targets = torch.from_numpy(self._targets).to(x.device)
        rows = {split: torch.from_numpy(part).to(x.device) for split, part in self._rows.items()}
        linear = Linear(len(self.classes), spec.seed, spec.rank, spec.recipe == "published")
        probes = linear.fit(x, targets, rows["train"], rows["dev"])
        outcome.probes = {f"word/linear/{part}": a for part, a in probes[0].arrays().items()}
        for split, bootstrap in self._bootstraps.items():
            items = self._rows[split]
            predicted = np.stack([probe.predict(x, rows[split]) for probe in probes], axis=1)
            right = predicted == self._targets[items]
            task, control = bootstrap.mean(right[:, 0]), bootstrap.mean(right[:, 1])
            outcome.scores += [
                score("accuracy", split, task),
                score("accuracy", split, control, condition="control"),
                score("selectivity", split, task - control),
            ]
        # The last split is the test split.
        outcome.tables["predictions"] = pd.DataFrame(
            {"item": items, "view": "word", "probe": "linear"}
            | {"predicted": np.array(self.classes)[predicted[:, 0]]}
        )
        tallies = {"sentence": self._sentence[items], "task": right[:, 0], "control": right[:, 1]}
        counted = pd.DataFrame({**tallies, "count": 1}).groupby("sentence", as_index=False)
        outcome.tables["by_sentence"] = counted.sum()
        self._geometry.add(outcome, x, "word")
        outcome.scores.append(plain_score("effective_rank", self._geometry.effective_rank(x)))
        if spec.description_length:

            def fit(y: Tensor, train: Tensor) -> Classifier:
                return linear.fit(x, y, train, rows["dev"])[0]

            for condition, y in zip(("task", "control"), targets.split(1, dim=1), strict=True):
                add_description_length(
                    outcome,
                    partial(fit, y),
                    x,
                    y[:, 0],
                    rows["train"],
                    spec.seed,
                    view="word",
                    probe="linear",
                    condition=condition,
                )
        return outcome
