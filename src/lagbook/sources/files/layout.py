"""Which column of a file holds what, and the helpers that every search for a header shares."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from lagbook.errors import InputError
from lagbook.sources.files.dates import is_date, is_dated
from lagbook.sources.files.names import VAGUE_TICKERS, key, meaning, rank
from lagbook.sources.files.numbers import CURRENCIES, is_number
from lagbook.sources.files.quoting import shown

HEAD_ROWS = 60  # the header lies within this many rows that are not blank

Head = Sequence[list[str]]  # a file's first rows
Fields = dict[str, int]  # our name → column


@dataclass(frozen=True)
class Layout:
    header: list[str]
    start: int  # how many rows, blank ones aside, lie above the body
    date: int
    ticker: int | None  # the column of tickers, in a long file
    groups: dict[str, Fields]  # by ticker, which is "" if the header names none
    board: int | None = None  # the column that tells a ticker's ordinary bars from its block deals
    scales: dict[int, float] = field(default_factory=dict)  # for columns in thousands and the like

    @property
    def values(self) -> dict[int, str]:
        """Our name for each column of numbers."""
        return {column: name for fields in self.groups.values() for name, column in fields.items()}

    def columns(self) -> dict[str, str]:
        """The file's header for each of our names."""
        places = {"ticker": self.ticker, "board": self.board, "date": self.date}
        for fields in self.groups.values():
            places |= {name: i for name, i in fields.items() if name not in places}
        return {name: self.header[i] for name, i in places.items() if i is not None}

    def ignored(self) -> list[str]:
        """The headers of the columns that are not read."""
        used = {self.date, self.ticker, self.board, *self.values}
        return list(dict.fromkeys(h for i, h in enumerate(self.header) if h and i not in used))


class Search(Protocol):
    """Looks for one kind of table among a file's first rows."""

    def find(self, head: Head) -> Layout | None: ...

    def why_not(self, head: Head) -> str:
        """What to tell the user when `find` finds nothing in a head that has rows."""


def head_of(rows: Iterable[list[str]]) -> list[list[str]]:
    return list(islice(filter(any, rows), HEAD_ROWS))


def not_found(search: Search, heads: Iterable[Head]) -> InputError:
    """Explains by the likeliest of the ways to read the file: the one with most dates."""
    head = max(heads, key=lambda rows: sum(any(map(is_date, row)) for row in rows if row[1:]))
    empty = "the file is empty. Save or download it again."
    return InputError(search.why_not(head) if head else empty)


def under(column: int, rows: Head) -> list[str]:
    """A column's cells that are not empty."""
    return [row[column] for row in rows if column < len(row) and row[column]]


def _is_unit(cell: str) -> bool:
    return not key(cell) or bool(re.fullmatch(CURRENCIES, cell))


def numbered(width: int) -> list[str]:
    """The header of a file that has none."""
    return [f"column {position}" for position in range(1, width + 1)]


def date_column(names: list[str], below: Head) -> int | None:
    """The column named as a date, else the first that holds dates under a name that is none."""
    if named := [i for i, name in enumerate(names) if meaning(name) == "date"]:
        return min(named, key=lambda i: rank(names[i]))
    first = next((row for row in below if not all(map(_is_unit, row))), [])
    pairs = enumerate(zip(names, first, strict=False))
    found = (i for i, (name, cell) in pairs if (is_date if i else is_dated)(cell))
    return next((i for i in found if not is_dated(names[i])), None)


def ticker_column(names: list[str], below: Head) -> int | None:
    """The column named as a ticker. Under a vague name, such as `name`, a number is no ticker."""
    columns = (
        i
        for i, name in enumerate(names)
        if meaning(name) == "ticker"
        and not (key(name) in VAGUE_TICKERS and all(map(is_number, under(i, below))))
    )
    return best_named(names, columns).get("ticker")


def best_named(names: list[str], columns: Iterable[int]) -> Fields:
    """The best of `columns` for each meaning."""
    chosen: Fields = {}
    for column in sorted(columns, key=lambda i: rank(names[i])):
        best = chosen.setdefault(str(meaning(names[column])), column)
        if best != column:
            check_distinct([names[best].casefold(), names[column].casefold()], names[column])
    return chosen


def check_distinct(names: list[str], shown_as: str = "") -> None:
    if len(set(names)) < len(names):
        twice = shown_as or next(name for name in names if names.count(name) > 1)
        raise InputError(f"two columns are named {shown(twice)}. Remove or rename one.")
