"""Dated numbers that are no prices: rates, factors, signals and calendars of events."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files import cells
from lagbook.sources.files.dates import Dates, is_dated
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.layout import (
    Head,
    Layout,
    check_distinct,
    date_column,
    numbered,
    ticker_column,
    under,
)
from lagbook.sources.files.names import is_row_number, key, meaning
from lagbook.sources.files.numbers import MISSING, is_number
from lagbook.sources.files.opening import opened
from lagbook.sources.files.quoting import plain, shown, some
from lagbook.sources.files.spelling import date_spelling, decimal_mark

EVENT = "event"  # the name of the one column of a file that has dates and no numbers

_MISSING_CODES = (-99.99, -999.0)  # as in Ken French's files
_NO_VALUES = "there are no values under the header. Save or download it again."


class Observation(NamedTuple):
    column: str
    ticker: str | None
    date: date
    value: float


@dataclass(frozen=True)
class SeriesReading:
    columns: list[str]  # the headers that were read and have values, in the file's order
    rows: list[Observation]  # one per column, ticker and date, sorted; never empty


def read_series(
    con: duckdb.DuckDBPyConnection,
    path: Path,
    *,
    column: str | Sequence[str] | None = None,
    date_format: str | None = None,
) -> SeriesReading:
    """Reads a file of dated numbers, in any format and spelling that a price file may have.

    - `column` picks headers, in any case. Without it, every column that holds numbers is read.
    - A column named `ticker`, `symbol` or the like gives each row its ticker, which else is None.
    - A file with dates and no numbers is a calendar: it has the one column `EVENT`, always 1.
    - A month, quarter or year (`202401`, `2024Q1`, `2024`) is dated on its last day. A full date
      stays as written, so FRED's `2024-01-01` for January is known only weeks after its date.
    - Zero and negative values are kept, and `1.5%` is 0.015. A missing value gives no row.
    - Of several tables under one header, as in Ken French's files, the first is read.

    A refusal is an InputError that names the file. Nothing is written to `con`, but call this
    outside a transaction: DuckDB may fail on a file, which would abort one.
    """
    with opened(con, path, _SeriesSearch()) as (grid, _):
        dates = date_spelling(grid, date_format)
        wanted = [column] if isinstance(column, str) else column
        places = [_place(grid, name) for name in wanted] if wanted else _numeric(grid, dates)
        names = [grid.layout.header[i] for i in places]
        check_distinct(names)
        groups = {name: {"value": i} for name, i in zip(names, places, strict=True)}
        grid.layout = replace(grid.layout, groups=groups)
        grid.require_shared_dates()

        found: dict[tuple[str, str | None, date], float] = {}
        rows = _first_table(grid, dates)
        for bar in cells.parse(grid, rows, dates, decimal_mark(grid), Counter()):
            pairs = zip(groups, bar.values, strict=True) if groups else [(EVENT, 1.0)]
            for name, value in pairs:
                if value is None or not math.isfinite(value) or value in _MISSING_CODES:
                    continue
                if (other := found.setdefault((name, bar.ticker, bar.day), value)) != value:
                    raise InputError(
                        f"{grid.unit} {bar.line}: {plain(name)} has two values on {bar.day}, "
                        f"{other} and {value}.\n"
                        "Remove the wrong row, or name the column that tells them apart Ticker."
                    )
        if not found:
            raise InputError(_NO_VALUES)
        filled = {name for name, _, _ in found}
        return SeriesReading(
            columns=[name for name in (*groups, EVENT) if name in filled],
            rows=sorted(Observation(*place, value) for place, value in found.items()),
        )


class _SeriesSearch:
    """The header is the row above the first run of dated rows."""

    def find(self, head: Head) -> Layout | None:
        if head and any(map(is_dated, head[0])) and all(len(r) == len(head[0]) for r in head[:3]):
            header = numbered(len(head[0]))
            if (day := date_column(header, head)) is not None and all(map(_is_data, head[:3])):
                symbols = (i for i, c in enumerate(head[0]) if c.isupper() and c not in MISSING)
                ticker = next((i for i in symbols if i != day), None)
                return _whole_cells(Layout(header, 0, day, ticker, {}), head)
        for index, header in enumerate(head):
            below = head[index + 1 :]
            if _is_data(header) or (day := date_column(header, below)) is None:
                continue
            if _heads_dates(header, day, below):
                names = ["" if key(name) == "name" else name for name in header]
                found = Layout(header, index + 1, day, ticker_column(names, below), {})
                return _whole_cells(found, head)
        return None

    def why_not(self, head: Head) -> str:
        if len(head) == 1 and "date" in map(meaning, head[0]):
            return _NO_VALUES
        return (
            f"no column holds dates (found: {some(max(head, key=len), 8)}).\n"
            "Give a table with a column named Date, and rows under its header."
        )


def _heads_dates(header: list[str], day: int, below: Head) -> bool:
    """Whether the table starts under `header`, and not a block of notes that mentions a date."""
    dated = [
        row
        for row in below[:2]
        if any(cell[0].isdigit() or is_dated(cell) for cell in under(day, [row]))
    ]
    if not dated or any(dated[0][len(header) :]):
        return False
    return meaning(header[day]) == "date" or len(dated) == len(below[:2]) or _is_data(dated[0])


def _is_data(row: list[str]) -> bool:
    """Whether a row has a date, and is no title such as `Updated:,2024-01-31`."""
    words = [cell for cell in row if cell and not (is_dated(cell) or is_number(cell))]
    return any(map(is_dated, row)) and (is_dated(row[0]) or all(map(str.isupper, words)))


def _whole_cells(layout: Layout, head: Head) -> Layout | None:
    """None for a single column that is several, split at the wrong separator."""
    unsplit = len(layout.header) == 1 and set(head[max(layout.start - 1, 0)][0]) & set("\t;|,")
    return None if unsplit else layout


def _place(grid: Grid, name: str) -> int:
    header = grid.layout.header
    for spelling in (str, str.casefold, key):
        if places := [i for i, cell in enumerate(header) if spelling(cell) == spelling(name)]:
            check_distinct([header[i] for i in places])
            return places[0]
    raise InputError(f"no column is named {shown(name)} (found: {some(header, 12)}).")


def _numeric(grid: Grid, dates: Dates) -> list[int]:
    """The columns with a number anywhere. In a file with none, those that are all missing."""
    layout = grid.layout
    taken = (layout.date, layout.ticker)
    open_ = {
        i for i, name in enumerate(layout.header) if i not in taken and not is_row_number(name)
    }
    numeric, worded = set[int](), set[int]()
    for _, row in grid.body():
        if any(map(dates.parse, under(layout.date, [row]))):
            filled = {i for i in open_ - numeric if i < len(row) and row[i] not in MISSING}
            numeric |= {i for i in filled if is_number(row[i].removesuffix("%"))}
            worded |= filled
        if numeric == open_:
            break
    return sorted(numeric or (open_ - worded if layout.ticker is None else ()))


def _first_table(grid: Grid, dates: Dates) -> Iterator[Row]:
    """The body, up to a repeat of the header under which the dates start again or differ."""
    above, seen = None, set[date | None]([None])
    for line, row in grid.body():
        day = next(map(dates.parse, under(grid.layout.date, [row])), None)
        repeated = above == grid.layout.header and len(seen) > 1
        if repeated and day in seen and grid.layout.ticker is None:
            return
        seen.add(day)
        above = row
        yield line, row
