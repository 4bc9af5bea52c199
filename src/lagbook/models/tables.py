"""Fits as long tables, with the statistics that every model shares."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from lagbook.models.absurd import refuse_absurd
from lagbook.models.base import MIN_ROWS, Fits, Floats, Ints, Model, Origins, Panel, Status

Table = dict[str, NDArray[Any]]

LJUNG_BOX_LAGS = 10
BAND_COLUMNS = ("to_lo80", "to_hi80", "to_lo95", "to_hi95")
_OUTCOMES = {
    Status.OK: ("ok", None),
    Status.TOO_SHORT: (
        "skipped",
        f"too few complete rows: a fit needs {MIN_ROWS}, and more if it has many terms",
    ),
    Status.CONSTANT: ("skipped", "the series is constant"),
    Status.NO_CONVERGENCE: ("failed", "the likelihood has no finite maximum"),
    Status.NO_FORECAST: ("failed", "the forecast is not a finite number, or not a positive price"),
    Status.NO_DATA: ("skipped", "a variable has no data"),
    Status.EXPLOSIVE: ("failed", "the fit is explosive"),
    Status.RAISED: ("failed", "the model raised an exception"),
    Status.TIMED_OUT: ("failed", "the model ran out of time"),
    Status.WRONG_SHAPE: ("failed", "the model's answer has the wrong shape"),
    Status.CRASHED: ("failed", "the model's process ended"),
    Status.NOT_LOADED: ("failed", "the model's class could not be loaded"),
}
_WORDS = np.array(
    [(*_OUTCOMES[code], code.name.lower() if code else None) for code in Status], dtype=object
)
"""For each Status: the status, the reason and the code."""


@dataclass(frozen=True)
class Tables:
    """Each table's `row` is the origin's row in the panel."""

    fits: Table
    """A row for each detailed origin, and for any other where the fit failed."""
    coefficients: Table
    forecasts: Table
    """`row`, `horizon` and `value`; and BAND_COLUMNS, unless the quantity is the return."""


def run_model(
    model: Model, panel: Panel, origins: Origins, horizons: Ints, first_row: int = 0
) -> Tables:
    """Fit and forecast. The night, the backtest and the Python calls all come through here.

    The tables count rows from `first_row`, which is where the panel begins in a larger one.
    """
    with np.errstate(all="ignore"):
        fits = model.fit(panel, origins, horizons)
    if model.forecasts:
        refuse_absurd(fits, model, panel, origins, horizons)
        lacking = ~np.isfinite(fits.forecast).any(axis=1)
        fits.status[(fits.status == Status.OK) & lacking] = Status.NO_FORECAST
    for short in np.flatnonzero((fits.status == Status.TOO_SHORT) & origins.detailed).tolist():
        if reason := _absent_column(model, panel, origins.rows[short]):
            fits.status[short], fits.reasons[short] = Status.NO_DATA, reason
    _leave_out_empty_dummies(fits, model, panel, origins)
    intercept = model.regression is None or model.regression.intercept
    return _tables(fits, Origins(origins.rows + first_row, origins.detailed), horizons, intercept)


def not_made(rows: Ints, status: str, code: str, reason: str) -> Tables:
    """The tables of fits that were not made at these rows. `status` is skipped or failed."""
    origins = Origins(np.asarray(rows, np.int64), np.ones(len(rows), np.bool_))
    fits = Fits.blank([], origins, 0, 0)
    fits.status[:] = Status.TOO_SHORT
    tables = _tables(fits, origins, np.zeros(0, np.int64), intercept=True)
    for name, word in {"status": status, "code": code, "reason": reason}.items():
        tables.fits[name][:] = word
    return tables


def _tables(fits: Fits, origins: Origins, horizons: Ints, intercept: bool) -> Tables:
    made = np.isfinite(fits.forecast) & (fits.status == Status.OK)[:, None]
    origin, horizon = np.nonzero(made)
    forecasts: Table = {
        "row": origins.rows[origin],
        "horizon": horizons[horizon],
        "value": fits.forecast[made],
    }
    if fits.bands is not None:
        forecasts |= dict(zip(BAND_COLUMNS, fits.bands[made].T.copy(), strict=True))

    ok, slots = fits.status[origins.detailed] == Status.OK, _slots(fits)
    origin, term = np.nonzero(fits.used[slots] & ok[:, None])
    slot = slots[origin]
    coefficients: Table = {"row": origins.rows[origins.detailed][origin], "position": term}
    coefficients["term"] = np.array(fits.terms, dtype=object)[term]
    coefficients |= {name: x[slot, term] for name, x in inference(fits).items()}
    return Tables(_fit_table(fits, origins, intercept), coefficients, forecasts)


def _slots(fits: Fits) -> Ints:
    """Where in the arrays of detail each detailed origin's fit is."""
    return np.arange(len(fits.n)) if fits.shared is None else fits.shared


