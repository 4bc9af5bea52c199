"""`ar`, `arima` and `drift`, fitted once by the night's own models and then held fixed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lagbook.errors import InputError
from lagbook.formula import Formula
from lagbook.formula.tree import error_at
from lagbook.models.arima_order import Order
from lagbook.models.base import MIN_ROWS, Floats, Model, Origins, Panel
from lagbook.models.registry import build
from lagbook.models.regress.inference import residual_tests
from lagbook.models.regress.options import Options
from lagbook.models.regress.sample import Equation, Sample
from lagbook.models.tables import Table, run_model

Surprises = Callable[[Floats, Floats], Floats]
"""From the target and the terms on complete rows, each row's error one step ahead."""
_NOT_STATISTICS = ("row", "status", "code", "reason", "note", "n")


def fit_one_series(formula: Formula, sample: Sample, options: Options) -> Equation:
    _require_one_series(formula, sample, options)
    model, origin = _model(formula, sample, options), int(np.flatnonzero(sample.used)[-1])
    panel = _panel(sample)
    tables = run_model(model, panel, Origins(np.array([origin]), np.array([True])), np.array([1]))
    found = {name: values.tolist()[0] for name, values in tables.fits.items()}
    if found["status"] != "ok":
        raise InputError(f"{options.kind} has no fit on these rows: {found['reason']}.")
    table = {k: v for k, v in tables.coefficients.items() if k not in ("row", "position")}

    surprises: Surprises
    if options.kind == "arima":
        order = _order_fitted(table, found["note"])
        differences = order.d - formula.is_change
        # Undifferenced, a model of returns is one of the log price.
        start = (
            np.log(panel.price[origin])
            - sample.y[: origin + 1][sample.complete[: origin + 1]].sum()
        )
        surprises = partial(_arima_surprises, table, order, differences, start)
    else:
        differences = int(options.kind == "drift" and not formula.is_change)
        surprises = partial(_autoregression_surprises, table, differences)

    def predict(y: Floats, x: Floats) -> Floats:
        complete = np.isfinite(y) & np.isfinite(x).all(axis=1)
        values = np.full(len(y), np.nan)
        values[complete] = y[complete] - surprises(y[complete], x[complete])
        return values

    residuals = sample.y - predict(sample.y, sample.x)
    rows = sample.used & np.isfinite(residuals)
    rows[np.flatnonzero(rows)[: -found["n"]]] = False
    fit: dict[str, Any] = {"method": options.kind, "order": found["note"]}
    fit |= {"errors": options.errors or "classical", "n": found["n"]}
    fit |= {name: value for name, value in found.items() if name not in _NOT_STATISTICS}
    fit |= residual_tests(sample.y[rows], residuals[rows], sample.x[rows])
    fit |= {"f": np.nan, "f_p": np.nan} | dict.fromkeys(
        ("unit_root_p", "cointegration_p", "warning")
    )
    names = dict(zip(_stand_ins(formula), (term.name for term in formula.terms), strict=True))
    shown = table | {"term": np.array([names.get(term, term) for term in table["term"]], object)}
    shown["vif"] = np.full(len(table["term"]), np.nan)
    return Equation(fit, shown, rows, _differenced(formula.target.name, differences), predict)


def _require_one_series(formula: Formula, sample: Sample, options: Options) -> None:
    kind, target = options.kind, formula.target.name
    if sample.pools_tickers or sample.is_panel:
        raise InputError(f"{kind} fits one ticker at a time. Give ticker=, or every_ticker=True.")
    if options.errors == "cluster" or (kind == "arima" and options.errors == "hac"):
        raise InputError(f"{kind} has no {options.errors} errors. Use classical or hc3.")
    if not formula.intercept and kind != "arima":
        raise InputError(f"{kind} always has a constant. Leave out the - 1.")
    if formula.terms and kind != "arima":
        message = f"{kind} takes no terms. Write only the series, as in {target!r}."
        raise error_at(formula.text, formula.text.index("~"), message)
    if formula.terms and not formula.predictive:
        raise InputError("arima's terms must be known a trading day ahead. Lag them: lag(x).")
    sample.require_rows(formula, MIN_ROWS)


def _stand_ins(formula: Formula) -> list[str]:
    """The columns are already evaluated, so the model is given plain names for them."""
    return [f"lag(x{number})" for number in range(len(formula.terms))]


def _model(formula: Formula, sample: Sample, options: Options) -> Model:
    """A move is modelled as the night models the return, and anything else as a `target`."""
    settings: dict[str, Any] = {"kind": options.kind, "window": int(sample.used.sum())}
    settings |= {"errors": options.errors or "classical"}
    settings |= {} if formula.is_change else {"target": "y"}
    settings |= {} if options.order is None else {"order": options.order}
    if options.kind == "arima":
        settings |= {"exog": _stand_ins(formula), "drift": formula.intercept}
        settings |= {"errors": "robust" if options.errors == "hc3" else "classical"}
    return build(settings)


def _panel(sample: Sample) -> Panel:
    y = sample.y.copy()
    ahead = np.vstack([sample.x[1:], np.full((1, sample.x.shape[1]), np.nan)])
    price = np.ones(len(y)) if sample.price is None else sample.price
    return Panel(sample.offsets, ret=y, price=price, target=y, design=ahead[:, None])


def _estimates(table: Table, prefix: str) -> Floats:
    chosen = [term.startswith(prefix) for term in table["term"]]
    return np.nan_to_num(table["estimate"][np.array(chosen, bool)])


def _order_fitted(table: Table, name: str) -> Order:
    p, q, drift = (len(_estimates(table, prefix)) for prefix in ("ar", "ma", "drift"))
    return next(order for d in range(3) if str(order := Order(p, d, q, bool(drift))) == name)


def _differences(values: Floats, times: int) -> Floats:
    return np.diff(values, times, prepend=np.full(times, np.nan))


def _autoregression_surprises(table: Table, differences: int, y: Floats, _: Floats) -> Floats:
    """A drift is an autoregression without lags."""
    constant, *slopes = np.nan_to_num(table["estimate"])
    padded = np.concatenate([np.full(len(slopes), np.nan), _differences(y, differences)])
    return np.convolve(padded, [1, *np.negative(slopes)], "valid") - constant


def _arima_surprises(
    table: Table, order: Order, differences: int, start: float, y: Floats, x: Floats
) -> Floats:
    from statsmodels.tsa.innovations.api import arma_innovations

    moves = start + y.cumsum() if differences < 0 else _differences(y, differences)
    noise = moves - _estimates(table, "drift").sum() - x @ _estimates(table, "lag(")
    known = np.isfinite(noise)
    if order.p or order.q:
        ar, ma = _estimates(table, "ar"), _estimates(table, "ma")
        noise[known] = arma_innovations(noise[known], ar, ma)[0]
    return noise


def _differenced(name: str, times: int) -> str:
    return f"the running sum of {name}" if times < 0 else "diff(" * times + name + ")" * times
