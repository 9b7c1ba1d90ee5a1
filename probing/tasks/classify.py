"""A label for each sentence of a table, read from the sentence's mean or from a marked word."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from probing.core.errors import ProbingError
from probing.core.result import Outcome, Score
from probing.core.spec import RunSpec
from probing.data.corpus import Corpus, Sentence, Span
from probing.metrics.intervals import Bootstrap
from probing.probes.controls import commonest_by_key
from probing.tasks.base import Task, score

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from probing.probes.fitted import Classifier
    from probing.tasks.classification import Geometry

Items = NDArray[np.int64]
FOLDS = 5


class Classify(Task):
    name = "classify"
    title = "Sentence labels"
    order = 6
    kind = "sentences"
    needs = frozenset({"label"})
    metric = "accuracy"
    probes = ("logistic", "svm", "mlp")
    options = frozenset({"description_length", "cross_validate"})
    possible_views: ClassVar[tuple[str, ...]] = ("word", "sentence")
    baseline_views: ClassVar[dict[str, str]] = {"word-type": "word"}
    """Each baseline that knows only one word, and that word's view."""

    def __init__(self, corpus: Corpus, spec: RunSpec) -> None:
        super().__init__(corpus, spec)
        sentences = corpus.sentences
        self.views = []
        for view in self.possible_views:
            lacking = [s for s in sentences if view != "sentence" and view not in s.marks]
            if not lacking:
                self.views.append(view)
            elif len(lacking) < len(sentences):
                self.warnings.append(
                    f"The {view} view is left out: {len(lacking):,} of the sentences have no "
                    f"{view}, the first at {lacking[0].place}."
                )
        self._names = np.array([s.label for s in sentences], dtype=str)
        splits = np.array([s.split for s in sentences], dtype=str)
        self._items = {str(split): np.flatnonzero(splits == split) for split in np.unique(splits)}
        self._train = self._items.pop("train")
        self._main = np.flatnonzero(np.isin(splits, ["train", "dev", "test"]))
        trained = sorted(set(self._names[self._train].tolist()))
        if len(trained) < 2:
            raise ProbingError(
                f"Every training sentence of {corpus.name} has the label {trained[0]!r}, and a "
                "probe needs two classes. Use more sentences, or another split."
            )
        unseen = sorted(set(self._names.tolist()) - set(trained))
        if unseen:
            self.warnings.append(
                f"No probe can predict a label that the training data lacks: {', '.join(unseen)}."
            )
        self.classes, self._trained = trained + unseen, len(trained)
        codes = {name: code for code, name in enumerate(self.classes)}
        self._labels = np.array([codes[name] for name in self._names])
        self._groups = np.array([s.group or s.text for s in sentences], dtype=object)
        self._families = np.array([self.family(s) for s in sentences], dtype=object)
        if spec.cross_validate:
            self._items["cv"] = self._main

    def family(self, sentence: Sentence) -> str:
        """What cross-validation and the MLP's held-out part keep on one side."""
        return sentence.group or sentence.text

    def wanted(self) -> Sequence[Sequence[Span | None]]:
        return [[s.marks.get(view) for view in self.views] for s in self.corpus.sentences]

    def text(self) -> dict[str, pd.DataFrame]:
        tables, sentences = super().text(), self.corpus.sentences
        tables["sentences"]["label"] = self._names
        tables["sentences"]["group"] = [s.group or "" for s in sentences]
        tables["words"]["mark"] = [
            next((v for v in self.views if i in range(*s.marks.get(v, (0, 0)))), "")
            for s in sentences
            for i in range(len(s.words))
        ]
        return tables

    @cached_property
    def _bootstraps(self) -> dict[str, Bootstrap]:
        found = {}
        for split, items in self._items.items():
            groups, labels = self._groups[items], self._labels[items]
            count = len(set(groups))
            # Groups are drawn within each class, where each group has only one.
            pure = count < len(items) / 2 and len(set(zip(groups, labels, strict=True))) == count
            found[split] = Bootstrap(groups, self.spec.seed, labels if pure else None)
        return found

    @cached_property
    def _folds(self) -> list[tuple[Items, Items]]:
        from probing.metrics.folds import grouped_folds

        if not self.spec.cross_validate:
            return []
        items = self._main
        folds = grouped_folds(self._labels[items], self._families[items], FOLDS, self.spec.seed)
        if len(folds) < FOLDS:
            raise ProbingError(
                f"Cross-validation needs at least {FOLDS} groups, and {FOLDS} sentences of a "
                "class. Add more, or turn it off."
            )
        return [(items[train], items[test]) for train, test in folds]

    @cached_property
    def _geometry(self) -> Geometry:
        from probing.tasks.classification import Geometry

        return Geometry(self._main, self._names[self._main], self.spec.seed)

    def _scores(self, predicted: Items, crossed: Items, **row: Any) -> list[Score]:
        """From every sentence's predicted class, by the training split and by its fold."""
        scores = []
        for split, items in self._items.items():
            labels = self._labels[items]
            right = (crossed if split == "cv" else predicted)[items] == labels
            mean = self._bootstraps[split].mean
            scores.append(score("accuracy", split, mean(right), **row))
            scores.append(score("balanced_accuracy", split, mean(right, strata=labels), **row))
        return scores

    def baselines(self) -> Outcome:
        import pandas as pd

        sentences = self.corpus.sentences
        outcome = Outcome(warnings=list(self._geometry.warnings))
        outcome.tables["projected"] = pd.DataFrame({"item": self._geometry.projected})
        known = {"majority": [""] * len(sentences)}
        for probe, view in self.baseline_views.items():
            if view in self.views:
                known[probe] = [" ".join(s.words[slice(*s.marks[view])]).lower() for s in sentences]
        for probe, keys in known.items():
            predicted = commonest_by_key(keys, self._labels, self._train)
            crossed = predicted.copy()
            for train, test in self._folds:
                crossed[test] = commonest_by_key(keys, self._labels, train)[test]
            row = {"probe": probe, "condition": "baseline", "view": self.views[0]}
            outcome.scores += self._scores(predicted, crossed, **row)
        tested = self._items["test"]
        if len(set(self._groups[tested])) <= max(3, self._trained) < len(tested):
            outcome.warnings.append(
                "The test split has very few groups, so its intervals say little. "
                "Use cross-validation, or more groups."
            )
        return outcome

    def _fit(self, kind: str, x: Tensor, rows: Items | Tensor) -> Classifier:
        import torch

        from probing.metrics.folds import held_out_groups
        from probing.probes import sentence

        train = np.array(rows.tolist())
        spec, labels = self.spec, self._labels[train]
        classes = max(self._trained, int(labels.max()) + 1)
        y = torch.from_numpy(labels).to(x.device)
        data = sentence.Standardised.of(x[train].float(), y, classes, spec.rank)
        if kind == "mlp":
            held_out = held_out_groups(labels, self._families[train], spec.seed)
            return sentence.mlp(data, torch.from_numpy(held_out).to(x.device), spec.seed)
        if spec.recipe == "published" and len(set(labels)) == classes:
            return sentence.by_scikit_learn(kind, data, spec.seed)
        return sentence.svm(data) if kind == "svm" else sentence.logistic(data)

    def probe(self, x: Tensor) -> Outcome:
        import pandas as pd
        import torch

        from probing.tasks.classification import add_description_length

        outcome, predictions = Outcome(), []
        every = torch.arange(len(self._labels), device=x.device)
        shown = np.concatenate([v for k, v in self._items.items() if k not in ("dev", "cv")])
        for position, view in enumerate(self.views):
            vectors = x[position :: len(self.views)]
            for kind in self.probes:
                fitted = self._fit(kind, vectors, self._train)
                predicted = fitted.predict(vectors, every)
                crossed = predicted.copy()
                for train, test in self._folds:
                    crossed[test] = self._fit(kind, vectors, train).predict(vectors, every[test])
                outcome.scores += self._scores(predicted, crossed, probe=kind, view=view)
                names = np.array(self.classes)[predicted[shown]]
                predictions.append({"item": shown, "view": view, "probe": kind, "predicted": names})
                if fitted.hidden is None:
                    outcome.probes |= {f"{view}/{kind}/{k}": a for k, a in fitted.arrays().items()}
            self._geometry.add(outcome, vectors, view)
            if self.spec.description_length:
                add_description_length(
                    outcome,
                    partial(self._fit, "logistic", vectors),
                    vectors,
                    torch.from_numpy(self._labels.clip(max=self._trained - 1)).to(x.device),
                    every[self._train],
                    self.spec.seed,
                    view=view,
                    probe="logistic",
                    condition="task",
                )
        outcome.tables["predictions"] = pd.concat(map(pd.DataFrame, predictions))
        return outcome

    def conclude(self, run: Outcome, left_to_right: bool) -> None:
        import pandas as pd

        from probing.metrics.correlation import across_layers

        pairs = [(view, probe) for view in self.views for probe in ("logistic", "svm")]
        rows = [row for pair in pairs if (row := across_layers(run.scores, *pair))]
        if rows:
            run.tables["correlations"] = pd.DataFrame(rows)


TASK = Classify
