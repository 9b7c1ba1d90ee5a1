"""What every source shares: where a listed verb stands before its particle, and what a hit is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from probing.data.corpus import Sentence
from probing.data.marks import verb_marks
from probing.data.words import split_words
from probing.studies.verbs.inflections import forms
from probing.studies.verbs.verb_list import PHRASAL, PREPOSITIONAL, Verb

SENTENCE_CHARACTERS = 1000
"""Anything longer is a list or a text with no punctuation, and no sentence."""

_LETTERS = re.compile(r"[^\W_]+")
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Candidate:
    verb: Verb
    start: int
    """The index of the verb's word."""
    stop: int
    """The index of the word after the particle."""

    def allows(self, *, particle: bool, preposition: bool) -> bool:
        """Whether a corpus's tag agrees with the verb's class. Other classes take either tag."""
        label = self.verb.label.casefold() if len(self.verb.particle) == 1 else ""
        return (particle and label != PREPOSITIONAL) or (preposition and label != PHRASAL)


@dataclass(frozen=True, slots=True)
class Hit:
    text: str
    verb: Verb
    word: str
    particle: str
    object: str


class Matcher:
    def __init__(self, verbs: Sequence[Verb]) -> None:
        self._verbs: dict[tuple[str, str], list[Verb]] = {}
        for verb in sorted(verbs, key=lambda verb: -len(verb.particle)):
            for form in forms(verb.lemma):
                self._verbs.setdefault((form, verb.particle[0]), []).append(verb)

    def may_match(self, text: str) -> bool:
        """A quick test that spares nearly all sentences the division into words."""
        return not self._verbs.keys().isdisjoint(pairwise(_LETTERS.findall(text.lower())))

    def candidates(self, words: Sequence[str]) -> Iterator[Candidate]:
        lower = [word.lower() for word in words]
        for start, pair in enumerate(pairwise(lower)):
            for verb in self._verbs.get(pair, ()):
                stop = start + 1 + len(verb.particle)
                if tuple(lower[start + 1 : stop]) == verb.particle and stop < len(words):
                    yield Candidate(verb, start, stop)


def hit(sentence: Sentence, found: Candidate, noun: int) -> Hit | None:
    """None if the table's reader, which has only the spellings, would mark other words."""
    text, words = " ".join(sentence.text.split()), sentence.words
    if len(text) > SENTENCE_CHARACTERS or _UNWRITABLE.search(text):
        return None
    cells = words[found.start], " ".join(words[found.start + 1 : found.stop]), words[noun]
    reread = split_words(text)
    marks = verb_marks(reread, *cells)
    meant = {"word": found.start, "particle": found.start + 1, "object": noun}
    if marks and all(
        view in marks and _offset(reread, marks[view][0]) == _offset(sentence, index)
        for view, index in meant.items()
    ):
        return Hit(text, found.verb, *cells)
    return None


def _offset(sentence: Sentence, word: int) -> int:
    """A position that is the same however the sentence is divided into words."""
    return len("".join("".join(sentence.words[:word]).split()))
