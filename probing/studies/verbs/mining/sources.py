"""Which reader each file needs."""

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from probing.core import limits
from probing.core.errors import ProbingError
from probing.data.readers.conllu import looks_like_conllu
from probing.data.readers.tatoeba import looks_like_export
from probing.data.readers.text import open_bytes, too_large, wide_encoding
from probing.studies.verbs.mining import bnc, prose, stream, tatoeba, treebank
from probing.studies.verbs.mining.matching import Hit, Matcher
from probing.studies.verbs.mining.writing import starts_as_mined

Report = Callable[[int], None]
"""Called with the number of a file's own bytes that have been read."""

_MARKUP = re.compile(r"(?i)\s*<(?:\?xml|!doctype|!--|html|bncDoc|[^>]*>\s*<)")
_BNC = re.compile(r"<bncDoc|\sc5\s*=")


class Unsuitable(ProbingError):
    """A file of a kind that is not mined. Inside a folder it is skipped."""


def hits(path: Path, matcher: Matcher, warnings: list[str], report: Report) -> Iterator[Hit]:
    name = path.name
    with open_bytes(path) as file:
        size = path.stat().st_size
        if size > limits.MINED_BYTES:
            raise too_large(name, limits.MINED_BYTES)

        def tick() -> None:
            # The position in the packed file, since the unpacked size is not known.
            report(os.lseek(file.fileno(), 0, os.SEEK_CUR) if size else 0)

        content = stream.blocks(file, name, tick)
        start = next(content, b"")
        if start.startswith(b"PK\x03\x04"):
            yield from _archive_hits(path, matcher, report)
            return
        content, head = chain([start], content), _head(start)
        lines = stream.lines(content, name, warnings)
        if "\0" in head or head.startswith("%PDF"):
            raise Unsuitable(f"{name} is not a text file. Save it as UTF-8 text.")
        if starts_as_mined(head):
            raise Unsuitable(f"{name} is a table of mined sentences. Use it as the data of a run.")
        if _MARKUP.match(head):
            if not _BNC.search(head):
                raise Unsuitable(f"{name} is XML or HTML, but not the BNC's. Save it as text.")
            yield from bnc.hits(content, name, matcher)
        elif looks_like_conllu(head):
            yield from treebank.hits(lines, name, matcher, warnings)
        elif looks_like_export(head):
            yield from tatoeba.hits(lines, name, matcher, warnings)
        else:
            yield from prose.hits(lines, matcher)


def _head(start: bytes) -> str:
    text = start.decode(wide_encoding(start) or "utf-8", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _archive_hits(path: Path, matcher: Matcher, report: Report) -> Iterator[Hit]:
    """Members are read in place, and their names serve only in messages."""
    texts = 0
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if m.filename.lower().endswith(".xml")]
            # zipfile never returns more of a member than its declared size.
            if sum(member.file_size for member in members) > limits.MINED_BYTES:
                raise too_large(path.name, limits.MINED_BYTES)
            for member in members:
                name = f"{path.name}, {member.filename[-80:]}"
                report(member.header_offset)
                with archive.open(member) as file:
                    content = stream.blocks(file, name, lambda: None)
                    start = next(content, b"")
                    if _MARKUP.match(head := _head(start)) and _BNC.search(head):
                        texts += 1
                        yield from bnc.hits(chain([start], content), name, matcher)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, ValueError):
        raise ProbingError(
            f"{path.name} is a damaged zip file or has a password. Unpack it, or try a fresh copy."
        ) from None
    if not texts:
        raise Unsuitable(
            f"{path.name} is an archive or a document with no BNC XML in it. "
            "Unpack it, or save it as plain text."
        )
