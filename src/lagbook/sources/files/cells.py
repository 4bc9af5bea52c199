"""The careful pass: reads a body cell by cell, and names the first fault that it meets."""

import re
from collections import Counter
from collections.abc import Iterator

from lagbook.errors import InputError
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.numbers import MISSING, is_number, number
from lagbook.sources.files.quoting import shown
from lagbook.sources.files.spelling import FORMAT_OPTION

NOT_DATA = "heading, note or total"

_GARBLED = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffd]")
_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|average|avg|mean|median|min|max|count)\b", re.IGNORECASE
)


def parse(grid: Grid, dates: Dates, mark: str, left_out: Counter[str]) -> Iterator[list[object]]:
    """Each row of data as its date, its ticker (or None) and the numbers in `layout.values`."""
    layout, values = grid.layout, grid.layout.values
    width, needed = len(layout.header), max(layout.date, layout.ticker or 0, *values) + 1
    started = False
    footer: Row | None = None  # the first row after the data; no data may follow it
    for line, cells in grid.body():
        day = dates.parse(cells[layout.date]) if layout.date < len(cells) else None
        if day is None:
            if not _is_note(grid, cells):
                raise _bad_date(grid, (line, cells))
            left_out[NOT_DATA] += 1
            if started and cells != layout.header and not MISSING.issuperset(cells):
                footer = footer or (line, cells)
            continue
        if footer:
            raise _bad_date(grid, footer)
        started = True
        if len(cells) < needed or any(cells[width:]):
            raise InputError(
                f"{grid.unit} {line} has {len(cells)} cell(s), but the header has {width}.\n"
                "Complete or remove it, and put quotes around any number that holds the separator."
            )
        ticker = None if layout.ticker is None else cells[layout.ticker]
        if ticker is not None and not is_ticker(ticker):
            raise InputError(f"{grid.unit} {line} has no readable ticker. Fill it in.")
        row: list[object] = [day, ticker]
        for column, name in values.items():
            try:
                row.append(number(cells[column], mark, name))
            except ValueError:
                raise InputError(
                    f"{grid.unit} {line}: {shown(cells[column])} under "
                    f"{shown(layout.header[column])} is not a number such as 1234{mark}5. "
                    "Correct or empty that cell."
                ) from None
        yield row


def is_ticker(text: str | None) -> bool:
    """Any text will do that is trimmed, and free of control characters and undecoded bytes."""
    return bool(text and text == text.strip() and not _GARBLED.search(text))


def _is_note(grid: Grid, cells: list[str]) -> bool:
    """Whether a row without a date is words or totals, and not a bar with a faulty date."""
    if len(cells) == 1 and re.fullmatch(r"[\d/.-]+", cells[0]) and cells[0].strip("-."):
        return False  # a download cut short
    numbers = any(is_number(cells[i]) for i in grid.layout.values if i < len(cells))
    return not numbers or cells == grid.layout.header or any(map(_SUMMARY.match, cells))


def _bad_date(grid: Grid, row: Row) -> InputError:
    line, cells = row
    cell = cells[min(grid.layout.date, len(cells) - 1)]
    return InputError(
        f"{grid.unit} {line}: {shown(cell)} cannot be read as a date.\n"
        f"Correct or remove that {grid.unit}, or give the right {FORMAT_OPTION}."
    )
