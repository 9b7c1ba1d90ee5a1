"""A sentence that a user has typed or pasted."""

import re

from probing.core import limits
from probing.core.errors import ProbingError
from probing.data.corpus import Sentence
from probing.data.readers import conllu
from probing.data.words import split_words

_COMMON_ENGLISH = frozenset(
    """
    the a an of to in on at for with by from and or but not n't is are was were be been has have
    had do does did will would can i you he she it we they this that my his her their up off
    """.split()  # noqa: SIM905
)


def is_conllu(text: str) -> bool:
    return ("\n" in text.strip() and conllu.looks_like_conllu(text.strip())) or text.count(
        "\t"
    ) >= 9


def read_typed(text: str) -> tuple[Sentence, list[str]]:
    """The sentence, from plain text or from CoNLL-U, and what to say about it."""
    text = text.encode(errors="replace").decode().replace("\r\n", "\n")
    pasted = is_conllu(text)
    most = limits.TYPED_CHARACTERS * (10 if pasted else 1)
    if len(text) > most:
        raise ProbingError(
            f"The text has {len(text):,} characters, and the limit is {most:,}. "
            "Give one sentence at a time."
        )
    notes = []
    if pasted:
        sentence, *more = conllu.parse(text, "The pasted CoNLL-U")
        if more:
            notes.append("Only the first of the pasted sentences is shown.")
        if sentence.heads is None:
            notes.append("The pasted HEAD column is not one whole tree.")
    else:
        sentence = split_words(text)
        if re.search(r"[a-z]{3}[.!?] +[A-Z]", text) and "." in sentence.words[:-1]:
            notes.append("This looks like several sentences, but it is read as one.")
    if not sentence.words:
        raise ProbingError("There are no words to look at. Type a sentence.")
    if len(sentence.words) > limits.TYPED_WORDS:
        raise ProbingError(
            f"The sentence has {len(sentence.words):,} words, and the limit is "
            f"{limits.TYPED_WORDS}. Shorten it."
        )
    return sentence, notes


def seems_english(sentence: Sentence) -> bool:
    """A rough guess, good enough for a note."""
    words = [word.lower() for word in sentence.words if word.isalpha()]
    foreign = sum(not word.isascii() for word in words)
    common = sum(word in _COMMON_ENGLISH for word in words)
    return 4 * foreign <= len(words) and (len(words) < 6 or 8 * common >= len(words))
