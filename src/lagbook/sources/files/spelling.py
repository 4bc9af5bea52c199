"""Settles what one cell cannot: day or month first, and the decimal mark.

Each search ends at the first cell that can be read in one way only. A later cell that disagrees
is then unreadable, and refuses the file.
"""

import re
from collections.abc import Iterator
from itertools import islice

from lagbook.errors import InputError
from lagbook.sources.files.dates import Dates, is_date, parts, period_end
from lagbook.sources.files.grid import Grid
from lagbook.sources.files.instants import with_instants
from lagbook.sources.files.layout import under
from lagbook.sources.files.numbers import is_number, number, possible_marks
from lagbook.sources.files.quoting import shown

FORMAT_OPTION = "--date-format (date_format in lagbook.toml)"
SAMPLE_ROWS = 40

_DAY_FIRST, _MONTH_FIRST = Dates("dmy"), Dates("mdy")


def date_spelling(grid: Grid, date_format: str | None) -> Dates:
    sample = [cell for _, cell in islice(_date_cells(grid), SAMPLE_ROWS)]
    dates = _day_spelling(grid, sample, date_format)
    periods = [cell for cell in sample if period_end(cell)]
    if periods and not any(map(dates.parse, sample)):
        return Dates(periods="years" if len(periods[0]) == 4 else "months")
    return with_instants(dates, sample, grid.different_dates)


def _day_spelling(grid: Grid, sample: list[str], date_format: str | None) -> Dates:
    if date_format:
        if not all(re.search(f"%[{codes}]", date_format) for codes in ("Yy", "mbBj", "dj")):
            raise InputError(
                f"the date format {shown(date_format)} lacks a day, month or year.\n"
                f"Give {FORMAT_OPTION} in strptime's codes, such as %d/%m/%Y."
            )
        # One setting serves many files: those whose dates need no format are read without it.
        given = Dates(format=date_format)
        return given if any(map(given.parse, sample)) else Dates()

    doubtful = None
    for line, cell in _date_cells(grid):
        if Dates().parse(cell):
            if doubtful is None:
                return Dates()
            continue
        day_first, month_first = _DAY_FIRST.parse(cell), _MONTH_FIRST.parse(cell)
        if day_first and month_first:
            doubtful = doubtful or (None if day_first == month_first else (line, cell))
        elif day_first or month_first:
            if _year_may_lead(sample):
                raise _ambiguous(grid, line, cell, "the year or the day", "%y/%m/%d", "%d/%m/%y")
            return _DAY_FIRST if day_first else _MONTH_FIRST
    if doubtful:
        year = "%y" if len(parts(doubtful[1])[2]) == 2 else "%Y"
        formats = f"%d/%m/{year}", f"%m/%d/{year}"
        raise _ambiguous(grid, *doubtful, "the day or the month", *formats)
    return _DAY_FIRST


def decimal_mark(grid: Grid) -> str:
    values = grid.layout.values
    doubtful: dict[int, tuple[int, str]] = {}  # each column's first cell that fits both marks
    for line, cells in islice(grid.body(), SAMPLE_ROWS if grid.mark else None):
        for column in values:
            marks = possible_marks(cells[column]) if column < len(cells) else ""
            if len(marks) == 1:
                return marks
            if marks:
                doubtful.setdefault(column, (line, cells[column]))
    if grid.mark or not doubtful:
        return grid.mark or "."
    if mark := _mark_of_unread_columns(grid):
        return mark
    for column in doubtful:
        if grouping := _thousands_separator(grid, column, alone=len(doubtful) == 1):
            return "," if grouping == "." else "."
    line, cell = min(doubtful.values())
    raise InputError(
        f"{grid.unit} {line}: nothing in the file tells whether "
        f"{shown(cell)} has a decimal mark or a thousands separator.\n"
        "Save it without thousands separators, or with two or four decimals."
    )


def _mark_of_unread_columns(grid: Grid) -> str:
    """The mark of the numbers in the first rows' other columns, if they agree on one."""
    read = {grid.layout.date, grid.layout.ticker, *grid.layout.values}
    rows = islice(grid.body(), SAMPLE_ROWS)
    marks = {possible_marks(c) for _, cells in rows for i, c in enumerate(cells) if i not in read}
    marks -= {"", ".,"}
    return marks.pop() if len(marks) == 1 else ""


def _thousands_separator(grid: Grid, column: int, alone: bool) -> str:
    """The mark in a column's numbers such as `1,250`, if they must be whole.

    `alone` says that no other column has such numbers.
    """
    name = "value" if grid.layout.scales.get(column, 1) > 1 else grid.layout.values[column]
    cells = under(column, [row for _, row in grid.body()])
    marked = [cell for cell in cells if possible_marks(cell)]
    marks = {"," if "," in cell else "." for cell in marked}
    if name == "count" and grid.separator == "," and "," in marks:
        return ","
    # A format that keeps a last decimal of 0 would have given decimals to every number.
    zeros, smallest = ("00", 1) if name == "count" else ("0", 100)
    unmarked = (cell for cell in cells if is_number(cell) and not possible_marks(cell))
    is_whole = (name == "volume" and alone) or (
        any(cell.endswith(zeros) for cell in marked)
        and any(abs(number(cell, ".", name) or 0) >= smallest for cell in unmarked)
    )
    return marks.pop() if is_whole and len(marks) == 1 else ""


def _date_cells(grid: Grid) -> Iterator[tuple[int, str]]:
    column = grid.layout.date
    return ((line, cells[column]) for line, cells in grid.body() if column < len(cells))


def _year_may_lead(sample: list[str]) -> bool:
    """Whether the last of three short numbers changes as a day does, and not as a year."""
    found = [parts(cell) for cell in sample if is_date(cell)]
    if not found or any(len(last) > 2 for *_, last in found):
        return False
    first, middle, last = (len(set(place)) for place in zip(*found, strict=True))
    return last > max(first, middle)


def _ambiguous(grid: Grid, line: int, cell: str, what: str, *formats: str) -> InputError:
    separator = next((c for c in cell if not c.isalnum()), "/")
    choices = " or ".join(pattern.replace("/", separator) for pattern in formats)
    return InputError(
        f"{grid.unit} {line}: the date {shown(cell)} is ambiguous, as {what} could come first.\n"
        f"Give {FORMAT_OPTION} as {choices}."
    )
