"""A table of labelled sentences, read into a Corpus."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from probing.core import limits
from probing.core.errors import ProbingError
from probing.core.spec import Columns
from probing.data.corpus import Corpus, Sentence, Span, join
from probing.data.marks import occurrences, verb_marks
from probing.data.readers import categories
from probing.data.readers.cells import unguarded
from probing.data.readers.columns import choose_columns, guess_columns, named
from probing.data.readers.tables import Table, read_table
from probing.data.words import split_words

__all__ = ["corpus_of", "guess_columns", "read_labelled"]

_GUESS = Columns()
_WORD_CHARACTERS = 25


def read_labelled(path: Path, columns: Columns = _GUESS, *, whole: bool = True) -> Corpus:
    """Every row, in order. A file that is not the `whole` dataset may have a class of one."""
    return corpus_of(read_table(path), columns, whole)


def corpus_of(table: Table, columns: Columns, whole: bool) -> Corpus:
    columns = choose_columns(table, columns)
    texts = _required(table, columns.text, "text")
    labels, merged = categories.unify(_required(table, columns.label, "label"))
    if whole:
        categories.check_classes(labels, columns.label or "", table.place)
    splits = categories.splits(_optional(table, columns.split, "split"), table.place)
    groups, _ = categories.unify(_optional(table, columns.group, "group"))
    sentences = [_words(text, table.place(row)) for row, text in enumerate(texts)]
    marks, repeats = _marks(table, columns, sentences)

    warnings = list(table.warnings)
    if merged:
        examples = "; ".join(" and ".join(repr(s[:40]) for s in same[:3]) for same in merged[:3])
        warnings.append(
            f"{table.name}: labels that differ only by case or spaces were read as one class "
            f"({examples})."
        )
    if repeats:
        warnings.append(
            f"{table.place(repeats[0])}: the target word is in its sentence more than once, and "
            f"the first is used. Rows like this: {len(repeats):,}."
        )
    labelled = (
        replace(
            sentence,
            place=table.place(row),
            label=labels[row],
            split=splits[row] if splits else None,
            group=groups[row] if groups else None,
            marks=marks[row] if marks else {},
        )
        for row, sentence in enumerate(sentences)
    )
    return Corpus(table.name, table.format, tuple(labelled), tuple(warnings))


def _required(table: Table, column: str | None, part: str) -> list[str]:
    cells = table.column(column or "")
    categories.refuse_gaps(cells, part, table.place)
    return cells


def _optional(table: Table, column: str | None, part: str) -> list[str]:
    """The cells of a column that is filled throughout; none of one that is absent or empty."""
    cells = table.column(column) if column else []
    if not any(map(str.strip, cells)):
        return []
    categories.refuse_gaps(cells, part, table.place, f', or give --{part}-column "" to use none')
    return cells


def _words(text: str, place: str) -> Sentence:
    text = unguarded(text.strip())
    if len(text) <= _WORD_CHARACTERS * limits.SENTENCE_WORDS:
        sentence = split_words(text)
        if not sentence.words:
            raise ProbingError(f"{place}: the text has no words. Fill it in or remove the row.")
        if len(sentence.words) <= limits.SENTENCE_WORDS:
            return sentence
    raise ProbingError(
        f"{place}: the text is longer than the limit of {limits.SENTENCE_WORDS:,} words "
        f"({_WORD_CHARACTERS * limits.SENTENCE_WORDS:,} characters). Divide it or remove it."
    )


def _marks(
    table: Table, columns: Columns, sentences: Sequence[Sentence]
) -> tuple[list[dict[str, Span]], list[int]]:
    """Each row's marks, and the rows whose target word could be one of several."""
    words = [unguarded(cell.strip()) for cell in _optional(table, columns.word, "word")]
    particles, objects = (_extra(table, name) for name in ("particle", "object"))
    if words and any(particles):
        categories.refuse_gaps(particles, "particle", table.place)
    marks, repeats = [], []
    for row, word in enumerate(words):
        sentence, particle, noun = sentences[row], particles[row], objects[row]
        if particle and (found := verb_marks(sentence, word, particle, noun)):
            marks.append(found)
        elif not particle and (spans := occurrences(sentence, word)):
            exact = [(a, b) for a, b in spans if _spelling(sentence, a, b) == word] or spans
            marks.append({"word": exact[0]})
            if len(exact) > 1:
                repeats.append(row)
        else:
            raise _not_found(table.place(row), sentence, word, particle, noun)
    return marks, repeats


def _extra(table: Table, name: str) -> list[str]:
    found = named(table, [name])
    cells = table.column(found[0]) if found else [""] * len(table.rows)
    return [unguarded(cell.strip()) for cell in cells]


def _spelling(sentence: Sentence, start: int, stop: int) -> str:
    return join(sentence.words[start:stop], sentence.spaces[start:stop]).strip()


def _not_found(place: str, sentence: Sentence, word: str, particle: str, noun: str) -> ProbingError:
    for part, phrase in (("target word", word), ("particle", particle), ("object", noun)):
        if phrase and not occurrences(sentence, phrase):
            return ProbingError(
                f"{place}: the {part} {phrase[:40]!r} is not in its sentence, "
                f"{sentence.text[:80]!r}. Write it as it stands there, as a whole word."
            )
    return ProbingError(
        f"{place}: the particle and the object must come after the verb {word[:40]!r}. "
        "Correct the row or remove it."
    )
