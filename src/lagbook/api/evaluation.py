"""A formula's columns, from stored features, a frame of prices or any other frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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
from lagbook.api.prices import Prices
from lagbook.errors import InputError, nearest
from lagbook.formula import CALENDAR, FEATURES, Formula, Term, Variable
from lagbook.formula.tree import Node, Number, error_at
from lagbook.models.base import Floats, Ints
from lagbook.models.question import Options
from lagbook.sources.calendars import as_days
from lagbook.store.connection import Connection
from lagbook.store.design import Design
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
    """Where each row stood in the caller's frame."""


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
    frame: pd.DataFrame,
    formula: Formula,
    extras: Extras,
    options: Options,
    clock: Callable[[pd.Index, Ints | None], Floats] | None = None,
) -> Evaluated:
    """Its columns are the variables. A frame of prices has the features and other tickers too.

    `clock` gives `t` for the rows' labels and days, in place of counting them.
    """
    frame = flat(frame)
    dates, tickers = dates_of(frame), tickers_of(frame)
    has_prices = dates is not None and "adj_close" in frame
    formula.require_variables([*frame.columns, *(FEATURES if has_prices else ())])
    derived = [v for v in formula.variables if v.ticker or not (v.name in frame or v.in_advance)]
    for variable in formula.variables:
        if variable.ticker and not (has_prices and tickers is not None):
            raise error_at(
                formula.text,
                variable.at,
                "Other tickers need a frame with ticker, date and adj_close.",
            )
        if dates is None and variable.name in CALENDAR[1:] and variable.name not in frame:
            raise error_at(
                formula.text, variable.at, f"{variable.name} needs a `date` column or a date index."
            )
    ranged = options.start or options.end or options.test_start
    if dates is None and ranged:
        raise InputError("A date range needs a `date` column or a date index.")
    sequential = formula.is_sequential(frame.columns)
    if not (sequential or ranged or derived or pd.api.types.is_datetime64_any_dtype(dates)):
        dates = None  # their order does not matter, so neither does their spelling

    owners, names = (
        (np.zeros(len(frame), np.int64), [options.ticker or ""])
        if tickers is None
        else number_tickers(tickers)
    )
    when = None if dates is None else local_dates(dates)
    places = np.lexsort((np.arange(len(frame)) if when is None else when, owners))
    ticker = own_ticker(formula, options.ticker, names) if options.ticker or derived else None
    if ticker is not None:
        places = places[owners[places] == names.index(ticker)]
    if (
        sequential
        and when is not None
        and pd.MultiIndex.from_arrays([owners[places], when[places]]).has_duplicates
    ):
        raise InputError(
            "A date is on several rows. Say which series each is of, in a `ticker` column."
        )
    day = None if when is None else as_days(when[places])

    keys = _keys(owners[places], day, options)
    if clock:
        keys["t"] = clock(frame.index[places], day)
    own = {
        v: numbers(frame[v.name])[places]
        for v in formula.variables
        if v.name in frame and not v.ticker
    }
    same_day, as_known = dict(own), dict(own)
    if derived:
        prices = Prices(frame.assign(date=when, ticker=np.array(names)[owners]))
        for columns, values in zip(
            (same_day, as_known),
            _features(prices, ticker or "", formula, derived, options),
            strict=True,
        ):
            columns |= dict(zip(derived, values.T, strict=True))
    terms = read_plain(as_known, keys, [(term.node, 0) for term in formula.terms])
    return Evaluated(
        terms, read_plain(same_day, keys, extras), day, frame.index[places], ticker or None, places
    )


def _keys(owners: Ints, day: Ints | None, options: Options) -> dict[str, np.ndarray]:
    """Several tickers are pooled, and no lag reaches from one into another."""
    first, last = as_days(options.fit_range)
    days = np.full(len(owners), first) if day is None else day
    early = pd.Series(days < first).groupby(owners)
    keys = {
        "series": owners,
        "position": np.arange(len(owners)),
        "in_range": (days >= first) & (days <= last),
    }
    keys["t"] = (early.cumcount() - early.transform("sum")).to_numpy(float)
    return keys if day is None else keys | {"date": (day * 86_400).astype("datetime64[s]")}


def _features(
    prices: Prices, ticker: str, formula: Formula, variables: list[Variable], options: Options
) -> tuple[Floats, Floats]:
    """The variables on a ticker's rows: for the target, and for the terms."""
    replace(
        formula, terms=tuple(Term(v.name, v) for v in variables), target=Term("1", Number(1))
    ).require_variables(FEATURES)
    design = Design()
    names = [
        [design.value(v, as_known=known) for v in variables]
        for known in (False, formula.predictive)
    ]
    with prices.database(formula, options.benchmark) as con:
        rows = design.read(con, [ticker])
    return rows.matrix(names[0]), rows.matrix(names[1])
