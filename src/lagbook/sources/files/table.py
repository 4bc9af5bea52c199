"""Any small table without dates, such as a file of holdings: its header, cells and numbers."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files import cells
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.layout import Head, Layout, under
from lagbook.sources.files.names import key
from lagbook.sources.files.numbers import is_number
from lagbook.sources.files.opening import opened
from lagbook.sources.files.quoting import some
from lagbook.sources.files.spelling import decimal_mark

_TOTAL = re.compile(r"(\w+ )?totals?:?|summe|gesamt", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledRow:
    where: str  # for a message, as in "line 3"
    label: str
    value: float | None  # None if the cell is empty, `N/A` or the like
    cells: dict[str, str]  # the whole row as text, by header


def read_table(path: Path, *, label: Collection[str], value: Collection[str]) -> list[LabelledRow]:
    """Reads a column of text and a column of numbers, in any format that a price file may have.

    `label` and `value` list the headers that each may have, best first, such as
    `label=["ticker", "symbol"], value=["shares", "quantity"]`. Case, punctuation and units do
    not matter. Titles, totals and footers are passed over, and two columns need no header.
    A refusal is an InputError that names the file.
    """
    with duckdb.connect() as con, opened(con, path, _TableSearch(label, value)) as (grid, _):
        mark = decimal_mark(grid)
        return [_parsed(grid, row, mark) for row in grid.body() if not _is_note(grid, row[1])]


@dataclass(frozen=True)
class _TableSearch:
    """Its layouts have no dates, so that `date` is the place of the labels."""

    label: Collection[str]
    value: Collection[str]

    def find(self, head: Head) -> Layout | None:
        for index, row in enumerate(head):
            keys = [key(cell) for cell in row]
            label, value = (
                next((keys.index(key(name)) for name in names if key(name) in keys), None)
                for names in (self.label, self.value)
            )
            if label is not None and value is not None:
                return Layout(row, index + 1, label, None, {"": {"value": value}})
        if head and all(len(row) == 2 and is_number(row[1]) for row in head):
            header = [next(iter(self.label)), next(iter(self.value))]
            return Layout(header, 0, 0, None, {"": {"value": 1}})
        return None

    def why_not(self, head: Head) -> str:
        return (
            f"no header names both {next(iter(self.label))} and {next(iter(self.value))} "
            f"(found: {some(max(head, key=len), 8)}). Rename the columns."
        )


def _is_note(grid: Grid, row: list[str]) -> bool:
    first, *others = filter(None, row)
    prose = len(first.split()) > 1 and not any(map(is_number, others)) and not first.isupper()
    blank = not any(map(key, under(grid.layout.date, [row]))) and not any(map(is_number, row))
    return row == grid.layout.header or prose or blank or bool(_TOTAL.fullmatch(first))


def _parsed(grid: Grid, row: Row, mark: str) -> LabelledRow:
    (line, texts), header = row, grid.layout.header
    if any(texts[len(header) :]):
        raise cells.wrong_width(grid, row)
    texts = texts + [""] * (len(header) - len(texts))
    if not cells.is_ticker(label := texts[grid.layout.date]):
        raise InputError(f"{grid.unit} {line} has no {header[grid.layout.date]}. Fill it in.")
    [value] = cells.numbers(grid, (line, texts), grid.layout.values, mark)
    value = value if value is not None and math.isfinite(value) else None
    return LabelledRow(f"{grid.unit} {line}", label, value, dict(zip(header, texts, strict=False)))
