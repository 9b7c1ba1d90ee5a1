"""Hits in Tatoeba's export, whose lines hold a number, a language and a text."""

import re
from collections.abc import Iterable, Iterator

from probing.data.mining import prose
from probing.data.mining.matching import Hit, Matcher

# A spreadsheet that saved the export again may have changed the separator and added quotes.
_ROW = re.compile(r'(?i) *+"?[\d.]++"? *+([\t,;]) *+"?([a-z]{3,4}|\\N)"? *+\1([^\t]*)')


def looks_like_export(text: str) -> bool:
    lines = [line for line in text.split("\n")[:50] if line.strip()]
    return 2 * sum(bool(_ROW.match(line)) for line in lines) > len(lines)


def hits(lines: Iterable[str], matcher: Matcher) -> Iterator[Hit]:
    for line in lines:
        if (row := _ROW.match(line)) and row[2].lower() == "eng":
            text = row[3].strip()
            if text.startswith('"') and (row[1] != "\t" or '""' in text or line.startswith('"')):
                text = text[1:].removesuffix('"').replace('""', '"')
            yield from prose.paragraph_hits(text, matcher)
