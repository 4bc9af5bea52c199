"""What the three kinds of file have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice

from lagbook.errors import InputError
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.layout import Layout

Row = tuple[int, list[str]]  # its number in the file, and its trimmed cells

MAX_BYTES = 2 * 10**9


class Grid(ABC):
    """A file as rows of text cells, of which `layout` says what they mean."""

    layout: Layout
    unit = "row"  # what a message calls a row
    mark: str | None = None  # the decimal mark, if the kind of file implies one

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Every row, from the top."""

    def body(self) -> Iterator[Row]:
        """The rows under the header that are not blank."""
        return islice((row for row in self.rows() if any(row[1])), self.layout.start, None)

    def direct(self, dates: Dates, mark: str) -> str | None:
        """A query that reads the body, if clean, as typed columns c0, c1, …; or None."""
        return None


def check_size(size: int, limit: int = MAX_BYTES, what: str = "the file") -> None:
    if size > limit:
        raise InputError(
            f"{what} is over the limit of {limit // 10**6:,} MB. Split it into smaller files."
        )
