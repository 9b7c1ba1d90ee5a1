"""Unlabelled sentences, to train a language model on."""

import re
from collections.abc import Sequence
from pathlib import Path

from probing.core.progress import Progress
from probing.data.readers import conllu, text
from probing.data.words import split_words
from probing.studies.verbs.mining import prose, sources, tatoeba

# Text that was tokenised for translation has "didn 't".
_DETACHED = re.compile(r"(?<=n) (?='t\b)")


def read_sentences(
    paths: Sequence[Path], progress: Progress
) -> tuple[list[tuple[str, ...]], list[str]]:
    """The words of each sentence in some files or folders of text or CoNLL-U, and any warnings."""
    sentences: list[tuple[str, ...]] = []
    warnings: list[str] = []
    found = list(sources.find(paths))
    for done, path in enumerate(found):
        progress("Reading", done, len(found))
        content, notes = text.read_text(path)
        warnings += notes
        if conllu.looks_like_conllu(content):
            sentences += [sentence.words for sentence in conllu.parse(content, path.name)]
            continue
        lines = content.split("\n")
        if tatoeba.looks_like_export(content[:10_000]):
            lines = [line.split("\t")[-1] for line in lines]
        divided = (split_words(_DETACHED.sub("", line)) for line in prose.sentences(lines))
        sentences += [sentence.words for sentence in divided if sentence.words]
    progress("Reading", len(found), len(found))
    return sentences, warnings
