"""The multi-word verb study's cleaning: no ASCII punctuation, single spaces, lower case."""

import string
from dataclasses import replace

from probing.core.errors import ProbingError
from probing.data.corpus import Sentence, spaced

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def cleaned(sentence: Sentence) -> Sentence:
    """The same text as cleaning the string gives, with the marks moved along."""
    words: list[str] = []
    moved: dict[int, int] = {}
    apart = True
    for i, (word, space) in enumerate(zip(sentence.words, sentence.spaces, strict=True)):
        apart = apart or space
        if bare := word.translate(_NO_PUNCTUATION).lower():
            if apart:
                words.append("")
            words[-1] += bare  # do + n't becomes dont.
            moved[i], apart = len(words) - 1, False
    marks = {}
    for view, span in sentence.marks.items():
        left = [moved[i] for i in range(*span) if i in moved]
        if not left:
            raise ProbingError(
                f"{sentence.place}: cleaning removes the whole {view}, which is only "
                "punctuation. Correct the row, or use --no-clean."
            )
        marks[view] = (left[0], left[-1] + 1)
    return replace(sentence, words=tuple(words), spaces=spaced(words).spaces, marks=marks)
