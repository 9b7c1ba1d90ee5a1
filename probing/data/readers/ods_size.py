"""The memory that an .ods file needs, which can be far more than its size.

A few bytes can repeat a cell a million times. Calamine expands every repeat, and ends the whole
process if memory runs out.
"""

from typing import IO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse

_CELL_BYTES = 64


def expanded_bytes(content_xml: IO[bytes]) -> int:
    """Each sheet's rectangle of cells up to the last filled one, and the text in them."""
    total = rows = height = width = 0
    for _, element in iterparse(content_xml):
        if _name(element.tag) == "table-row":
            filled, characters = _measure(element)
            repeats = _count(element, "number-rows-repeated")
            rows += repeats
            if filled:
                height, width = rows, max(width, filled)
                total += repeats * characters
            element.clear()
        elif _name(element.tag) == "table":
            total += _CELL_BYTES * height * width
            rows = height = width = 0
    return total


def _measure(row: Element) -> tuple[int, int]:
    """The cells up to a row's last filled one, and the characters in them."""
    cells = filled = characters = 0
    for cell in row:
        repeats = _count(cell, "number-columns-repeated")
        cells += repeats
        values = [value for key, value in cell.items() if "value" in _name(key)]
        if values or len(cell):
            spaces = sum(_count(part, "c") for part in cell.iter() if _name(part.tag) == "s")
            filled = cells
            characters += repeats * (sum(map(len, [*values, *cell.itertext()])) + spaces)
    return filled, characters


def _name(qualified: str) -> str:
    return qualified.rpartition("}")[2]


def _count(element: Element, attribute: str) -> int:
    return next((abs(int(value)) for key, value in element.items() if _name(key) == attribute), 1)
