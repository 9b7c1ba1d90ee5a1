"""Where in a sentence the words that a table names are."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator

from probing.data.corpus import Sentence, Span


def fold(text: str) -> str:
    """Text without the differences of case, spacing and encoding that typing brings."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("’", "'").split())


def occurrences(sentence: Sentence, phrase: str) -> list[Span]:
    """Every stretch of whole words that spells the phrase, in any case."""
    wanted = fold(phrase)
    words = [fold(word) for word in sentence.words]
    found = []
    for start in range(len(words)):
        at = 0
        for i in range(start, len(words)):
            # The phrase may part words that the sentence joins ("do n't"), but not the reverse.
            if i > start and wanted.startswith(" ", at):
                at += 1
            elif i > start and sentence.spaces[i]:
                break
            if not wanted.startswith(words[i], at):
                break
            at += len(words[i])
            if at == len(wanted):
                found.append((start, i + 1))
                break
    return found


def verb_marks(sentence: Sentence, word: str, particle: str, noun: str) -> dict[str, Span] | None:
    """The tightest word, particle, object or word, object, particle. The noun may be empty."""
    later = {"particle": occurrences(sentence, particle)}
    if noun.strip():
        later["object"] = occurrences(sentence, noun)

    def readings() -> Iterator[dict[str, Span]]:
        for verb in occurrences(sentence, word):
            for order in (list(later), list(reversed(later))):
                marks, stop = {"word": verb}, verb[1]
                for view in order:
                    nearest = bisect_left(later[view], (stop, 0))
                    if nearest == len(later[view]):
                        break
                    marks[view] = later[view][nearest]
                    stop = marks[view][1]
                else:
                    yield marks

    return min(readings(), key=lambda m: max(m.values())[1] - m["word"][0], default=None)
