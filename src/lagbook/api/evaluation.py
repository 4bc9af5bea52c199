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
from lagbook.formula.tree import Node, error_at, walk
from lagbook.models.base import Floats, Ints
from lagbook.models.question import Options
from lagbook.sources.calendars import as_days
from lagbook.store.connection import Connection
from lagbook.variables import CALENDAR

Extras = Sequence[tuple[Node, int]]
"""Other expressions to evaluate, each so many rows back."""


@dataclass(frozen=True)
class Evaluated:
    """Rows in date order, if they have dates."""

    terms: Floats
    extras: Floats
    day: Ints | None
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
    inputs: Inputs, tickers: Sequence[str], formula: Formula, extras: Extras, options: Options
) -> Evaluated:
    others = {n.name for node, _ in extras for n, _ in walk(node) if isinstance(n, Variable)}
    dates = DateRange(*as_days(options.fit_range).tolist())
    columns = Columns(inputs, tickers, formula.reads | others, dates)
    terms = Evaluator(columns, formula.predictive).matrix([term.node for term in formula.terms])
    same_day, day = Evaluator(columns, as_known=False), columns.rows.day
    values = np.array([same_day.value(node, back) for node, back in extras])
    index = pd.DatetimeIndex(day.astype("datetime64[D]"), name="date")
    return Evaluated(terms, values.reshape(len(extras), len(day)).T, day, index)


def from_features(
    con: Connection, tickers: Sequence[str], formula: Formula, extras: Extras, options: Options
) -> Evaluated:
    inputs = StoredInputs(con)
    formula.require_tickers(tickers)
    ticker = own_ticker(formula, options.ticker, tickers)
    return replace(_evaluate(inputs, [ticker], formula, extras, options), ticker=ticker)


def bound_to_frame(formula: str, frame: Any) -> tuple[Formula, pd.DataFrame]:
    """The formula over a frame's variables, and the frame as pandas has it."""
    frame = flat(frame)
    return parse(formula, FrameInputs(frame.iloc[:0], None).catalogue), frame


def from_frame(
    frame: Any,
    formula: Formula,
    extras: Extras,
    options: Options,
    clock: Callable[[pd.Index, Ints | None], Floats] | None = None,
) -> Evaluated:
    """Its columns are the variables, and a frame of prices has the features too.

    Several tickers are pooled, unless the formula reads a feature or another ticker. `clock` gives
    `t` for the rows' labels and days, in place of counting them.
    """
    frame = flat(frame)
    derived = [v for v in formula.variables if v.ticker or v.name not in (*frame, *CALENDAR)]
    sequential = formula.is_sequential(frame.columns)
    when = _dates(frame, options, needed=sequential or bool(derived))
    inputs = FrameInputs(frame, when, benchmark=options.benchmark, ticker=options.ticker or "")
    formula.require_variables(inputs.catalogue)
    inputs.require(formula)
    ticker = (
        own_ticker(formula, options.ticker, inputs.tickers) if options.ticker or derived else ""
    )
    tickers = [ticker] if ticker else inputs.tickers
    kept = inputs.owners == inputs.tickers.index(ticker) if ticker else slice(None)
    places = np.arange(len(frame))[inputs.order][kept]
    if sequential and when is not None:
        repeated = (np.diff(when.asi8[places]) == 0) & (np.diff(inputs.owners[kept]) == 0)
        if repeated.any():
            raise InputError(
                "A date is on several rows. Say which series each is of, in a `ticker` column."
            )
    day, index = inputs.day[kept] if inputs.dated else None, frame.index[places]
    if frame.empty:
        return Evaluated(np.empty((0, len(formula.terms))), np.empty((0, len(extras))), day, index)
    if clock:
        t = np.full(len(frame), np.nan)
        t[places] = clock(index, day)
        return from_frame(frame.assign(t=t), formula, extras, options)
    found = _evaluate(inputs, tickers, formula, extras, options)
    return replace(found, day=day, index=index, ticker=ticker or None, places=places)


def _dates(frame: pd.DataFrame, options: Options, needed: bool) -> pd.DatetimeIndex | None:
    """None if there are none, or if the order of the rows and so their spelling do not matter."""
    dates, ranged = dates_of(frame), options.start or options.end or options.test_start
    if dates is None:
        if ranged:
            raise InputError("A date range needs a `date` column or a date index.")
        return None
    if needed or ranged or pd.api.types.is_datetime64_any_dtype(dates):
        return local_dates(dates)
    return None
