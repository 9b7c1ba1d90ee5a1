"""A file of any size, read a block or a line at a time."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO

from probing.core import limits
from probing.core.errors import ProbingError
from probing.data.readers.text import decode, too_large, wide_encoding

BLOCK = 1 << 16

_UNDECODED = re.compile("[\udc80-\udcff]")


def blocks(file: IO[bytes], name: str, tick: Callable[[], None]) -> Iterator[bytes]:
    used = 0
    while block := file.read(BLOCK):
        used += len(block)
        if used > limits.MINED_BYTES:
            raise too_large(name, limits.MINED_BYTES)
        tick()
        yield block


def lines(content: Iterable[bytes], name: str, warnings: list[str]) -> Iterator[str]:
    """Lines without their ends. One that is longer than a block comes in several parts."""
    content = iter(content)
    start = next(content, b"")
    wide = wide_encoding(start)
    errors = "surrogateescape" if wide in (None, "utf-8-sig") else "replace"
    decoder = codecs.getincrementaldecoder(wide or "utf-8")(errors)
    guessed = damaged = 0
    for line in _divided(chain([start], content), decoder):
        if not line.isascii() and _UNDECODED.search(line):
            try:
                line, _ = decode(line.encode("utf-8", "surrogateescape"), name)
                guessed += 1
            except ProbingError:
                line = "\ufffd"
        if "\ufffd" in line:
            line = ""
            damaged += 1
        yield line
    if guessed:
        warnings.append(
            f"{name} is not UTF-8 in {guessed:,} of its lines, which were read as Windows-1252. "
            "If letters look wrong, save it as UTF-8."
        )
    if damaged:
        warnings.append(f"{name} is damaged in {damaged:,} of its lines, which were skipped.")


def _divided(content: Iterable[bytes], decoder: codecs.IncrementalDecoder) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    for block in chain(content, [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError:
            text = "\ufffd"
        text = newlines.decode(text.replace("\r\r\n", "\n"), final=not block)
        *whole, rest = (rest + text).split("\n")
        yield from whole
        if len(rest) > BLOCK:
            cut = rest.rfind(". ") + 1 or rest.rfind(" ") + 1 or len(rest)
            cut = cut if len(rest) - cut < BLOCK else len(rest)
            yield rest[:cut]
            rest = rest[cut:]
    yield rest
