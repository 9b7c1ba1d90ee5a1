"""A file or folder of any supported kind, read into a Corpus."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from probing.core.errors import ProbingError
from probing.core.spec import Columns
from probing.data.corpus import Corpus, Sentence
from probing.data.readers import categories, conllu, text
from probing.data.readers.labelled import read_labelled

_TREEBANK = (".conllu", ".conll")
_TABLE = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")
_SPLITS = {"train": "train(?:ing)?", "dev": "dev(?:el)?|val(?:id|idation)?", "test": "test"}


def _extension(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix


def _split_in(name: str) -> str | None:
    """The last split that a file's name mentions: my-test-data-train.conllu is for training."""
    words = re.findall("[a-z]+", name.lower())
    named = [s for word in words for s, pattern in _SPLITS.items() if re.fullmatch(pattern, word)]
    return named[-1] if named else None


def data_files(path: Path) -> list[Path]:
    """The file itself, or the data files of a folder."""
    if not path.is_dir():
        return [path]
    present = sorted(p for p in path.iterdir() if p.is_file() and p.name[0] not in ".~")
    treebanks = [p for p in present if _extension(p) in _TREEBANK]
    tables = [p for p in present if _extension(p) in _TABLE]
    plain = [p for p in present if _extension(p) in (".txt", "")]
    found = (
        treebanks
        or tables
        or [p for p in plain if _split_in(p.name)]
        or [p for p in plain if is_treebank(p)]
    )
    if not found:
        raise ProbingError(
            f"{path} holds no treebank or table. It needs files such as train.conllu, "
            "dev.conllu and test.conllu."
        )
    return found


def is_treebank(path: Path) -> bool:
    if _extension(path) in _TREEBANK:
        return True
    with text.open_bytes(path) as file:
        start = file.read(1 << 16)
    opening = start.decode(text.wide_encoding(start) or "utf-8", "replace")
    return conllu.looks_like_conllu(opening.replace("\r\n", "\n").replace("\r", "\n"))


def read_files(name: str, paths: Sequence[Path], columns: Columns, training: bool = True) -> Corpus:
    """Several files are one dataset, whose splits are in their names."""
    splits = [_split_in(path.name) if len(paths) > 1 else None for path in paths]
    if "train" in splits and None in splits:
        raise ProbingError(
            f"{paths[splits.index(None)].name} does not say which split it is. Put train, dev or "
            "test in its name, or move it out of the folder."
        )
    sentences: list[Sentence] = []
    warnings: list[str] = []
    formats = []
    for path, split in zip(paths, splits, strict=True):
        if is_treebank(path):
            content, notes = text.read_text(path)
            part = Corpus(name, "conllu", tuple(conllu.parse(content, path.name, split)), (*notes,))
        else:
            part = read_labelled(path, columns, whole=training and len(paths) == 1)
        sentences += [
            s if s.split or not split else replace(s, split=split) for s in part.sentences
        ]
        warnings += part.warnings
        formats.append(part.format)
    if "conllu" in formats and len(set(formats)) > 1:
        raise ProbingError(f"{name} mixes treebanks and tables. Keep one kind in a folder.")
    if formats[0] == "conllu":
        warnings += _gaps(sentences)
    elif len(paths) > 1:
        sentences = _one_table(sentences, warnings, training)
    return Corpus(name, formats[0], tuple(sentences), tuple(warnings))


def _one_table(
    sentences: Sequence[Sentence], warnings: list[str], training: bool
) -> list[Sentence]:
    """Several files' labels are spelt alike and checked together."""
    labels, merged = categories.unify([sentence.label or "" for sentence in sentences])
    if training:
        categories.check_classes(labels, "label", lambda row: sentences[row].place)
    warnings += [f"The labels {same} were read as one class." for same in merged[:3]]
    return [replace(s, label=label) for s, label in zip(sentences, labels, strict=True)]


def _gaps(sentences: Sequence[Sentence]) -> list[str]:
    warnings = []
    treeless = [s for s in sentences if s.heads is None]
    if len(treeless) == len(sentences):
        warnings.append("No sentence has a tree in its HEAD column, so tree tasks cannot run.")
    elif treeless:
        warnings.append(
            f"Tree tasks skip {len(treeless):,} of the sentences, for a cycle, a missing HEAD, no "
            f"root or two roots. The first is at {treeless[0].place}."
        )
    untagged = [s for s in sentences if "_" in s.tags]
    if untagged:
        warnings.append(
            f"UPOS is missing for {sum(s.tags.count('_') for s in untagged):,} of the words, "
            f"which the tag probe leaves out. The first is in the sentence at {untagged[0].place}."
        )
    return warnings


def read_path(path: Path, columns: Columns | None = None) -> Corpus:
    return read_files(path.name, data_files(path), columns or Columns())
