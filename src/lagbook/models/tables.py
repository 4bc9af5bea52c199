"""Fits as long tables, with the statistics that every model shares."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from lagbook.models.base import MIN_ROWS, Fits, Floats, Ints, Model, Origins, Panel, Status

Table = dict[str, NDArray[Any]]

LJUNG_BOX_LAGS = 10
_OUTCOMES = {
    Status.OK: ("ok", None),
    Status.TOO_SHORT: (
        "skipped",
        f"too few complete rows: a fit needs {MIN_ROWS}, and more if it has many terms",
    ),
    Status.CONSTANT: ("skipped", "the series is constant"),
    Status.NO_CONVERGENCE: ("failed", "the likelihood has no finite maximum"),
    Status.NO_FORECAST: ("failed", "the forecast is not a positive, finite price"),
}


@dataclass(frozen=True)
class Tables:
    """Each table's `row` is the origin's row in the panel."""

    fits: Table
    coefficients: Table
    forecasts: Table


def run_model(
    model: Model, panel: Panel, origins: Origins, horizons: Ints, first_row: int = 0
) -> Tables:
    """Fit and forecast. The night, the backtest and the Python calls all come through here.

    The tables count rows from `first_row`, which is where the panel begins in a larger one.
    """
    with np.errstate(all="ignore"):
        fits = model.fit(panel, origins, horizons)
    made = np.isfinite(fits.forecast) & (fits.status == Status.OK)[:, None]
    if model.forecasts:
        fits.status[(fits.status == Status.OK) & ~made.any(axis=1)] = Status.NO_FORECAST
    origin, horizon = np.nonzero(made)
    forecasts: Table = {
        "row": origins.rows[origin],
        "horizon": horizons[horizon],
        "ret": fits.forecast[made],
    }

    rows, status = origins.rows[origins.detailed], fits.status[origins.detailed]
    words = np.array([_OUTCOMES[code] for code in Status], dtype=object)[status]
    for short in np.flatnonzero(status == Status.TOO_SHORT):
        words[short, 1] = _absent_column(model, panel, rows[short]) or words[short, 1]
    ok = status == Status.OK
    intercept = model.regression is None or model.regression.intercept
    table: Table = {"row": rows, "status": words[:, 0], "reason": words[:, 1], "n": fits.n}
    table |= {name: np.where(ok, x, np.nan) for name, x in statistics(fits, intercept).items()}
    table["note"] = np.array(fits.note or [None] * len(rows), dtype=object)

    slot, term = np.nonzero(fits.used & ok[:, None])
    coefficients: Table = {"row": rows[slot], "position": term}
    coefficients["term"] = np.array(fits.terms, dtype=object)[term]
    coefficients |= {name: x[slot, term] for name, x in inference(fits).items()}
    for made_table in (table, coefficients, forecasts):
        made_table["row"] = made_table["row"] + first_row
    return Tables(table, coefficients, forecasts)


def stacked(parts: list[Tables]) -> Tables:
    def stack(tables: list[Table]) -> Table:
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
    rss = np.einsum("ij,ij->i", fits.residuals, fits.residuals)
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
    centred = residuals - (residuals.sum(axis=1) / n)[:, None]
    centred[np.arange(residuals.shape[1]) >= n[:, None]] = 0.0
    statistic = np.zeros(len(n))
    for lag in range(1, LJUNG_BOX_LAGS + 1):
        statistic += np.vecdot(centred[:, lag:], centred[:, :-lag]) ** 2 / (n - lag)
    statistic *= n * (n + 2) / np.vecdot(centred, centred) ** 2
    return np.where(n > LJUNG_BOX_LAGS, special.chdtrc(LJUNG_BOX_LAGS, statistic), np.nan)


def inference(fits: Fits) -> Table:
    """The coefficient table's columns, each (detailed, terms)."""
    freedom = (fits.n - fits.parameters if fits.loglik is None else np.full(len(fits.n), np.inf))[
        :, None
    ]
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
