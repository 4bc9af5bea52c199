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
from lagbook.sources.files.numbers import possible_marks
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
    doubtful_price = doubtful_volume = None
    values = grid.layout.values
    for line, cells in islice(grid.body(), SAMPLE_ROWS if grid.mark else None):
        for column, name in values.items():
            marks = possible_marks(cells[column]) if column < len(cells) else ""
            if len(marks) == 1:
                return marks
            if marks and name == "volume":
                doubtful_volume = cells[column]
            elif marks:
                doubtful_price = doubtful_price or (line, cells[column])
    if grid.mark:
        return grid.mark
    if doubtful_price:
        raise InputError(
            f"{grid.unit} {doubtful_price[0]}: nothing in the file tells whether "
            f"{shown(doubtful_price[1])} has a decimal mark or a thousands separator.\n"
            "Save it without thousands separators, or with two or four decimals."
        )
    # Beside whole prices, a volume of 12.500 is whole too.
    return "," if doubtful_volume and "." in doubtful_volume else "."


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
