"""The careful pass: reads a body cell by cell, and names the first fault that it meets."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from lagbook.errors import InputError
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.layout import Layout
from lagbook.sources.files.numbers import MISSING, is_number, number
from lagbook.sources.files.quoting import shown
from lagbook.sources.files.spelling import FORMAT_OPTION

NOT_DATA = "heading, note or total"
LIVE_QUOTE = "live quote"

_PRICES = ("open", "high", "low", "close")
_TIME_ALONE = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[A-Za-z]{2,4}){0,2}")
_GARBLED = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffd]")
_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|average|avg|mean|median|min|max|count)\b", re.IGNORECASE
)


class Parsed(NamedTuple):
    line: int
    day: date
    ticker: str | None
    board: str | None
    values: list[float | None]  # in the order of `layout.values`


def parse(
    grid: Grid, rows: Iterable[Row], dates: Dates, mark: str, left_out: Counter[str]
) -> Iterator[Parsed]:
    """Each of `rows` that holds data. The others are counted in `left_out`."""
    layout, values, width = grid.layout, grid.layout.values, len(grid.layout.header)
    needed = max(layout.date, layout.ticker or 0, *values) + 1
    last: Row | None = None  # the latest row of data
    footer: Row | None = None  # the first row after the data; no data may follow it
    short_rows = 0
    for line, cells in rows:
        day = dates.parse(cells[layout.date]) if layout.date < len(cells) else None
        if day is None:
            live = not last and any(map(_TIME_ALONE.fullmatch, cells[layout.date :][:1]))
            if not live and not _is_note(grid, cells):
                raise _bad_date(grid, (line, cells))
            left_out[LIVE_QUOTE if live else NOT_DATA] += 1
            if last and cells != layout.header and not MISSING.issuperset(cells):
                footer = footer or (line, cells)
            continue
        if footer:
            raise _bad_date(grid, footer)
        last, whole = (line, cells), cells + [""] * (width - len(cells))
        if any(cells[width:]):
            raise wrong_width(grid, last)
        found = numbers(grid, (line, whole), values, mark)
        if len(cells) < needed:
            short_rows += 1
            if not _lacks_only_its_end(layout, dict(zip(values, found, strict=True))):
                raise wrong_width(grid, last)
        ticker, board = (None if i is None else whole[i] for i in (layout.ticker, layout.board))
        if ticker is not None and not is_ticker(ticker):
            raise InputError(f"{grid.unit} {line} has no readable ticker. Fill it in.")
        yield Parsed(line, day, ticker, board, found)
    if last and len(last[1]) < needed and short_rows == 1 and grid.unfinished:
        raise wrong_width(grid, last)  # a download cut short, perhaps inside a number


def numbers(grid: Grid, row: Row, values: dict[int, str], mark: str) -> list[float | None]:
    line, cells = row
    found = []
    for column, name in values.items():
        try:
            found.append(number(cells[column], mark, name))
        except ValueError:
            raise InputError(
                f"{grid.unit} {line}: {shown(cells[column])} under "
                f"{shown(grid.layout.header[column])} is not a number such as 1234{mark}5. "
                "Correct or empty that cell."
            ) from None
    return found


def wrong_width(grid: Grid, row: Row) -> InputError:
    return InputError(
        f"{grid.unit} {row[0]} has {len(row[1])} cell(s), but the header has "
        f"{len(grid.layout.header)}.\n"
        "Complete or remove it, and put quotes around any number that holds the separator."
    )


def _lacks_only_its_end(layout: Layout, found: dict[int, float | None]) -> bool:
    """Whether a short row has whole bars. A cell lost earlier would move a volume to a price."""
    for fields in layout.groups.values():
        prices = [found[i] for name, i in fields.items() if name in _PRICES]
        given = [price for price in prices if price is not None]
        if given and (len(given) < len(prices) or max(given) > 2 * min(given)):
            return False
    return any(value is not None for value in found.values())


def is_ticker(text: str | None) -> bool:
    """Any text will do that is trimmed, and free of control characters and undecoded bytes."""
    return bool(text and text == text.strip() and not _GARBLED.search(text))


def _is_note(grid: Grid, cells: list[str]) -> bool:
    """Whether a row without a date is words or totals, and not a bar with a faulty date."""
    cell = cells[min(grid.layout.date, len(cells) - 1)]
    if re.fullmatch(r"[\d/.-]+", cell) and cell.strip("-.") and not any(map(_SUMMARY.match, cells)):
        return False  # a faulty date, or a download cut short
    numbers = any(is_number(cells[i]) for i in grid.layout.values if i < len(cells))
    return not numbers or cells == grid.layout.header or any(map(_SUMMARY.match, cells))


def _bad_date(grid: Grid, row: Row) -> InputError:
    line, cells = row
    cell = cells[min(grid.layout.date, len(cells) - 1)]
    return InputError(
        f"{grid.unit} {line}: {shown(cell)} cannot be read as a date.\n"
        f"Correct or remove that {grid.unit}, or give the right {FORMAT_OPTION}."
    )
