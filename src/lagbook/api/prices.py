"""A caller's frame of prices, as a panel."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.frame_columns import (
    dates_of,
    flat,
    local_dates,
    number_tickers,
    numbers,
    tickers_of,
)
from lagbook.errors import InputError, nearest
from lagbook.formula import Formula
from lagbook.models.base import Floats, Ints, Panel
from lagbook.sources import calendars
from lagbook.store.connection import Connection
from lagbook.store.frames import price_database
from lagbook.store.vintages import FIELDS


class Prices:
    """Rows sorted by ticker and date. They are taken as given: no check repairs or holds them."""

    def __init__(self, frame: pd.DataFrame, calendar: str = "XNYS") -> None:
        frame = flat(frame)
        tickers, dates = tickers_of(frame), dates_of(frame)
        given = {"ticker": tickers, "date": dates, "adj_close": frame.get("adj_close")}
        for name in (name for name, column in given.items() if column is None):
            raise InputError(f"prices has no column {name}. {nearest(name, frame.columns)}")
        if frame.empty:
            raise InputError("prices has no rows.")
        owners, self.tickers = number_tickers(tickers)
        day = calendars.as_days(local_dates(dates))
        key = (owners << 32) + day
        self._frame = frame
        self._order = slice(None) if (key[1:] > key[:-1]).all() else np.argsort(key, kind="stable")
        self.owners, self.day = owners[self._order], day[self._order]
        self.offsets = np.searchsorted(self.owners, np.arange(len(self.tickers) + 1))
        if len(twice := np.flatnonzero(np.diff(key[self._order]) == 0)):
            where = f"{self.tickers[self.owners[twice[0]]]} on {self.day[twice[0]].astype('M8[D]')}"
            raise InputError(
                f"prices has two rows for {where}. Keep one row for each ticker and day."
            )

        years = calendars.years_for(self.day)
        self.calendar_of = calendars.choose(self.tickers, self.owners, self.day, calendar, years)
        self.calendars = {
            name: calendars.calendar(name, *years) for name in sorted(set(self.calendar_of))
        }
        self._which = np.array([list(self.calendars).index(name) for name in self.calendar_of])
        self._cell = self._which[self.owners] * len(self._days) + (self.day - self._days[0])

        self._day_number = self._by_row("day_number")
        self._follows_on = np.diff(self._day_number, prepend=0) <= self._by_row("is_open")
        self._follows_on[self.offsets[:-1]] = False
        if len(self.day) > 10 * len(self.tickers) and not self._follows_on.any():
            raise InputError(
                "No two rows are of consecutive trading days. lagbook needs daily bars."
            )
        price = self._column("adj_close")
        price[price <= 0] = np.nan
        ret = np.where(self._follows_on, np.log(price / np.roll(price, 1)), np.nan)
        self.panel = Panel(self.offsets, ret, price)

    @property
    def _days(self) -> Ints:
        return next(iter(self.calendars.values())).days

    def _by_row(self, field: str) -> Any:
        return np.concatenate([getattr(table, field) for table in self.calendars.values()])[
            self._cell
        ]

    def _column(self, name: str) -> Floats:
        return numbers(self._frame[name])[self._order]

    def targets(self, rows: Ints, horizons: Ints) -> Ints:
        """The trading day that each row's forecast for its horizon is for."""
        found, which = np.empty_like(rows), self._which[self.owners[rows]]
        for number, table in enumerate(self.calendars.values()):
            own = which == number
            found[own] = table.after(self.day[rows[own]], horizons[own])
        return found

    def database(
        self, formula: Formula, benchmark: str | None
    ) -> AbstractContextManager[Connection]:
        if benchmark is not None and benchmark not in self.tickers:
            raise InputError(
                f"No prices for the benchmark {benchmark}. {nearest(benchmark, self.tickers)}"
            )
        formula.require_tickers(self.tickers)
        absent = np.full(len(self.day), np.nan)
        bars = {name: self._column(name) if name in self._frame else absent for name in FIELDS}
        bars["close"] = np.where(bars["close"] <= 0, np.nan, bars["close"])
        bars |= {"adj_close": self.panel.price, "series": self.owners, "day": self.day}
        bars |= {"day_number": self._day_number, "closes_at": self._by_row("closes_at")}
        bars |= {"follows_on": self._follows_on, "given_ret": self.panel.ret}
        variables = {variable.name for variable in formula.variables}
        return price_database(
            bars, self.tickers, self.calendar_of, self.calendars, variables, benchmark
        )
