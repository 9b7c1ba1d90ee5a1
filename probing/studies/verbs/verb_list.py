"""The multi-word verbs of the study, and a user's own list of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from probing.core.errors import ProbingError
from probing.data.readers import categories, headers, jsonlines, workbook
from probing.data.readers.tables import read_table
from probing.data.readers.text import decode, read_bytes

PHRASAL, PREPOSITIONAL = "phrasal", "prepositional"


@dataclass(frozen=True)
class Verb:
    name: str
    """In lower case, with spaces: "give up"."""
    label: str
    split: str | None = None

    @property
    def lemma(self) -> str:
        return self.name.split()[0]

    @property
    def particle(self) -> tuple[str, ...]:
        """One word as a rule, but two in "put up with"."""
        return tuple(self.name.split()[1:])


_TABLE_1 = {
    (PHRASAL, "train"): (
        "blow up, break down, close down, fill up, find out, finish off, give away, give up, "
        "hand in, hold up, look up, put off, shut down, throw away, turn down, wake up, "
        "take over, work out, sort out"
    ),
    (PREPOSITIONAL, "train"): (
        "break into, call on, come across, do without, get off, care for, cope with, get into, "
        "get on, go into, lead to, listen to, look at, look for"
    ),
    (PHRASAL, "test"): "take up, carry on, bring up, check out",
    (PREPOSITIONAL, "test"): "depend on, look after, deal with, get over, approve of",
}
STUDY = tuple(
    Verb(name, label, split)
    for (label, split), names in _TABLE_1.items()
    for name in names.split(", ")
)

_NAME = re.compile(r"[^\W\d_]+( [^\W\d_]+){1,3}")
_ADVICE = "Write one verb a line, with its label and perhaps a split: give up,phrasal,train"


def read_verbs(path: Path) -> tuple[Verb, ...]:
    """A table with the columns verb, label and perhaps split, or such lines with no header."""
    places, rows = _rows(path)
    if not rows:
        raise ProbingError(f"{path.name} lists no verbs. {_ADVICE}")
    names = [headers.key(row[0]).removeprefix("to ") for row in rows]
    for place, name, row in zip(places, names, rows, strict=True):
        if not _NAME.fullmatch(name):
            raise ProbingError(f"{place}: {row[0][:40]!r} is not a verb and a particle. {_ADVICE}")
        if len(row) < 2 or not row[1].strip():
            raise ProbingError(f"{place}: {name!r} has no label. {_ADVICE}")
        if any(map(str.strip, row[3:])):
            raise ProbingError(f"{place}: the line has more than three cells. {_ADVICE}")
    labels, _ = categories.unify([row[1] for row in rows])
    cells = ["".join(row[2:3]).strip() for row in rows]
    splits: Sequence[str | None] = [None] * len(rows)
    if any(cells):
        categories.refuse_gaps(cells, "split", places.__getitem__)
        splits = categories.splits(cells, places.__getitem__)
    verbs: dict[str, Verb] = {}
    for place, verb in zip(places, map(Verb, names, labels, splits), strict=True):
        if verbs.setdefault(verb.name, verb) != verb:
            raise ProbingError(
                f"{place}: {verb.name!r} is listed before, with another label or split. "
                "Keep one of the two."
            )
    return tuple(verbs.values())


def _rows(path: Path) -> tuple[list[str], list[list[str]]]:
    """Each verb's place, and its cells in the order verb, label, split."""
    content = read_bytes(path)
    if not workbook.looks_like_workbook(content):
        text, _ = decode(content, path.name)
        if not jsonlines.looks_like_json(text):
            lines = [
                (number, _cells(line))
                for number, line in enumerate(text.split("\n"), 1)
                if not line.lstrip().startswith("#")
            ]
            return _arranged(f"{path.name}, line", headers.filled(lines))
        table = read_table(path)
        rows = [(1, table.header), *zip(table.lines, table.rows, strict=True)]
        return _arranged(f"{path.name}, line", rows)
    _, sheets = workbook.sheets(content, path.name)
    rows = max(sheets.values(), key=lambda sheet: _header(sheet) is not None, default=[])
    return _arranged(f"{path.name}, row", rows)


def _cells(line: str) -> list[str]:
    if separator := re.search(r"[\t,;|]", line):
        return [cell.strip().strip('"') for cell in line.split(separator[0])]
    words = line.split()
    if len(words) < 2 or headers.key(words[0]) == "verb" or "_" in words[0]:
        return words
    after = 2 if words[-1].casefold() in categories.SPLITS else 1
    cut = max(len(words) - after, 2)
    return [" ".join(words[:cut]), *words[cut:]]


def _header(rows: Sequence[tuple[int, list[str]]]) -> int | None:
    return next((i for i, (_, cells) in enumerate(rows) if "verb" in map(headers.key, cells)), None)


def _arranged(unit: str, rows: list[tuple[int, list[str]]]) -> tuple[list[str], list[list[str]]]:
    start = _header(rows[:30])
    if start is not None and not _NAME.fullmatch(headers.key(rows[start][1][0])):
        names = [headers.key(cell) for cell in rows[start][1]]
        label = next((name for name in names if name in (*headers.LABEL, "type")), "label")
        named = [(n, dict(zip(names, cells, strict=False))) for n, cells in rows[start + 1 :]]
        rows = [(n, [row.get(part, "") for part in ("verb", label, "split")]) for n, row in named]
    return [f"{unit} {number}" for number, _ in rows], [cells for _, cells in rows]
