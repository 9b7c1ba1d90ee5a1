"""Phrasal against prepositional verbs, after Kissane, Schilling and Krauss (2025)."""

from dataclasses import replace
from typing import ClassVar

from probing.core.result import Outcome
from probing.core.spec import RunSpec
from probing.data.cleaning import cleaned
from probing.data.corpus import Corpus, Sentence
from probing.tasks.classify import Classify

LEFT_TO_RIGHT = (
    "This model reads left to right, so the verb's vector has not seen its particle. "
    "Look at the particle and object views."
)


class Verbs(Classify):
    name = "verbs"
    title = "Multi-word verbs"
    order = 5
    needs = frozenset({"label", "particle"})
    options = Classify.options | {"clean"}
    possible_views = ("word", "sentence", "particle", "object")
    baseline_views: ClassVar[dict[str, str]] = {"particle": "particle"}

    def __init__(self, corpus: Corpus, spec: RunSpec) -> None:
        if spec.clean:
            corpus = replace(corpus, sentences=tuple(map(cleaned, corpus.sentences)))
        super().__init__(corpus, spec)

    def family(self, sentence: Sentence) -> str:
        """The lexical verb: look, for both look up and look after."""
        verb = sentence.group or sentence.words[sentence.marks["word"][0]]
        return verb.replace("_", " ").lower().partition(" ")[0]

    def conclude(self, run: Outcome, left_to_right: bool) -> None:
        super().conclude(run, left_to_right)
        if left_to_right:
            run.warnings.append(LEFT_TO_RIGHT)


TASK = Verbs
