"""The sheets of an .xlsx file, as rows of cells."""

import io
import re
import warnings
import zipfile
from typing import Any

from probing.core import limits
from probing.core.errors import ProbingError
from probing.data.readers.cells import shown
from probing.data.readers.delimited import Record
from probing.data.readers.text import too_large

_EXCEL_ROWS = 1 << 20
_ESCAPED_CONTROL = re.compile(r"_x00(?:0[1-9A-F]|1[0-9A-F])_")
_ADVICE = "Save it as .xlsx or CSV."


def looks_like_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0"))


def sheets(content: bytes, name: str) -> dict[str, list[Record]]:
    """The visible sheets that hold something, by title."""
    if not content.startswith(b"PK"):
        raise ProbingError(
            f"{name} is an old Excel file (.xls) or has a password. "
            "Save it as .xlsx or CSV, with no password."
        )
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                raise too_large(name, limits.FILE_BYTES)
            if not any(member.endswith("workbook.xml") for member in archive.namelist()):
                raise ProbingError(
                    f"{name} is an archive or a document, but no Excel workbook. "
                    "Unpack it, or save the table as .xlsx or CSV."
                )
        with warnings.catch_warnings():
            # They are about styles and extensions that would be lost on saving.
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True, keep_links=False
            )
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: rows for sheet in visible if (rows := _rows(sheet, name))}
    except ProbingError:
        raise
    except Exception:
        # openpyxl has no error type of its own: damage surfaces as almost any exception.
        raise ProbingError(f"{name} is a damaged workbook. {_ADVICE}") from None


def _rows(sheet: Any, name: str) -> list[Record]:
    # Some programs declare a wrong size, and openpyxl would cut the sheet to it.
    sheet.reset_dimensions()
    rows: list[Record] = []
    width = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        width = max(width, len(row))
        # Empty cells cost nothing in the file, but eight bytes each here.
        if number > _EXCEL_ROWS or (bool(row) and 8 * width * number > limits.FILE_BYTES):
            raise too_large(name, limits.FILE_BYTES)
        cells = ["" if cell.value is None else _text(cell) for cell in row]
        if any(map(str.strip, cells)):
            rows.append((number, cells))
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPED_CONTROL.sub(" ", cell.value.replace("_x000D_\n", "\n"))
    return shown(cell.value, cell.number_format or "General")
