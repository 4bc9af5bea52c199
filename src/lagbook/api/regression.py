"""`regress`: a formula fitted now, to a frame or to stored prices, for one ticker or several."""

from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.evaluation import Evaluated, FrameRows, StoredRows, own_ticker
from lagbook.api.regression_results import RegressionResult, ResultsByTicker
from lagbook.api.row_remarks import checked_variables, leave_out_held, remarks_on
from lagbook.errors import InputError
from lagbook.formula import Formula, Variable
from lagbook.formula.nodes import Node, Number, calls
from lagbook.models.base import Bools
from lagbook.models.regress.analysis import analyse
from lagbook.models.regress.options import Options
from lagbook.models.regress.sample import Sample
from lagbook.sources.calendars import as_days
from lagbook.store.reading import reader
from lagbook.store.workspace import Workspace
from lagbook.validation import validated


def regress(formula: str, data: pd.DataFrame, **options: Any) -> RegressionResult | ResultsByTicker:
    """Fit a formula to a frame, whose columns are the variables.

    Options: `errors` (classical, hc3, hac, cluster), `method` (ols, ridge, lasso), `penalty` (one
    or a list), `solver` (direct, gradient), `subsets`, `kind` (ar, arima, drift) with `order`, and
    for dated rows `start`, `end`, `test_start` and `test_end`. With several tickers: `ticker` (one
    or a list), `every_ticker` and `benchmark`.
    """
    if not isinstance(formula, str):
        raise InputError('The formula comes first, as text: regress("y ~ x", frame).')
    chosen = validated(Options, options)
    return _results(FrameRows(data, _completed(formula, chosen), chosen))


def regress_stored(
    formula: str, workspace: Workspace, **options: Any
) -> RegressionResult | ResultsByTicker:
    chosen = validated(Options, options)
    with reader(workspace) as con:
        return _results(StoredRows(con, _completed(formula, chosen), chosen))


def _completed(formula: str, options: Options) -> str:
    """A model of one series needs only that series."""
    return f"{formula} ~ 1" if options.kind and "~" not in formula else formula


def _results(source: FrameRows | StoredRows) -> RegressionResult | ResultsByTicker:
    """Among several tickers, one that cannot be fitted costs only its own result."""
    asked = source.options.ticker
    if not source.options.every_ticker and not isinstance(asked, tuple):
        return _result(source, asked)
    tickers = [own_ticker(source.formula, name, source.tickers) for name in asked or source.tickers]
    if not any(tickers):
        raise InputError("There is no ticker to fit. A frame names them in a `ticker` column.")
    results, reasons = {}, {}
    for ticker in dict.fromkeys(tickers):
        try:
            results[ticker] = _result(source, ticker)
        except InputError as error:
            reasons[ticker] = error
    if not results:
        raise reasons[tickers[0]]
    skipped = {ticker: str(error).splitlines()[0] for ticker, error in reasons.items()}
    return ResultsByTicker(results, skipped)


def _result(source: FrameRows | StoredRows, ticker: str | None) -> RegressionResult:
    formula = source.formula
    scaled = [call for term in formula.terms for call in calls(term.node, "minmax")]
    checked = checked_variables(formula)
    price = _price(formula, source.options)
    extras = [formula.target.node, price, *checked, *(call.arguments[0] for call in scaled)]
    rows = source.evaluate(ticker, extras)
    leave_out_held(formula, rows, source.findings)

    occurs = [
        not t.dummy or (x == 1).any() for t, x in zip(formula.terms, rows.terms.T, strict=True)
    ]
    formula, options = formula.without_absent_levels(occurs), source.options
    sample = Sample(
        y=rows.extras[formula.target.node],
        x=rows.terms[:, np.array(occurs, bool)],
        price=rows.extras[price] if formula.forecasts else None,
        in_fit=_within(rows, *options.fit_range),
        in_test=_within(rows, options.test_start, options.test_end) if options.test_start else None,
        offsets=rows.offsets,
        day=rows.day,
        period=rows.period,
    )
    remarks = remarks_on(formula, sample, rows, source.findings)
    about = {
        "ticker": rows.ticker,
        "left_out": remarks.left_out,
        "left_out_because": remarks.left_out_because,
        "data_warning": remarks.warning,
    }
    try:
        analysis = analyse(formula, sample, options, about)
    except InputError as error:  # too few rows, say, which the checks may explain
        message, *place = str(error).split("\n")
        raise InputError("\n".join([" ".join([message, *remarks.by_checks]), *place])) from None
    unscaled = {call: rows.extras[call.arguments[0]][sample.in_fit] for call in scaled}
    bounds = {call: (np.nanmin(values), np.nanmax(values)) for call, values in unscaled.items()}
    return RegressionResult(analysis, rows, bounds)


def _price(formula: Formula, options: Options) -> Node:
    """The return that a target implies needs the price, unless the target is that return."""
    wanted = formula.forecasts not in (None, "return") or (formula.forecasts and options.kind)
    return Variable("adj_close") if wanted and "adj_close" in formula.catalogue else Number(1)


def _within(rows: Evaluated, first: Any, last: Any) -> Bools:
    if rows.day is None:
        return np.ones(len(rows.index), bool)
    return (rows.day >= as_days(first)) & (rows.day <= as_days(last or "9999-12-31"))
