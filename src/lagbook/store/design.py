"""Stored rows as arrays, with the tickers end to end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lagbook import sql
from lagbook.config.calendar_names import market_of
from lagbook.kernels.hours import Hours
from lagbook.models.base import Floats, Ints
from lagbook.store.connection import Connection, arrays
from lagbook.variables import Entry, Known

SERIES = "(select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series)"
"""Numbers the tickers in the parameter of that name."""


@dataclass(frozen=True)
class Rows:
    """Tickers end to end, oldest row first."""

    offsets: Ints
    day: Ints
    columns: dict[str, Floats]

    def matrix(self, names: Sequence[str]) -> Floats:
        """(rows, names)"""
        stacked = np.array([self.columns[name] for name in names])
        return stacked.reshape(len(names), len(self.day)).T

    def of(self, series: Ints, names: Iterable[str]) -> "Rows":
        """Some of the tickers and columns. Tickers that lie together share this one's memory."""
        offsets, rows = rows_of(self.offsets, series)
        return Rows(offsets, self.day[rows], {name: self.columns[name][rows] for name in names})

    @cached_property
    def owners(self) -> Ints:
        """The number of each row's ticker."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def rows_of(offsets: Ints, series: Ints) -> tuple[Ints, Ints | slice]:
    """The offsets of some tickers on their own, and where their rows are among all."""
    starts, lengths = offsets[series], np.diff(offsets)[series]
    own = np.concatenate([[0], lengths.cumsum()])
    if len(series) and (np.diff(series) == 1).all():
        return own, slice(starts[0], starts[0] + own[-1])
    return own, np.arange(own[-1]) + np.repeat(starts - own[:-1], lengths)


def fetch_rows(
    con: Connection, table: str, tickers: Sequence[str], fields: Sequence[str] = ()
) -> Rows:
    """Some tickers' rows of a table that has a ticker and a date."""
    values = "".join(f", coalesce({field}::double, 'nan') as {field}" for field in fields)
    query = f"select series, date - date '1970-01-01' as position{values} from {table}"
    query += f" join {SERIES} using (ticker)"
    return ordered(arrays(con, query, {"tickers": list(tickers)}), len(tickers))


def ordered(found: dict[str, Any], series: int) -> Rows:
    """A query's columns, in the order of its `series` and `position`."""
    owner, day = (found.pop(key).astype(np.int64, copy=False) for key in ("series", "position"))
    # The rows come in long ascending runs, which NumPy's stable sort merges faster than SQL sorts.
    order = np.argsort((owner << 32) + day, kind="stable")
    offsets = np.concatenate([[0], np.bincount(owner, minlength=series).cumsum()])
    return Rows(offsets, day[order], {name: found.pop(name)[order] for name in list(found)})


def daily_rows(con: Connection, tickers: Sequence[str], fields: Sequence[str]) -> Rows:
    """The checked bars and their features."""
    return fetch_rows(con, "internal.daily", tickers, fields)


def entry_rows(con: Connection, entry: Entry, tickers: Sequence[str]) -> Rows:
    """An entry's finite values for each ticker, and as one more ticker those that are for all."""
    known_at = "ceil(epoch(known_at))" if entry.known == Known.AT_INSTANT else "0"
    query = f"with entry as (select *, {known_at} as seconds from ({entry.sql}))"
    found = arrays(con, f"{query}\n{sql.read('features/entry')}", {"tickers": list(tickers)})
    return ordered(found, len(tickers) + 1)


def hours(con: Connection, calendar: str) -> Hours:
    days = con.execute(sql.read("features/hours"), [calendar]).fetchnumpy()
    return Hours(**days, market=market_of(calendar))
