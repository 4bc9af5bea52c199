"""A formula's columns, from stored features, a frame of prices or any other frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lagbook.api.prices import Prices, local_dates, numbers
from lagbook.errors import InputError, nearest
from lagbook.formula import CALENDAR, FEATURES, Formula
from lagbook.formula.tree import Node, error_at
from lagbook.models.base import Floats, Ints
from lagbook.models.question import Options
from lagbook.sources.calendars import as_days
from lagbook.store.design import Design
from lagbook.store.engine import Connection
from lagbook.store.frames import read_plain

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
    """Where each row stood in the caller's frame, if all of its rows are here."""


def own_ticker(formula: Formula, given: str | None, tickers: Sequence[str]) -> str:
    """The ticker whose rows are fitted."""
    if given is not None:
        if given not in tickers:
            raise InputError(f"No prices for {given}. {nearest(given, tickers)}")
        return given
    unqualified = [v for v in formula.variables if v.ticker is None and not v.in_advance]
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


def from_features(
    con: Connection, tickers: Sequence[str], formula: Formula, extras: Extras, options: Options
) -> Evaluated:
    formula.require_variables(FEATURES)
    formula.require_tickers(tickers)
    ticker, design = own_ticker(formula, options.ticker, tickers), Design(*options.fit_range)
    terms, others = design.terms(formula), [design.value(node, back) for node, back in extras]
    rows = design.read(con, [ticker])
    index = pd.DatetimeIndex(rows.day.astype("datetime64[D]"), name="date")
    return Evaluated(rows.matrix(terms), rows.matrix(others), rows.day, index, ticker)


def from_frame(
    frame: pd.DataFrame, formula: Formula, extras: Extras, options: Options
) -> Evaluated:
    """Its columns are the variables. A frame of prices has the features and other tickers too."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError("data must be a pandas DataFrame.")
    frame = frame.rename(columns=str)
    if not frame.columns.is_unique:
        raise InputError(
            f"The frame has two columns named {frame.columns[frame.columns.duplicated()][0]}."
        )
    named = next((name for name in frame.columns if name.casefold() == "date"), None)
    dates = (
        frame[named]
        if named
        else frame.index
        if isinstance(frame.index, pd.DatetimeIndex)
        else None
    )
    lacking = {v.name for v in formula.variables} - set(frame.columns) - set(CALENDAR)
    if dates is None or "adj_close" not in frame or not (formula.peers or lacking & set(FEATURES)):
        return _from_columns(frame, dates, formula, extras, options)
    prices = Prices(frame.assign(date=dates, ticker=frame.get("ticker", options.ticker or "data")))
    formula.require_variables(FEATURES)
    with prices.database(formula, options.benchmark) as con:
        return from_features(con, prices.tickers, formula, extras, options)


def _from_columns(
    frame: pd.DataFrame, dates: object, formula: Formula, extras: Extras, options: Options
) -> Evaluated:
    formula.require_variables(list(frame.columns))
    for variable in formula.variables:
        if variable.ticker is not None:
            raise error_at(
                formula.text,
                variable.at,
                "Other tickers need a frame with ticker, date and adj_close.",
            )
        if dates is None and variable.name in CALENDAR[1:] and variable.name not in frame:
            raise error_at(
                formula.text, variable.at, f"{variable.name} needs a `date` column or a date index."
            )
    if dates is None and (options.start or options.end or options.test_start):
        raise InputError("A date range needs a `date` column or a date index.")

    when = None if dates is None else local_dates(dates)
    places = np.arange(len(frame)) if when is None else np.argsort(when, kind="stable")
    series = np.zeros(len(frame), np.int64)
    if "ticker" in frame:  # several tickers are pooled, and no lag reaches from one into another
        series = pd.factorize(frame["ticker"], use_na_sentinel=False)[0]
        if options.ticker is not None:
            own_ticker(formula, options.ticker, list(map(str, frame["ticker"].unique())))
            places = places[frame["ticker"].to_numpy(str)[places] == options.ticker]
    places = places[np.argsort(series[places], kind="stable")]
    day = None if when is None else as_days(when[places])
    first, last = as_days(options.fit_range)
    early = pd.Series(np.zeros(len(places), bool) if day is None else day < first).groupby(
        series[places]
    )
    keys = {"series": series[places], "position": np.arange(len(places))}
    keys["t"] = (early.cumcount() - early.transform("sum")).to_numpy(float)
    keys["in_range"] = np.ones(len(places), bool) if day is None else (day >= first) & (day <= last)
    if day is not None:
        keys["date"] = day.astype("datetime64[D]").astype("datetime64[s]")

    used = dict.fromkeys(v.name for v in formula.variables if v.name in frame)
    wanted = [*((term.node, 0) for term in formula.terms), *extras]
    rows, names = read_plain({name: numbers(frame[name])[places] for name in used}, keys, wanted)
    count = len(formula.terms)
    terms, others = rows.matrix(names[:count]), rows.matrix(names[count:])
    return Evaluated(terms, others, day, frame.index[places], options.ticker, places)
