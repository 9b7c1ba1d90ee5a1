"""Comma-, semicolon- and tab-separated text, divided into cells.

The standard library's reader lets one stray quote swallow the rows after it, and its limit on
a cell's size is global to the process.
"""

import re
from collections.abc import Iterator

from probing.core.errors import ProbingError

Record = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""

DELIMITERS = "\t,;|"

_QUOTED = re.compile(r' *+"((?:[^"]++|"")*+)" *+')
_OPENS = re.compile(r' *+"')


def records(text: str, delimiter: str, name: str) -> list[Record]:
    """Every row of a text whose line ends are "\\n", blank rows included."""
    strays: list[int] = []
    rows = list(_scan(text, delimiter, strays))
    if delimiter != "\t":
        _refuse_unclosed(text, strays, name)
    elif '"' in text:
        # Most tab-separated files are written with no quoting, so all their quotes are text.
        plain = unquoted(text)
        if _even(plain) and (strays or not _even(rows) or _needlessly_quoted(plain)):
            return plain
    return rows


def sample(text: str, delimiter: str) -> list[Record]:
    """The first rows, however faulty, to judge a delimiter by."""
    return list(_scan(text[:100_000], delimiter, []))


def unquoted(text: str) -> list[Record]:
    return [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1)]


def _even(rows: list[Record]) -> bool:
    """Whether all the rows below any title have one width."""
    widths = [len(cells) for _, cells in rows if any(map(str.strip, cells))]
    title = next((i for i, width in enumerate(widths) if width > 1), 0)
    return len(set(widths[title:])) == 1


def _needlessly_quoted(rows: list[Record]) -> bool:
    """Programs quote either the header too, or only cells with a quote or a comma in them."""
    first, *rest = [cells for _, cells in rows if len(cells) > 1] or [[]]
    return not any(map(_OPENS.match, first)) and any(
        cell.startswith('"') and cell.count('"') == 2 and "," not in cell
        for cells in rest
        for cell in cells
    )


def _scan(text: str, delimiter: str, strays: list[int]) -> Iterator[Record]:
    """Rows, adding to `strays` the offset of each cell whose quotes are part of its text."""
    bare = re.compile(f"[^\n{re.escape(delimiter)}]*")
    ends = (delimiter, "\n", "")
    at, line = 0, 1
    while at < len(text):
        start, stop = at, text.find("\n", at)
        stop = len(text) if stop < 0 else stop
        if text.find('"', at, stop) < 0:
            cells, at = text[at:stop].split(delimiter), stop + 1
        else:
            cells = []
            while not cells or text[at - 1 : at] == delimiter:
                match = _QUOTED.match(text, at)
                if (
                    match
                    and text[match.end() : match.end() + 1] in ends
                    and not (delimiter == "\t" and "\t" in match[1] and "\n" in match[1])
                ):
                    cells.append(match[1].replace('""', '"'))
                else:
                    match = bare.match(text, at)
                    assert match
                    cells.append(match[0])
                    if '"' in match[0]:
                        strays.append(at)
                at = match.end() + 1
        yield line, cells
        line += text.count("\n", start, at)


def _refuse_unclosed(text: str, strays: list[int], name: str) -> None:
    for at in strays:
        if _OPENS.match(text, at) and not ((cell := _QUOTED.match(text, at)) and _inline(cell)):
            line = text.count("\n", 0, at) + 1
            raise ProbingError(
                f"{name}, line {line}: a cell opens with a double quote that is not closed. "
                'Close it, and write any quote inside a quoted cell twice ("").'
            )


def _inline(cell: re.Match[str]) -> bool:
    """Whether this is a quotation that text follows, and not the next cell's opening quote."""
    return "\n" not in cell[1] and not cell.string[cell.end(1) + 1].isalnum()
