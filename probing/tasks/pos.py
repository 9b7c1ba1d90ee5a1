"""Parts of speech."""

from probing.data.corpus import Sentence
from probing.tasks.word_labels import WordLabelTask


class Pos(WordLabelTask):
    name = "pos"
    title = "Part of speech"
    order = 1
    needs = frozenset({"UPOS"})

    def labels(self, sentence: Sentence) -> list[str | None]:
        return [None if tag == "_" else tag for tag in sentence.tags]


TASK = Pos
