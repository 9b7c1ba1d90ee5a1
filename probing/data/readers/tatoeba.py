"""Tatoeba's export, whose lines hold a number, a language and a text."""

import re

# A spreadsheet that saved the export again may have changed the separator, added quotes, and
# written the numbers in its own way.
_NUMBER = r"\d[\d.,' \u00a0\u202f]{0,20}?(?:e[+-]?\d++)?"
ROW = re.compile(
    rf'(?i) *+"?{_NUMBER}"? *+([\t,;]) *+"?([^\W\d]{{3,4}}|\\N)\.?"? *+\1([^\t]*)',
)


def looks_like_export(text: str) -> bool:
    lines = [line for line in text.split("\n")[:50] if line.strip()]
    return 2 * sum(bool(ROW.match(line)) for line in lines) > len(lines)
