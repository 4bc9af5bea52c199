"""What the three kinds of file have in common."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lagbook.errors import InputError
from lagbook.sources.files.dates import Dates, is_date
from lagbook.sources.files.layout import Layout
from lagbook.sql import literal

Row = tuple[int, list[str]]  # its number in the file, and its trimmed cells

MAX_BYTES = 2 * 10**9


class Direct(NamedTuple):
    query: str  # gives the dated rows as typed columns c0, c1, …
    margins: list[Row]  # the rows above and below those, around the first of them


class Grid(ABC):
    """A file as rows of text cells, of which `layout` says what they mean."""

    layout: Layout
    unit = "row"  # what a message calls a row
    separator: str | None = None  # between the cells of text
    mark: str | None = None  # the decimal mark, if the kind of file implies one
    unfinished = False  # the last line has no end, so it may have been cut short

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Every row, from the top."""

    def body(self) -> Iterator[Row]:
        """The rows under the header that are not blank."""
        return islice((row for row in self.rows() if any(row[1])), self.layout.start, None)

    def different_dates(self) -> Iterable[str]:
        """Each cell of the date column, once."""
        column = self.layout.date
        return {cells[column] for _, cells in self.body() if column < len(cells)}

    def require_shared_dates(self) -> None:
        """Refuse tables that stand side by side, unless their dates agree on every row."""
        layout = self.layout
        if len(layout.groups) < 2:
            return
        _, first = next(self.body(), (0, []))
        between = range(min(layout.values), min(max(layout.values), len(first)))
        others = [i for i in between if i != layout.date and i not in layout.values]
        others = [i for i in others if is_date(first[i]) and not first[i].isdigit()]
        for line, cells in self.body() if others else ():
            days = {cells[i] for i in (layout.date, *others) if i < len(cells)} - {""}
            if len(days) > 1:
                raise InputError(
                    f"{self.unit} {line} has different dates side by side. "
                    "Save each series, with its own dates, as a file of its own."
                )

    def direct(self, dates: Dates, mark: str, scratch: Path) -> Direct | None:
        """How DuckDB reads the body by itself, if it is regular enough."""
        return None


def check_size(size: int, limit: int = MAX_BYTES, what: str = "the file") -> None:
    if size > limit:
        raise InputError(
            f"{what} is over the limit of {limit // 10**6:,} MB. Split it into smaller files."
        )


def path_literal(path: Path) -> str:
    """A path that DuckDB takes for this one file, never for a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))
