"""A formula's columns for one regression, on a workspace or on a frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.frame_columns import dates_of, flat, local_dates
from lagbook.api.frames import FrameInputs
from lagbook.engine.columns import Columns, DateRange
from lagbook.engine.expressions import Evaluator
from lagbook.engine.inputs import Inputs, StoredInputs
from lagbook.errors import InputError, nearest
from lagbook.formula import Formula, Variable, parse
from lagbook.formula.nodes import Node, walk
from lagbook.formula.tree import error_at
from lagbook.models.base import Floats, Ints
from lagbook.models.regress.options import Options
from lagbook.sources.calendars import as_days
from lagbook.store import findings
from lagbook.store.connection import Connection, column
from lagbook.variables import CALENDAR

Clock = Callable[[pd.Index, Ints | None], Floats]
"""Gives `t` for some rows' labels and days, in place of counting them."""


@dataclass(frozen=True)
class Evaluated:
    """Tickers end to end, and their rows in date order if they have dates."""

    terms: Floats
    extras: dict[Node, Floats]
    """The other expressions that were asked for."""
    offsets: Ints
    day: Ints | None
    period: Ints | None
    """A number that the rows of one date share."""
    index: pd.Index
    ticker: str | None = None
    places: Ints | None = None
    """Where each row stood in the caller's frame."""


def own_ticker(formula: Formula, given: str | None, tickers: Sequence[str]) -> str:
    """The ticker whose rows are fitted."""
    if given is not None:
        if given not in tickers:
            raise InputError(f"No prices for {given}. {nearest(given, tickers)}")
        return given
    unqualified = [v for v in formula.variables if v.ticker is None and v.name not in CALENDAR]
    if not unqualified and formula.peers:
        return formula.peers[0]
    if len(tickers) != 1:
        example = tickers[0] if tickers else "AAPL"
        name, at = (unqualified[0].name, unqualified[0].at) if unqualified else ("ret", 0)
        raise error_at(
            formula.text,
            at,
            f"Whose {name}? Give a ticker (--ticker {example}), or write {name}[{example}].",
        )
    return tickers[0]


def _evaluate(
    inputs: Inputs,
    tickers: Sequence[str],
    formula: Formula,
    extras: Sequence[Node],
    options: Options,
) -> Evaluated:
    others = {n.name for node in extras for n, _ in walk(node) if isinstance(n, Variable)}
    dates = DateRange(*as_days(options.fit_range).tolist())
    columns = Columns(inputs, tickers, formula.reads | others, dates)
    terms = Evaluator(columns, formula.predictive).matrix([term.node for term in formula.terms])
    same_day, day = Evaluator(columns, as_known=False), columns.rows.day
    values = {node: np.array(same_day.value(node), float) for node in extras}
    index = pd.DatetimeIndex(day.astype("datetime64[D]"), name="date")
    return Evaluated(terms, values, columns.rows.offsets, day, day, index)


class StoredRows:
    """A formula over a workspace's checked prices."""

    def __init__(self, con: Connection, formula: str, options: Options) -> None:
        self._con, self._inputs, self.options = con, StoredInputs(con), options
        self.formula = parse(formula, self._inputs.catalogue)
        self.tickers: list[str] = column(
            con, "select ticker from main.tickers where last_date is not null order by 1"
        )
        self.formula.require_tickers(self.tickers)

    def evaluate(self, ticker: str | None, extras: Sequence[Node]) -> Evaluated:
        ticker = own_ticker(self.formula, ticker, self.tickers)
        found = _evaluate(self._inputs, [ticker], self.formula, extras, self.options)
        return replace(found, ticker=ticker)

    def findings(self, ticker: str) -> list[findings.Finding]:
        return findings.of_ticker(self._con, ticker)


class FrameRows:
    """A formula over a frame's columns. A frame of prices has the features too."""

    def __init__(self, frame: Any, formula: str | Formula, options: Options) -> None:
        self._frame = frame = flat(frame)
        if isinstance(formula, str):
            formula = parse(formula, FrameInputs(frame.iloc[:0], None).catalogue)
        self.formula, self.options = formula, options
        self._reads_features = any(
            v.ticker or v.name not in (*frame, *CALENDAR) for v in formula.variables
        )
        self._sequential = formula.is_sequential(frame.columns) or bool(options.kind)
        self._when = _dates(frame, options, needed=self._sequential or self._reads_features)
        name = options.ticker if isinstance(options.ticker, str) else ""
        self._inputs = FrameInputs(frame, self._when, benchmark=options.benchmark, ticker=name)
        formula.require_variables(self._inputs.catalogue)
        self._inputs.require(formula)
        self.tickers = self._inputs.tickers

    def evaluate(
        self, ticker: str | None, extras: Sequence[Node], clock: Clock | None = None
    ) -> Evaluated:
        """Without a ticker all are pooled, unless the formula reads a feature or another ticker."""
        frame, inputs, formula = self._frame, self._inputs, self.formula
        kept = slice(None)
        if ticker or self._reads_features:
            ticker = own_ticker(formula, ticker, self.tickers)
            kept = slice(*inputs.offsets[self.tickers.index(ticker) :][:2])
        order = inputs.order
        places = np.arange(*kept.indices(len(frame))) if isinstance(order, slice) else order[kept]
        if self._sequential and self._when is not None:
            repeated = (np.diff(self._when.asi8[places]) == 0) & (np.diff(inputs.owners[kept]) == 0)
            if repeated.any():
                raise InputError(
                    "A date is on several rows. Say which series each is of, in a `ticker` column."
                )
        day, index = inputs.day[kept] if inputs.dated else None, frame.index[places]
        if frame.empty:
            nothing = {node: np.empty(0) for node in extras}
            terms = np.empty((0, len(formula.terms)))
            return Evaluated(terms, nothing, np.zeros(1, np.int64), day, day, index)
        if clock:
            t = np.full(len(frame), np.nan)
            t[places] = clock(index, day)
            return FrameRows(frame.assign(t=t), formula, self.options).evaluate(ticker, extras)
        found = _evaluate(
            inputs, [ticker] if ticker else self.tickers, formula, extras, self.options
        )
        period = self._periods(places)
        return replace(
            found, day=day, period=period, index=index, ticker=ticker or None, places=places
        )

    def findings(self, ticker: str) -> list[findings.Finding]:
        """Nothing checks a frame."""
        return []

    def _periods(self, places: Ints) -> Ints | None:
        """Daily bars of several exchanges may carry different hours, and are still of one date."""
        if self._when is None:
            dates = dates_of(self._frame)
            return None if dates is None else pd.factorize(pd.Index(dates)[places])[0]
        days = as_days(self._when[places])
        return days if len(self.tickers) > 1 else self._when.asi8[places]


def _dates(frame: pd.DataFrame, options: Options, needed: bool) -> pd.DatetimeIndex | None:
    """None if there are none, or if the order of the rows and so their spelling do not matter."""
    dates, ranged = dates_of(frame), options.start or options.end or options.test_start
    if dates is None:
        if ranged:
            raise InputError("A date range needs a `date` column or a date index.")
        return None
    needed = needed or (options.errors == "hac" and not dates.is_unique)
    if needed or ranged or pd.api.types.is_datetime64_any_dtype(dates):
        return local_dates(dates)
    return None
