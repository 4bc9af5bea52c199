"""Bands for a quantity other than the return, from a fit's own errors in its window.

An `echo` (origins, steps) says how much of one day's error is still there on each later day.
"""

import numpy as np

from lagbook.models.base import Floats, Ints
from lagbook.models.linear import RowWindows

ONE_DAY = np.ones(1, np.int64)


def of_linear_fits(
    windows: RowWindows, beta: Floats, horizons: Ints = ONE_DAY, echo: Floats | None = None
) -> Floats:
    """(origins, horizons, 4) from the residuals under each origin's row of `beta`."""
    from lagbook.kernels.errors import bands_of_linear_fits

    made = np.isfinite(beta[:, 0])
    echo = np.ones((len(made), horizons[-1])) if echo is None else echo
    lo, hi, beta = windows.lo[made], windows.hi[made], beta[made]
    found = np.empty((len(lo), len(horizons), 4))
    bands_of_linear_fits(windows.values, windows.starts, lo, hi, beta, echo[made], horizons, found)
    # Residuals are smaller than new errors, by what the estimates absorbed and what they add.
    n, k = hi - lo, np.minimum(np.count_nonzero(beta, axis=1), (hi - lo) / 2)
    bands = np.full((len(made), len(horizons), 4), np.nan)
    bands[made] = found * np.sqrt((n + k) / (n - k))[:, None, None]
    return bands


def of_errors(
    errors: Floats, counts: Ints, horizons: Ints = ONE_DAY, echo: Floats | None = None
) -> Floats:
    """(origins, horizons, 4) from errors (origins, width), of which the first `counts` are real."""
    from lagbook.kernels.errors import bands_of_errors

    echo = np.ones((len(counts), horizons[-1])) if echo is None else echo
    bands = np.empty((len(counts), len(horizons), 4))
    bands_of_errors(np.ascontiguousarray(errors), counts, echo, horizons, bands)
    return bands


def one_error(origins: int, steps: int) -> Floats:
    """The echo of an error that leaves no trace."""
    return np.tile(np.eye(1, steps), (origins, 1))


def through(echo: Floats, weights: Floats, spacing: int = 1, *, feedback: bool) -> Floats:
    """An echo after autoregressive terms (with feedback) or moving-average terms (without).

    weights (origins, lags) are those of the lags `spacing`, 2·`spacing` and so on.
    """
    after = echo.copy()
    for step in range(spacing, echo.shape[1]):
        earlier = (after if feedback else echo)[:, step - spacing :: -spacing]
        lags = min(earlier.shape[1], weights.shape[1])
        after[:, step] += np.vecdot(earlier[:, :lags], weights[:, :lags])
    return after
