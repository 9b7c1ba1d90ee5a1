"""Which column of a table plays which part."""

from collections.abc import Sequence

from probing.core.errors import ProbingError
from probing.core.spec import Columns
from probing.data.marks import occurrences
from probing.data.readers import headers
from probing.data.readers.cells import unguarded
from probing.data.readers.tables import Table
from probing.data.words import split_words


def named(table: Table, names: Sequence[str]) -> list[str]:
    return [column for column in table.header if headers.key(column) in names]


def guess_columns(table: Table) -> Columns:
    """By name. Text and label are None if unclear; a part that the table lacks is ""."""
    return _complete(table, {})


def choose_columns(table: Table, given: Columns) -> Columns:
    """The user's choices, with a guess for the rest. Text and label are always columns."""
    chosen = {
        part: name and _find(table, part, name)
        for part, name in given.model_dump(exclude_none=True).items()
    }
    columns = _complete(table, chosen)
    if unclear := [part for part in ("text", "label") if not getattr(columns, part)]:
        raise ProbingError(
            f"{table.name}: it is unclear which column holds the {' and the '.join(unclear)}. "
            f"{_listing(table)} Choose with {' and '.join(f'--{p}-column' for p in unclear)}, "
            f"or put a header with {' and '.join(map(repr, unclear))} above the rows."
        )
    if columns.text == columns.label:
        raise ProbingError(
            f"{table.name}: {columns.text!r} cannot be both the text and the label. "
            f"{_listing(table)} Choose with --text-column and --label-column."
        )
    return columns


def _complete(table: Table, chosen: dict[str, str]) -> Columns:
    def free(*names: str) -> list[str]:
        return [column for column in named(table, names) if column not in chosen.values()]

    def optional(*choices: list[str]) -> str:
        columns = (column for choice in choices for column in choice)
        return next((c for c in columns if any(map(str.strip, table.column(c)))), "")

    def only(columns: list[str]) -> str | None:
        return columns[0] if len(columns) == 1 else None

    text = chosen.get("text", only(free(*headers.TEXT)))
    labels = free(*headers.LABEL)
    targets = [column for column in free(*headers.TARGET) if optional([column])]
    words = []
    if text and (labels or "label" in chosen):
        words = [column for column in targets if _holds_words(table, column, text)]
    guessed = {
        "text": text,
        "label": only(labels + [column for column in targets if column not in words]),
        "word": optional(free("word", "target word"), words),
        "split": optional(free("split", "partition")),
        "group": optional(free("group"), free("verb")),
    }
    return Columns(**(guessed | chosen))


def _holds_words(table: Table, column: str, text: str) -> bool:
    """Most rows decide, so that a slip in one is reported by its row."""
    step = max(len(table.rows) // 50, 1)
    pairs = list(zip(table.column(text)[::step], table.column(column)[::step], strict=True))
    found = sum(bool(occurrences(split_words(t[:5000]), unguarded(w))) for t, w in pairs)
    return 2 * found > len(pairs)


def _find(table: Table, part: str, name: str) -> str:
    matches = [name] if name in table.header else named(table, [headers.key(name)])
    if len(matches) != 1:
        raise ProbingError(
            f"{table.name} has no column {name!r}. {_listing(table)} "
            f"Choose one with --{part}-column."
        )
    return matches[0]


def _listing(table: Table) -> str:
    names = [repr(name[:40]) for name in table.header[:40]]
    if len(table.header) > 40:
        names.append("…")
    return f"Its columns are {', '.join(names)}."
