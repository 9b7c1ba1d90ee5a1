"""Hits in Tatoeba's export."""

import unicodedata
from collections.abc import Iterable, Iterator

from probing.data.readers.tatoeba import ROW
from probing.studies.verbs.mining import prose
from probing.studies.verbs.mining.matching import Hit, Matcher


def hits(lines: Iterable[str], name: str, matcher: Matcher, warnings: list[str]) -> Iterator[Hit]:
    skipped, first = 0, 0
    for number, line in enumerate(lines, 1):
        row = ROW.match(line)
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
