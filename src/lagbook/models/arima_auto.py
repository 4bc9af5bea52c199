"""The automatic ARIMA order: d by KPSS and Dickey–Fuller tests, then a stepwise search on AICc."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from lagbook.models.arima_order import Order
from lagbook.models.base import Floats, Ints

if TYPE_CHECKING:
    from lagbook.kernels.arima import Windows

KPSS_5_PERCENT = 0.463
NEAREST_ROOT = 1.01
"""A fit with a root of smaller modulus than this is refused."""
TOLERANCE = 1e-3


def choose_orders(widest: Order, windows: "Windows") -> Iterator[tuple[Order, Ints, Floats]]:
    """Each order that wins somewhere, the origins where it does, and its angles there."""
    windows = windows._replace(detailed=np.zeros_like(windows.detailed))
    simplest = replace(widest, p=0, d=2, q=0)
    usable = np.flatnonzero(simplest.suits(windows))
    d = np.array([_differences(widest, windows, origin) for origin in usable.tolist()], np.int64)
    for value in np.unique(d).tolist():
        family = replace(widest, d=value, drift=widest.drift and value < 2)
        yield from _stepwise(family, windows, usable[d == value])


def _differences(order: Order, windows: "Windows", origin: int) -> int:
    """How often to difference a window's level, after any seasonal difference."""
    end = windows.ends[origin]
    series = windows.ret[end - windows.sizes[origin] : end].cumsum()
    if order.D:
        series = series[order.s :] - series[: -order.s]
    if _stationary(series):
        return 0
    return 2 if _integrated(np.diff(series)) else 1


def _integrated(moves: Floats) -> bool:
    """Whether daily moves wander like a random walk themselves.

    KPSS alone says so of one stock in ten. So differencing must also lessen their variance, and the
    augmented Dickey–Fuller test must fail to reject a unit root at 5%.
    """
    if np.diff(moves).var() >= moves.var() or _stationary(moves):
        return False
    from statsmodels.tsa.stattools import adfuller

    lags = int(4 * (len(moves) / 100) ** 0.25)
    return bool(adfuller(moves, maxlag=lags, autolag="BIC", result_object=True).pvalue > 0.05)


def _stationary(series: Floats) -> bool:
    """Whether the KPSS test accepts a constant level, with ⌊3√n / 13⌋ lags in the variance."""
    n, centred = len(series), series - series.mean()
    if centred.std() < 1e-12:
        return True
    width = int(3 * np.sqrt(n) / 13) + 1
    # Squared moving sums weight the autocovariances as Bartlett's kernel does.
    long_run = np.square(np.convolve(centred, np.ones(width))).sum() / (n * width)
    return bool(np.square(centred.cumsum()).sum() <= KPSS_5_PERCENT * n**2 * long_run)


def _stepwise(
    widest: Order, windows: "Windows", origins: Ints
) -> Iterator[tuple[Order, Ints, Floats]]:
    """At each origin, try the neighbours of the best order so far until none is left to try."""
    drifts = sorted({widest.drift, widest.drift and widest.d == 0})
    grid = np.array(list(product(range(widest.p + 1), range(widest.q + 1), drifts)))
    orders = [replace(widest, p=p, q=q, drift=bool(drift)) for p, q, drift in grid.tolist()]
    places = [np.flatnonzero(np.isin(widest.arma_terms, order.arma_terms)) for order in orders]
    apart = np.abs(grid[:, None] - grid)
    neighbours = apart[..., :2].max(axis=2) + apart[..., 2] == 1

    aicc = np.full((len(orders), len(origins)), np.inf)
    angles = np.zeros((len(orders), len(origins), sum(widest.factors)))
    untried = np.array([order.suits(windows)[origins] for order in orders])
    # Pure AR and MA orders are cheap, and along p = q there are minima that steps do not reach.
    first = [(o.p * o.q == 0 or o.p == o.q < 5) and o.drift == widest.drift for o in orders]
    wanted = untried & np.array(first)[:, None]
    while wanted.any():
        for i in np.flatnonzero(wanted.any(axis=1)):
            order, at = orders[i], np.flatnonzero(wanted[i])
            nested = np.flatnonzero((grid[:, :2] <= grid[i, :2]).all(axis=1))
            inherited = angles[nested[aicc[np.ix_(nested, at)].argmin(axis=0)], at]
            # Higher orders inherit their good optima, and need few starts of their own.
            own = np.tile(order.starts()[: None if order.p == order.q <= 2 else 2], (len(at), 1, 1))
            starts = np.concatenate([inherited[:, None, places[i]], own], axis=1)
            found, _ = order.fit(windows, origins[at], starts, TOLERANCE, NEAREST_ROOT)
            n, k = windows.sizes[origins[at]] - order.rows_lost, order.parameters(windows) + 1
            aicc[i, at] = -2 * found.loglik + 2 * k * n / (n - k - 1)
            angles[i][np.ix_(at, places[i])] = found.angles
        untried &= ~wanted
        wanted = untried & (neighbours @ (aicc <= aicc.min(axis=0)))

    best = aicc.argmin(axis=0)
    for i in np.unique(best):
        yield orders[i], origins[best == i], angles[i, best == i][:, places[i]]
