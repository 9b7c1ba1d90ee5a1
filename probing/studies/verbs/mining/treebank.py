"""Hits in CoNLL-U, by the relations compound:prt and case."""

from collections.abc import Iterable, Iterator

from probing.core import limits
from probing.core.errors import ProbingError
from probing.data.corpus import Sentence
from probing.data.readers import conllu
from probing.studies.verbs.mining.matching import Candidate, Hit, Matcher, hit

_DETERMINERS = ("det", "det:predet", "det:poss", "nmod:poss", "poss")
_OBJECTS = ("obj", "dobj", "obl", "obl:arg", "nmod")


def hits(lines: Iterable[str], name: str, matcher: Matcher, warnings: list[str]) -> Iterator[Hit]:
    treeless = 0
    for _, rows in conllu.blocks(_bounded(lines, name), name):
        if not matcher.may_match(" ".join(row[1] for _, row in rows if row[0].isdecimal())):
            continue
        sentence = conllu.sentence_of(rows, name)
        treeless += sentence.heads is None
        for found in matcher.candidates(sentence.words):
            noun = _object(sentence, found)
            if noun is not None and (result := hit(sentence, found, noun)):
                yield result
                break
    if treeless:
        warnings.append(
            f"{name}: sentences with a listed verb were skipped because their heads form no "
            f"tree ({treeless:,} of them). Mine their plain text instead."
        )


def _bounded(lines: Iterable[str], name: str) -> Iterator[str]:
    """With no blank lines, the whole file would be held as one sentence."""
    size = 0
    for number, line in enumerate(lines, 1):
        size = size + len(line) if line.strip() else 0
        if size > 1000 * limits.SENTENCE_WORDS:
            raise ProbingError(
                f"{name}, line {number}: the sentence is longer than the limit of "
                f"{limits.SENTENCE_WORDS:,} words. Put a blank line between sentences."
            )
        yield line


def _object(sentence: Sentence, found: Candidate) -> int | None:
    heads, relations, last = sentence.heads, sentence.relations, found.stop - 1
    if heads is None or sentence.tags[found.start] not in ("VERB", "_"):
        return None
    for word in range(found.stop, len(heads)):
        noun = heads[word]
        if (
            relations[word] in _DETERMINERS
            and noun > word
            and heads[noun] == found.start
            and relations[noun] in _OBJECTS
            and sentence.tags[noun] in ("NOUN", "PROPN", "_")
            and all(last < heads[i] <= noun for i in range(found.stop, noun))
            and not any(relations[i] == "case" and heads[i] == noun for i in range(last + 1, noun))
        ):
            particle = relations[last] in ("compound:prt", "prt") and heads[last] == found.start
            preposition = relations[last] == "case" and heads[last] == noun
            direct = relations[noun].endswith("obj")
            if found.allows(particle=particle and direct, preposition=preposition):
                return noun
    return None
