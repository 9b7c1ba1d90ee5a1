"""Hits in Tatoeba's export, whose lines hold a number, a language and a text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from probing.studies.verbs.mining import prose
from probing.studies.verbs.mining.matching import Hit, Matcher

# A spreadsheet that saved the export again may have changed the separator, added quotes, and
# written the numbers in its own way.
_NUMBER = r"\d[\d.,' \u00a0\u202f]{0,20}?(?:e[+-]?\d++)?"
_ROW = re.compile(
    rf'(?i) *+"?{_NUMBER}"? *+([\t,;]) *+"?([^\W\d]{{3,4}}|\\N)\.?"? *+\1([^\t]*)',
)


def looks_like_export(text: str) -> bool:
    lines = [line for line in text.split("\n")[:50] if line.strip()]
    return 2 * sum(bool(_ROW.match(line)) for line in lines) > len(lines)


def hits(lines: Iterable[str], name: str, matcher: Matcher, warnings: list[str]) -> Iterator[Hit]:
    skipped, first = 0, 0
    for number, line in enumerate(lines, 1):
        row = _ROW.match(line)
        if row is None and line.strip("\t ,;"):
            skipped, first = skipped + 1, first or number
        elif row and unicodedata.normalize("NFKC", row[2]).lower() == "eng":
            text = row[3].strip()
            if text.startswith('"') and (row[1] != "\t" or '""' in text or line.startswith('"')):
                text = text[1:].removesuffix('"').replace('""', '"')
            yield from prose.paragraph_hits(text, matcher)
    if skipped:
        warnings.append(
            f"{name} is read as a Tatoeba export, but {skipped:,} of its lines do not hold a "
            f"number, a language and a text, and were skipped. The first is line {first}."
        )
