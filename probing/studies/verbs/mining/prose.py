"""Hits in plain text."""

from collections.abc import Iterable, Iterator

from probing.data.readers.prose import paragraphs, sentences_of
from probing.data.words import split_words
from probing.studies.verbs.mining.heuristics import object_of
from probing.studies.verbs.mining.matching import SENTENCE_CHARACTERS, Hit, Matcher, hit


def hits(lines: Iterable[str], matcher: Matcher) -> Iterator[Hit]:
    for paragraph in paragraphs(lines):
        yield from paragraph_hits(paragraph, matcher)


def paragraph_hits(paragraph: str, matcher: Matcher) -> Iterator[Hit]:
    """At most one hit a sentence, so that no sentence has two classes or two splits."""
    if not matcher.may_match(paragraph):
        return
    for text in sentences_of(paragraph):
        if len(text) <= SENTENCE_CHARACTERS and matcher.may_match(text):
            sentence = split_words(text)
            for found in matcher.candidates(sentence.words):
                noun = object_of(sentence, found)
                if noun is not None and (result := hit(sentence, found, noun)):
                    yield result
                    break
