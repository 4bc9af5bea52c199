"""A caller's frame as the engine's inputs. Only closes that are really opens are mended."""

import warnings
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.frame_columns import number_tickers, numbers, tickers_of
from lagbook.concerns import listed
from lagbook.engine.inputs import Inputs
from lagbook.errors import InputError, nearest
from lagbook.formula import Formula
from lagbook.formula.tree import error_at
from lagbook.kernels import rolling
from lagbook.kernels.hours import Hours
from lagbook.models.base import Bools, Floats, Ints
from lagbook.sources import calendars
from lagbook.sources.inferring import infer_calendars
from lagbook.store import frames
from lagbook.store.design import Rows, rows_of
from lagbook.store.market import Member, Sums
from lagbook.variables import BUILT_IN, CALENDAR, DERIVED, Catalogue, Entry, Known

UNDATED = "undated"
"""The calendar of rows without dates: each is a trading day after the one before."""
_MENDED = ("close", "adj_close", "high", "low")
_MOST_STEPS = 10_000
_USUAL_VOLUME_DAYS = 20
_FEWEST_TO_JUDGE = 15
_ENDED_AFTER = 14
"""Days behind the newest row from which a ticker is no longer waited for."""


class FrameInputs(Inputs):
    """Rows are sorted by ticker and date. Features and calendars are made only if they are read."""

    def __init__(
        self,
        frame: pd.DataFrame,
        when: pd.DatetimeIndex | None,
        *,
        calendar: str = "XNYS",
        benchmark: str | Sequence[str] | None = None,
        ticker: str = "",
        ignored: Collection[str] = (),
    ) -> None:
        """`when` has each row's date, and `ticker` names the rows if the frame does not.

        A column takes the place of a built-in variable of its name, unless that name is `ignored`.
        """
        super().__init__()
        self.frame, self.dated, self._default_calendar = frame, when is not None, calendar
        self.benchmark = [benchmark] if isinstance(benchmark, str) else list(benchmark or ())
        named = tickers_of(frame)
        self.has_tickers = named is not None
        owners, self.tickers = (
            number_tickers(named)
            if self.has_tickers
            else (np.zeros(len(frame), np.int64), [ticker])
        )
        moments = np.arange(len(frame)) if when is None else when.asi8
        in_order = (owners[1:] >= owners[:-1]).all() and (
            (owners[1:] > owners[:-1]) | (moments[1:] >= moments[:-1])
        ).all()
        self.order: Ints | slice = slice(None) if in_order else np.lexsort((moments, owners))
        """Where each row stands in the frame."""
        self.owners = owners[self.order]
        self.offsets = np.searchsorted(self.owners, np.arange(len(self.tickers) + 1))
        self.day: Ints = (
            moments - self.offsets[self.owners]
            if when is None
            else moments[self.order] // (np.timedelta64(1, "D") // np.timedelta64(1, when.unit))
        )
        self._number = {name: number for number, name in enumerate(self.tickers)}
        self._features: dict[str, Floats] = {}
        self.use_columns(ignored)

    def use_columns(self, ignored: Collection[str]) -> None:
        self.own = [name for name in self.frame.columns if name not in ignored]
        has_prices = "adj_close" in self.frame
        built_in = Catalogue(tuple(e for e in BUILT_IN.entries if has_prices or e.name in CALENDAR))
        self.catalogue = built_in.with_entries(
            Entry(
                name,
                Known.IN_ADVANCE if name in CALENDAR else Known.AT_CLOSE,
                numeric=pd.api.types.is_numeric_dtype(self.frame[name]),
            )
            for name in self.own
        )
        self.columns = Inputs.columns.union(self.own)

    def require(self, formula: Formula) -> None:
        """Raise an InputError if the formula needs tickers or dates that the frame lacks."""
        for variable in formula.variables:
            name, message = variable.name, ""
            if variable.ticker and not (self.dated and self.has_tickers):
                message = "Other tickers need a frame with ticker and date."
            elif not self.dated and name in CALENDAR[1:] and name not in self.own:
                message = f"{name} needs a `date` column or a date index."
            elif name in formula.ranked and not (self.dated and self.has_tickers):
                message = "rank() needs a frame with ticker and date."
            if message:
                raise error_at(formula.text, variable.at, message)
        formula.require_tickers(self.tickers)
        for ticker in self.benchmark:
            if ticker not in self._number:
                hint = nearest(ticker, self.tickers)
                raise InputError(f"No prices for the benchmark {ticker}. {hint}")

    def rows(self, tickers: Sequence[str], names: Collection[str]) -> Rows:
        chosen = np.array([self._number[ticker] for ticker in tickers], np.int64)
        offsets, places = rows_of(self.offsets, chosen)
        derived = [name for name in names if name in DERIVED and name not in self.own]
        self._derive([name for name in derived if name not in self._features])
        columns = {
            name: (self._features[name] if name in derived else self.column(name))[places]
            for name in names
        }
        return Rows(offsets, self.day[places], columns)

    def _derive(self, names: list[str]) -> None:
        """Run the night's SQL for some features, on the columns that they need."""
        if names:
            needed = {column for name in names for column in frames.READS[name]}
            self._features |= frames.features({name: self._bar(name) for name in needed}, names)

    def _bar(self, name: str) -> Any:
        """A column of the relation `paired`."""
        if name == "previous_adj_close":
            return rolling.lagged(self.column("adj_close"), self.offsets, 1)
        if name == "usual_volume":
            means = rolling.mean(self.column("volume"), self.offsets, _USUAL_VOLUME_DAYS)
            return rolling.lagged(means, self.offsets, 1)
        return self._follows_on if name == "follows_on" else self.column(name)

    def column(self, name: str) -> Floats:
        """One of the frame's columns. One that it lacks is missing on every row."""
        return self.once(("column", name), lambda: self._mended(name))

    def _mended(self, name: str) -> Floats:
        """Where a close is the day's open, the next day's open is the close, as in the night."""
        values = self._numbers(name)
        if name not in _MENDED or name not in self.frame or not self._close_is_open.any():
            return values
        first = self._numbers("open")
        first = np.where(first > 0, first, self._numbers(self._close))
        close = np.roll(np.where(self._follows_on, first, np.nan), -1)
        if name in ("high", "low"):
            close = (np.fmax if name == "high" else np.fmin)(values, close) + 0 * values
        return np.where(self._close_is_open[self.owners], close, values)

    @property
    def _close(self) -> str:
        return "close" if "close" in self.frame else "adj_close"

    def _has_numbers(self, *names: str) -> bool:
        return all(pd.api.types.is_numeric_dtype(self.frame.get(name)) for name in names)

    @cached_property
    def _close_is_open(self) -> Bools:
        """By ticker. Left alone, such a bar's range would foretell the next return."""
        found = np.zeros(len(self.tickers), bool)
        if not self.dated or not self._has_numbers("high", "low", self._close):
            return found
        rows = np.array([ticker.endswith("=X") for ticker in self.tickers], bool)[self.owners]
        rows |= ~(self._numbers("volume") > 0) if self._has_numbers("volume") else True
        bars = np.bincount(self.owners[rows], minlength=len(found))
        rows &= (bars >= _FEWEST_TO_JUDGE)[self.owners]
        if rows.any():
            names = {"open": "open", "high": "high", "low": "low", "close": self._close}
            prices = {
                name: self._numbers(own)[rows] if self._has_numbers(own) else np.zeros(rows.sum())
                for name, own in names.items()
            }
            found[frames.closes_that_are_opens(self.owners[rows], self.day[rows], prices)] = True
        if found.any():
            tickers = [self.tickers[number] or "the frame" for number in np.flatnonzero(found)]
            warnings.warn(
                f"The closes of {listed(tickers)} are the days' opening prices, so each next "
                "day's open is used as the close.",
                stacklevel=2,
            )
        return found

    def _numbers(self, name: str) -> Floats:
        if name not in self.frame:
            return np.full(len(self.day), np.nan)
        return numbers(self.frame[name])[self.order]

    @cached_property
    def calendar_of(self) -> list[str]:
        if not self.dated:
            return [UNDATED] * len(self.tickers)
        for row in np.flatnonzero(self.day[1:] == self.day[:-1]):
            if self.owners[row] == self.owners[row + 1]:
                ticker, day = self.tickers[self.owners[row]], self.day[row].astype("M8[D]")
                where = f"{ticker} on {day}" if self.has_tickers else day
                raise InputError(
                    f"prices has two rows for {where}. Keep one row for each ticker and day."
                )
        names = infer_calendars(
            self.tickers, self.owners, self.day, self._default_calendar, self._years
        )
        for number, name in enumerate(names):
            if self._close_is_open[number]:
                names[number] = calendars.closing_at_next_open(name)
            elif name == calendars.FX and not self._has_numbers("high", "low"):
                names[number] = calendars.FX_CLOSES_ALONE
        return names

    @cached_property
    def _years(self) -> tuple[int, int]:
        return calendars.years_for(self.day)

    def hours(self, calendar: str) -> Hours:
        if calendar == UNDATED:
            days = np.arange(np.diff(self.offsets).max() + _MOST_STEPS)
            return Hours(days, np.ones(len(days), bool), days * 86_400, days * 86_400)
        return calendars.calendar(calendar, *self._years)

    def on_calendar(self, name: str, rows: Ints | slice = slice(None)) -> Bools | slice:
        """Which of some rows belong to tickers of that calendar."""
        own = np.array(self.calendar_of) == name
        return slice(None) if own.all() else own[self.owners[rows]]

    @cached_property
    def _follows_on(self) -> Bools:
        """Whether no trading day lies between a row and the one before."""
        follows_on = np.empty(len(self.day), bool)
        for name in set(self.calendar_of):
            hours, own = self.hours(name), self.on_calendar(name)
            day = self.day[own]
            previous_open = hours.days[hours.is_open].take(
                hours.is_open.cumsum() - hours.is_open - 1, mode="clip"
            )
            needed = day - hours.days[0]
            previous_open.take(needed, out=needed, mode="clip")
            follows_on[own] = np.append(False, day[:-1] >= needed[1:])
        follows_on[self.offsets[:-1]] = False
        if len(self.day) > 10 * len(self.tickers) and not follows_on.any():
            raise InputError(
                "No two rows are of consecutive trading days. lagbook needs daily bars."
            )
        return follows_on

    @cached_property
    def members(self) -> dict[str, Member]:
        first, last = self.day[self.offsets[:-1]].tolist(), self.day[self.offsets[1:] - 1].tolist()
        ended = max(last) - _ENDED_AFTER
        return {
            ticker: Member(
                ticker, calendar, first_day, last_day,
                modelled=True,
                in_market=not self.benchmark or ticker in self.benchmark,
                left_out=not self.benchmark,
                awaited=last_day >= ended,
            )
            for ticker, calendar, first_day, last_day in zip(
                self.tickers, self.calendar_of, first, last, strict=True
            )
        }  # fmt: skip

    def market_sums(self, calendar: str) -> Sums:
        def make() -> Sums:
            own = [t for t, m in self.members.items() if m.in_market and m.calendar == calendar]
            rows = self.rows(own, ["ret"])
            return frames.market_sums(rows.day, rows.columns["ret"])

        return self.once(("sums", calendar), make)
