"""The bands of an ARIMA model of a quantity other than the return."""

from typing import TYPE_CHECKING

import numpy as np

from lagbook.models import error_bands
from lagbook.models.arima_order import Order
from lagbook.models.base import Floats, Ints

if TYPE_CHECKING:
    from lagbook.kernels.arima import Windows

MOST_RESIDUALS = 2_000_000
"""So many are held at a time."""


def bands_of(
    order: Order, windows: "Windows", chosen: Ints, angles: Floats, horizons: Ints
) -> Floats:
    """(chosen, horizons, 4) from the residuals at the optimiser's `angles`."""
    count = len(windows.ends)
    apart = windows._replace(tickers=np.arange(count), detailed=np.ones(count, np.bool_))
    bands = np.empty((len(chosen), len(horizons), 4))
    at_once = max(MOST_RESIDUALS // int(windows.sizes.max(initial=1)), 1)
    for first in range(0, len(chosen), at_once):
        part = slice(first, first + at_once)
        _, details = order.fit(apart, chosen[part], angles[part, None], tolerance=np.inf)
        echo = _echo(order, details.estimate, int(horizons[-1]))
        counts = windows.sizes[chosen[part]] - order.rows_lost
        bands[part] = error_bands.of_errors(details.residuals, counts, horizons, echo)
    return bands


def _echo(order: Order, estimate: Floats, steps: int) -> Floats:
    arma = estimate[:, estimate.shape[1] - sum(order.factors) :]
    ar, ma, seasonal_ar, seasonal_ma = np.split(arma, np.cumsum(order.factors)[:-1], axis=1)
    echo = error_bands.one_error(len(estimate), steps)
    for weights, spacing in ((ma, 1), (seasonal_ma, order.s)):
        echo = error_bands.through(echo, weights, spacing, feedback=False)
    whole = np.ones((len(estimate), 1))
    differences = [(whole, 1)] * order.d + [(whole, order.s)] * order.D
    for weights, spacing in ((ar, 1), (seasonal_ar, order.s), *differences):
        echo = error_bands.through(echo, weights, spacing, feedback=True)
    return echo
