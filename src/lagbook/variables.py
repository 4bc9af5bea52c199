"""The catalogue of variables: what a formula may name, and when each value becomes known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum


class Known(StrEnum):
    """When a variable's value for a date becomes known."""

    IN_ADVANCE = "in advance"
    AT_CLOSE = "at the close"
    AT_INSTANT = "at its own instant"


@dataclass(frozen=True)
class Entry:
    name: str
    known: Known = Known.AT_CLOSE
    sql: str = ""
    """A select of `ticker`, `date` and `value`, and of `known_at` if that is the row's own.

    A row whose ticker is NULL is for every ticker. It is empty for a variable that comes with the
    bars or the calendar.
    """
    across_tickers: bool = False
    """Whether one ticker's value depends on other tickers' bars."""
    fingerprint: str = ""
    """What identifies a user's definition. It enters the spec of each model that reads it."""
    default: float | None = None
    """The value on a day that has none, if that is not missing."""
    fault: str = ""
    """Why it cannot be used at present, if so."""
    looks_ahead: str = ""
    """Why no model may forecast from it, if so."""
    reach: int = 0
    """How many earlier rows its definition reads, which matters where it is a target."""
    overdue_at: float | None = None
    """From when its newest value is too old to forecast from, in seconds since 1970."""
    awaits: tuple[str, ...] = ()
    """Tickers whose bars it reads for every ticker, so that a forecast from it waits for them."""
    numeric: bool = True
    """False for a frame's column of another type, which is read only if a formula names it."""


@dataclass(frozen=True)
class Catalogue:
    """Iterating over it gives the names."""

    entries: tuple[Entry, ...]

    def __iter__(self) -> Iterator[str]:
        return (entry.name for entry in self.entries)

    def __getitem__(self, name: str) -> Entry:
        for entry in self.entries:
            if entry.name == name:
                return entry
        raise KeyError(name)

    def with_entries(self, entries: Iterable[Entry]) -> "Catalogue":
        """A new entry takes the place of one of the same name."""
        return Catalogue(tuple({e.name: e for e in (*self.entries, *entries)}.values()))

    def objection(self, names: Iterable[str], *, to_forecast: bool) -> str | None:
        """Why these variables cannot be used, if they cannot."""
        for entry in map(self.__getitem__, sorted(names)):
            if entry.fault:
                return f"{entry.name} cannot be used: {entry.fault}."
            if entry.looks_ahead and to_forecast:
                return f"{entry.looks_ahead}."
        return None


CALENDAR = ("t", "day_of_year", "weekday", "month", "month_end", "half_day", "quarterly_expiry")
PRICES = ("open", "high", "low", "close", "adj_close")
BAR = (*PRICES, "volume", "dividend", "split")
DERIVED = ("ret", "intraday", "hl_range", "rel_volume", "volatility")
"""The features that are computed from a ticker's own bars."""
RETURNS = ("ret", "intraday", "overnight", "market")

_DEFAULTS = {"dividend": 0.0, "split": 1.0}
BUILT_IN = Catalogue(
    (
        *(Entry(name) for name in (*DERIVED, "overnight")),
        Entry("market", across_tickers=True),
        *(Entry(name, default=_DEFAULTS.get(name)) for name in BAR),
        *(Entry(name, Known.IN_ADVANCE) for name in CALENDAR),
    )
)
