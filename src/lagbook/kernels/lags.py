"""Loops over a series and its lags: an autoregression's future, its stability, and Ljung–Box."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def continue_series(values: Floats, newest: Ints, beta: Floats, ahead: Floats) -> None:
    """Fill `ahead` (fits, steps) with each autoregression's forecasts.

    `values` run from the newest to the oldest, and each fit sets out from its place in `newest`.
    `beta` (fits, 1 + p) holds the intercept and the slopes.
    """
    p = beta.shape[1] - 1
    for fit in range(len(newest)):
        known, own = values[newest[fit] :], ahead[fit]
        for step in range(len(own)):
            value, slopes = beta[fit, 0], beta[fit, 1 + step :]
            for lag in range(min(step, p)):
                value += beta[fit, 1 + lag] * own[step - 1 - lag]
            for lag in range(len(slopes)):
                value += slopes[lag] * known[lag]
            own[step] = value


@kernel
def find_explosive(beta: Floats, growth: float, found: NDArray[np.bool_]) -> None:
    """Mark the autoregressions under which an error grows by more than this factor a day.

    Levinson's recursion, run backwards, gives each partial autocorrelation in turn.
    """
    p = beta.shape[1] - 1
    shrink, slopes, fewer = np.empty(p), np.empty(p), np.empty(p)
    for lag in range(p):
        shrink[lag] = growth ** -(lag + 1.0)
    for fit in range(len(beta)):
        size = 0.0
        for lag in range(p):
            slopes[lag] = beta[fit, 1 + lag] * shrink[lag]
            size += abs(slopes[lag])
        last = p - 1
        while size > 1 and abs(slopes[last]) < 1:  # sizes that sum to 1 or less are stable
            partial, mirrored, size = slopes[last], slopes[:last][::-1], 0.0
            scale = 1 / (1 - partial * partial)
            for lag in range(last):
                fewer[lag] = (slopes[lag] + partial * mirrored[lag]) * scale
                size += abs(fewer[lag])
            slopes, fewer, last = fewer, slopes, last - 1
        found[fit] = size > 1


@kernel
def ljung_box(residuals: Floats, counts: Ints, lags: int, statistics: Floats) -> None:
    """The statistic of each row's first `counts` residuals, or NaN if they are too few."""
    centred = np.empty(residuals.shape[1])
    for row in range(len(counts)):
        n, own = min(counts[row], len(centred)), residuals[row]
        summed = squares = weighted = 0.0
        for t in range(n):
            summed += own[t]
        mean = summed / n
        for t in range(n):
            centred[t] = own[t] - mean
            squares += centred[t] * centred[t]
        for lag in range(1, lags + 1):
            later, product = centred[lag:n], 0.0
            for t in range(len(later)):
                product += later[t] * centred[t]
            weighted += product * product / (n - lag)
        statistics[row] = weighted * n * (n + 2) / (squares * squares) if n > lags else np.nan