def _fit_table(fits: Fits, origins: Origins, intercept: bool) -> Table:
    listed = np.flatnonzero(origins.detailed | (_WORDS[:, 0] == "failed")[fits.status])
    status, reason, code = _WORDS[fits.status[listed]].T.copy()
    for place in np.flatnonzero(fits.status[listed] != Status.OK):
        reason[place] = fits.reasons.get(listed[place], reason[place])

    def among_listed(details: NDArray[Any], otherwise: Any) -> NDArray[Any]:
        column = np.full(len(listed), otherwise)
        column[origins.detailed[listed]] = details[_slots(fits)]
        return column

    ok = fits.status[listed] == Status.OK
    table: Table = {"row": origins.rows[listed], "status": status, "code": code, "reason": reason}
    table["n"] = among_listed(fits.n, 0)
    for name, values in statistics(fits, intercept).items():
        table[name] = np.where(ok, among_listed(values, np.nan), np.nan)
    notes = np.array(fits.note or [None] * len(fits.n), dtype=object)
    return table | {"note": among_listed(notes, None)}


def stacked(parts: list[Tables]) -> Tables:
    def stack(tables: list[Table]) -> Table:
        tables = [table for table in tables if len(table["row"])] or [max(tables, key=len)]
        if len(tables) == 1:
            return dict(tables[0])
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

    return Tables(*(stack([getattr(part, f.name) for part in parts]) for f in fields(Tables)))


def _absent_column(model: Model, panel: Panel, row: int) -> str | None:
    if model.regression is None or panel.design is None or panel.target is None:
        return None
    seen = slice(panel.offsets[panel.owners(np.array(row))], row + 1)
    if seen.stop - seen.start < MIN_ROWS:
        return None
    columns = [panel.target[seen], *panel.design[seen, 0].T]
    terms = (model.regression.target, *model.regression.terms)
    absent = [term.name for term, x in zip(terms, columns, strict=True) if np.isnan(x).all()]
    return f"no data for {', '.join(absent[:4])}" if absent else None


def _leave_out_empty_dummies(fits: Fits, model: Model, panel: Panel, origins: Origins) -> None:
    """A dummy for what has never happened, such as a Saturday's bar, has no coefficient."""
    terms = model.regression.terms if model.regression else ()
    rows = origins.rows[origins.detailed]
    for number, term in enumerate(terms):
        if term.dummy and term.name in fits.terms and panel.design is not None:
            ones = np.flatnonzero(panel.design[:, 0, number] > 0)
            starts = panel.offsets[panel.owners(rows)]
            seen = np.searchsorted(ones, rows, side="right") > np.searchsorted(ones, starts)
            happened = np.bincount(_slots(fits), seen, len(fits.n)) > 0
            fits.used[:, fits.terms.index(term.name)] &= happened


def finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def gaussian_loglik(rss: Floats, n: Ints | int) -> Floats:
    return -n / 2 * (np.log(2 * np.pi * rss / n) + 1)


def explained(
    rss: Floats, tss: Floats, n: Ints | int, parameters: Floats, intercept: bool
) -> Table:
    """R², plain and adjusted."""
    unexplained = rss / tss
    return {"r2": 1 - unexplained, "adj_r2": 1 - unexplained * (n - intercept) / (n - parameters)}


def statistics(fits: Fits, intercept: bool) -> Table:
    """Goodness of fit at the detailed origins, by statsmodels' conventions."""
    n, k = fits.n, fits.parameters
    rss = np.vecdot(fits.residuals, fits.residuals) if fits.rss is None else fits.rss
    by_likelihood = fits.loglik is not None
    with np.errstate(all="ignore"):
        loglik = gaussian_loglik(rss, n) if fits.loglik is None else fits.loglik
        table = explained(rss, fits.tss, n, k, intercept) | {
            "rss": rss,
            "rmse": np.sqrt(rss / n),
            "sigma": np.sqrt(rss / (n if by_likelihood else n - k)),
            "loglik": loglik,
            "aic": -2 * loglik + 2 * (k + by_likelihood),
            "bic": -2 * loglik + np.log(n) * (k + by_likelihood),
            "ljung_box_p": _ljung_box_p(fits.residuals, n),
            "penalty": fits.penalty,
        }
    return {name: finite(values) for name, values in table.items()}


def _ljung_box_p(residuals: Floats, n: Ints) -> Floats:
    from lagbook.kernels.lags import ljung_box

    statistic = np.empty(len(n))
    ljung_box(residuals, n, LJUNG_BOX_LAGS, statistic)
    return special.chdtrc(LJUNG_BOX_LAGS, statistic)


def inference(fits: Fits) -> Table:
    """The coefficient table's columns, each (detailed, terms)."""
    by_likelihood = fits.loglik is not None
    freedom = np.inf if by_likelihood else (fits.n - fits.parameters)[:, None]
    with np.errstate(all="ignore"):
        t = finite(fits.estimate / fits.std_error)
        margin = special.stdtrit(freedom, 0.975) * fits.std_error
    return {
        "estimate": finite(fits.estimate),
        "std_error": finite(fits.std_error),
        "t": t,
        "p": 2 * special.stdtr(freedom, -np.abs(t)),
        "ci_low": finite(fits.estimate - margin),
        "ci_high": finite(fits.estimate + margin),
        "identified": fits.identified,
    }
