"""The stored rows of the user's series."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import numpy as np

from lagbook import sql
from lagbook.config.series import Series
from lagbook.sql import literal
from lagbook.store.connection import Connection, registered, value
from lagbook.store.scripts import run_script

Values = Mapping[tuple[str, str | None, date], float]
"""By variable, ticker and date."""
DAY = 86_400
GRACE_DAYS = 3


class Rhythm(NamedTuple):
    """Gaps are in calendar days, and are None if there are too few rows to tell."""

    name: str
    usual_gap: float | None
    long_gap: int | None
    last_date: date
    last_known: float

    @property
    def overdue_at(self) -> float | None:
        """When the next row is later than its rhythm explains, in seconds since 1970."""
        if self.usual_gap is None or self.long_gap is None:
            return None
        return self.last_known + DAY * (self.long_gap + self.usual_gap / 2 + GRACE_DAYS)


def known_at(series: Series) -> str:
    """When a row becomes known, as SQL over its `date`."""
    if series.timing is None:
        return "null::timestamptz"
    days, clock, zone = series.timing
    return f"timezone({literal(zone)}, date + {days} + time {literal(clock)})"


def rows_of(variable: str) -> str:
    """The SQL of a variable's entry in the catalogue."""
    return f"select * exclude (series, name) from internal.series where name = {literal(variable)}"


def replace(con: Connection, name: str, series: Series, values: Values | None, reach: int) -> None:
    """Store these values, or with None keep the stored ones, under the series' present timing.

    What differs is recorded as changed, from `reach` days before its date.
    """
    timed = f"create temp table new_series as select *, {known_at(series)} as known_at"
    if values is None:
        kept = "select name, ticker, date, value from internal.series where series = ?"
        con.execute(f"{timed} from ({kept})", [name])
    else:
        names, tickers, days = zip(*values, strict=True)
        arrays = {
            "name": np.array(names, object),
            "ticker": np.array([ticker or "" for ticker in tickers], object),
            "day": np.array(days, "datetime64[D]").astype(np.int32),
            "value": np.array(list(values.values()), float),
        }
        typed = "name::varchar as name, nullif(ticker::varchar, '') as ticker, value"
        with registered(con, read=arrays):
            con.execute(f"{timed} from (select {typed}, date '1970-01-01' + day as date from read)")
    run_script(con, "series/replace", series=name, reach=reach)


def remove(con: Connection, name: str) -> None:
    con.execute("delete from internal.series where series = ?", [name])


def rhythms(con: Connection, name: str) -> list[Rhythm]:
    return [Rhythm(*row) for row in con.execute(sql.read("series/rhythm"), [name]).fetchall()]


def dates_stored(con: Connection, name: str, after: date) -> tuple[int, int]:
    """How many dates the series has in all, and how many after a day."""
    found = con.execute(sql.read("series/shortfall"), {"series": name, "last": after})
    total, later = found.fetchall()[0]
    return total, later


def newest_close(con: Connection) -> float:
    """Of any stored bar, in seconds since 1970."""
    return value(con, "select max(epoch(date) + close_time) from internal.daily") or float("-inf")
