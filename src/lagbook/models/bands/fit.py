"""The pooled scale model: what it is trained on, how it is fitted, and its prior.

Sums over rows use `einsum`, not BLAS, whose rounding depends on the number of threads.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lagbook.models.bands.features import NAMES, WEEKENDS, Market
from lagbook.models.base import Bools, Floats, Ints

PRIOR = Path(__file__).with_name("prior.json")
TAILS = np.array([0.1, 0.9, 0.025, 0.975])
DAY = 86_400
ROWS = 80_000
"""A fit is thinned to about this many rows."""
RIDGE = 30.0
"""The penalty on leaving the prior, per day of horizon. It settles what the data cannot."""
PRIOR_ROWS, PRIOR_WIDTH, PAST_WIDTH = 2000, 500, 100
"""What the prior, its widths, and the widths of the whole past weigh, in independent rows."""
ROWS_PER_DAY = 10
"""Tickers move together, so a day counts as no more independent rows than this."""
PRIOR_DEVIATION = 1.4
"""The standard deviation of a stock's return over its expected size. A normal's is 1.25."""


@dataclass(frozen=True)
class MonthlyFit:
    """The model for one kind of bar and one horizon."""

    coefficients: Floats
    """(features,) of ln(expected |return| / (typical move × √horizon))."""
    ends: Floats
    """(4,) the TAILS quantiles of a return over its expected size."""
    deviation: float
    """The root mean square of a return over its expected size."""


@dataclass(frozen=True)
class Examples:
    """Past origins and what followed them, for one horizon."""

    x: Floats
    """(features, origins)"""
    y: Floats
    """(origins,) the return over typical move × √horizon, or NaN."""
    known_at: Ints
    """(origins,) epoch seconds."""

    def where(self, keep: Bools, before: int) -> tuple[Floats, Floats, Ints]:
        """x, y and known_at of the examples kept that were complete before a time."""
        at = np.flatnonzero(keep & (self.known_at < before) & ~np.isnan(self.y))
        return self.x.take(at, axis=1), self.y[at], self.known_at[at]


def examples(market: Market, rows: Ints, horizons: Ints) -> list[Examples]:
    """The examples at the ascending rows, for each horizon."""
    shape = (len(NAMES), len(rows))
    tables = [
        Examples(np.empty(shape, np.float32), np.empty(len(rows)), np.empty(len(rows), np.int64))
        for _ in horizons
    ]
    history = market.history
    known_returns = np.split(np.nan_to_num(history.ret), history.offsets[1:-1])
    level = np.concatenate([part.cumsum() for part in known_returns])
    last = history.offsets[np.searchsorted(history.offsets, rows, side="right")] - 1
    for features, held in market.features(rows):
        origin = rows[held]
        for table, horizon in zip(tables, horizons, strict=True):
            end = np.minimum(origin + horizon, last[held])
            complete = (end == origin + horizon) & ~np.isnan(history.ret[end])
            ret = np.where(complete, level[end] - level[origin], np.nan)
            table.x[:, held] = features.at(horizon)
            table.y[held] = ret / (features.typical * np.sqrt(horizon))
            table.known_at[held] = history.closed_at[end]
    return tables


def thinning_draw(day: Ints, ret: Floats) -> Floats:
    """A draw from [0, 1) for each bar, made from the bar alone and not from its position."""
    ticket = day * 0.6180339887498949 + ret * 1e4
    return ticket - np.floor(ticket)


def expected(index: Floats) -> Floats:
    """The scale for a linear index, which far from the data is not to be trusted."""
    return np.exp(np.clip(index, -3, 3))


def regress(x: Floats, y: Floats, start: Floats, ridge: float, steps: int) -> Floats:
    """Fit E|y| = exp(b′x) by gamma quasi-likelihood, with a ridge penalty on b − start.

    Under the log link the information matrix is xx′ whatever b is, so it is built once. The
    steps of Fisher scoring are shortened to change ln(scale) by at most 0.5, root mean square.
    """
    information = np.empty((len(x), len(x)))
    for j in range(len(x)):
        information[j, j:] = information[j:, j] = np.einsum("n,kn->k", x[j], x[j:])
    information += ridge * np.eye(len(x))
    b = start.copy()
    for _ in range(steps):
        surprise = np.minimum(np.abs(y) / expected(np.einsum("k,kn->n", b, x)), 20) - 1
        step = np.linalg.solve(information, np.einsum("kn,n->k", x, surprise) - ridge * (b - start))
        b += step / max(1, 2 * np.sqrt(np.einsum("j,jk,k", step, information, step) / len(y)))
    return b


def evidence(known_at: Ints, horizon: int) -> float:
    """How many independent rows these are worth, as they share days and overlap."""
    days = len(np.unique(known_at // DAY))
    return 1 / (1 / len(known_at) + 1 / (ROWS_PER_DAY * days)) / horizon


def blend(old: Floats, new: Floats, rows: float | Ints, old_rows: float) -> Floats:
    return old + rows / (rows + old_rows) * (new - old)


def refit(x: Floats, y: Floats, known_at: Ints, horizon: int, start: MonthlyFit) -> MonthlyFit:
    """Move from the prior towards the examples, as far as their number warrants."""
    if not len(y):
        return start
    x = x.astype(np.float64)
    fitted = regress(x, y, start.coefficients, RIDGE * horizon, steps=4)
    n = evidence(known_at, horizon)
    coefficients = blend(start.coefficients, fitted, n, PRIOR_ROWS)

    # The width follows the last year. Drift and skew are harder to see, and take the whole past.
    scaled = y / expected(np.einsum("k,kn->n", coefficients, x))
    recent = known_at > known_at.max() - 365 * DAY
    side, cover = np.sign(start.ends), np.abs(2 * TAILS - 1)
    width = np.quantile(np.abs(scaled), cover)
    lean = blend(np.zeros(4), side * np.quantile(scaled, TAILS) - width, n, PRIOR_ROWS)
    width = blend(np.abs(start.ends), width, n, PRIOR_WIDTH)
    lately = np.quantile(np.abs(scaled[recent]), cover)
    width = blend(width, lately, evidence(known_at[recent], horizon), PAST_WIDTH)
    # Whatever the drift has been, each band holds the forecast, and the wider holds the narrower.
    reach = np.maximum(width + lean, 0.25 * np.abs(start.ends))
    reach[2:] = np.maximum(reach[2:], 1.1 * reach[:2])
    squared = np.minimum(np.square(scaled), 20**2).mean()
    variance = blend(np.square(start.deviation), squared, n, PRIOR_WIDTH)
    return MonthlyFit(coefficients, side * reach, float(np.sqrt(variance)))


@cache
def prior(kind: int, horizon: int) -> MonthlyFit:
    """The shipped model, interpolated in log horizon. `benchmarks.bands_prior` writes it."""
    shipped = json.loads(PRIOR.read_text())
    at, table = np.log(shipped["horizons"]), shipped[str(kind % WEEKENDS)]
    *coefficients, inner, outer = (
        np.interp(np.log(horizon), at, table[name]) for name in (*NAMES, "end80", "end95")
    )
    ends = np.array([-inner, inner, -outer, outer])
    return MonthlyFit(np.array(coefficients), ends, PRIOR_DEVIATION)
