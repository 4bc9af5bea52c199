"""Exponential smoothing, and the bands that a forecast gets from its errors in its own window.

Every window is worked through afresh, so its result does not depend on the other windows.
"""

from math import log, sqrt

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

WEIGHTS = np.concatenate([[0.0], np.geomspace(0.004, 0.1, 10)[:-1], np.linspace(0.1, 0.5, 9)])
WEIGHTS = np.concatenate([WEIGHTS, np.linspace(0.6, 1.0, 5)])
"""The newest value's weights that are tried: 0 gives the mean, and 1 the last value."""
NEWEST = 250
"""A band comes from this many of the window's errors, the newest."""
LONGER = 1000
"""Or this many, where a smoother is slower than its series, so that its errors run together."""
SETTLING = 5
"""A smoother's first errors are not counted, since it has seen next to nothing by then."""

_OPTIONS = {"nogil": True, "error_model": "numpy"}
kernel = njit(cache=True, **_OPTIONS)
part = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


@part
def _band(errors: Floats, count: int, tail: Floats, band: Floats) -> None:
    """The 10%, 90%, 2.5% and 97.5% quantiles of errors[:count], each at rank (count + 1)·p.

    Only the values beyond a threshold are sorted, which is a fraction of the work.
    """
    if count < 2:
        band[:] = np.nan
        return
    centre = spread = 0.0
    for i in range(uint64(count)):
        centre += errors[i]
    centre /= count
    for i in range(uint64(count)):
        spread += abs(errors[i] - centre)
    needed = min(int(0.1 * (count + 1)) + 1, count)
    for side in range(2):
        sign, size = 1.0 - 2 * side, 0
        for reach in (1.3, 0.9, 0.3, -np.inf):
            limit = sign * centre - reach * spread / count if reach > 0 else np.inf
            size = 0
            for i in range(uint64(count)):
                tail[uint64(size)] = sign * errors[i]
                size += sign * errors[i] <= limit
            if size >= needed:
                break
        for i in range(1, size):
            value, j = tail[i], i
            while j > 0 and tail[uint64(j - 1)] > value:
                tail[uint64(j)] = tail[uint64(j - 1)]
                j -= 1
            tail[j] = value
        for level in range(2):
            place = max((0.025 if level else 0.1) * (count + 1) - 1, 0.0)
            below = int(place)
            step = tail[min(below + 1, needed - 1)] - tail[below]
            band[2 * level + side] = sign * (tail[below] + (place - below) * step)


@part
def _bands_ahead(errors: Floats, count: int, echo: Floats, horizons: Ints, bands: Floats) -> None:
    """Bands from one-day errors, of which echo[j] is still in the error j days later."""
    total, tail = np.zeros(count), np.empty(count + 1)
    column = 0
    for step in range(horizons[-1]):
        for i in range(uint64(max(count - step, 0))):
            total[i + uint64(step)] += echo[step] * errors[i]
        if step + 1 == horizons[column]:
            first = max(step, count - NEWEST)
            _band(total[first:], count - first, tail, bands[column])
            column += 1


@kernel
def bands_of_errors(
    errors: Floats, counts: Ints, echo: Floats, horizons: Ints, bands: Floats
) -> None:
    """bands (windows, horizons, 4) from errors (windows, width), whose first `counts` are real."""
    for w in range(len(counts)):
        first = max(counts[w] - NEWEST - horizons[-1] + 1, 0)
        _bands_ahead(errors[w, first:], counts[w] - first, echo[w], horizons, bands[w])


@kernel
def bands_of_linear_fits(
    values: Floats, starts: Ints, lo: Ints, hi: Ints, beta: Floats,
    echo: Floats, horizons: Ints, bands: Floats,
) -> None:  # fmt: skip
    """The same from each window's residuals, for data laid out as in kernels/linear.py."""
    errors = np.empty(NEWEST + horizons[-1] - 1)
    for w in range(len(lo)):
        count = min(hi[w] - lo[w], len(errors))
        for i in range(count):
            start = uint64(starts[hi[w] - count + i])
            error = values[start] - beta[w, 0]
            for j in range(uint64(1), uint64(beta.shape[1])):
                error -= beta[w, j] * values[start + j]
            errors[i] = error
        _bands_ahead(errors, count, echo[w], horizons, bands[w])


@part
def _weight_ahead(y: Floats, levels: Floats, ahead: int, nearest: int, squares: Floats) -> int:
    """A longer horizon's weight: the one-day weight `nearest`, unless another earns its place.

    Errors of `ahead` days overlap, so that many of them count as one.
    """
    n = len(y)
    if nearest == 0 or n < 2 * ahead + SETTLING:
        return nearest
    squares[:] = 0.0
    for i in range(uint64(SETTLING - 1), uint64(n - ahead)):
        value = y[i + uint64(ahead)]
        for g in range(uint64(len(squares))):
            error = value - levels[i, g]
            squares[g] += error * error
    best = 0
    for g in range(len(squares)):
        if squares[g] < squares[best]:
            best = g
    if not n / ahead * log(squares[nearest] / squares[best]) > log(n):
        return nearest
    return best if n / ahead * log(squares[0] / squares[best]) > log(n) else 0


@kernel
def smooth(
    values: Floats, lo: Ints, hi: Ints, slots: Ints, horizons: Ints,
    found: Floats, forecasts: Floats, bands: Floats, residuals: Floats,
) -> None:  # fmt: skip
    """Choose a weight for each window values[lo:hi] and horizon, by its squared errors.

    The level is the exponentially weighted mean of the window so far. As in BIC, a weight above 0
    must earn its place against the mean, and the mean against zero. found (windows, 2) gets the
    last level and the weight for one day ahead. A window with a slot of 0 or more leaves its
    one-day errors in `residuals`.
    """
    size, longest = len(WEIGHTS), 0
    for w in range(len(lo)):
        longest = max(longest, hi[w] - lo[w])
    gain, mass = np.empty((longest, size)), np.zeros(size)
    for i in range(longest):
        for g in range(size):
            mass[g] = 1 + (1 - WEIGHTS[g]) * mass[g]
            gain[i, g] = 1 / mass[g]
    level, squares, levels = np.empty(size), np.empty(size), np.empty((longest, size))
    errors, tail = np.empty(LONGER), np.empty(LONGER + 1)

    for w in range(len(lo)):
        y, n = values[lo[w] : hi[w]], hi[w] - lo[w]
        level[:] = 0.0
        total = raw = 0.0
        for i in range(uint64(n)):
            if i == SETTLING:
                squares[:] = 0.0
            value = y[i]
            total += value
            raw += value * value
            for g in range(uint64(size)):
                error = value - level[g]
                squares[g] += error * error
                level[g] += gain[i, g] * error
                levels[i, g] = level[g]
        best = 0
        for g in range(size):
            if squares[g] < squares[best]:
                best = g
        if not n * log(squares[0] / squares[best]) > log(n):
            best = 0
        if best == 0 and abs(total) < sqrt(raw * log(n)):
            for i in range(uint64(n)):
                levels[i, 0] = 0.0

        found[w, 0], found[w, 1] = levels[n - 1, best], WEIGHTS[best]
        for column in range(len(horizons)):
            ahead = horizons[column]
            chosen = best if ahead == 1 else _weight_ahead(y, levels, ahead, best, squares)
            forecasts[w, column] = levels[n - 1, chosen]
            count = min(n - ahead - SETTLING + 1, NEWEST if chosen >= best else LONGER)
            for i in range(count):
                errors[i] = y[n - 1 - i] - levels[n - 1 - i - ahead, chosen]
            _band(errors, count, tail, bands[w, column])
        if slots[w] >= 0:
            for i in range(1, n):
                residuals[slots[w], i] = y[i] - levels[i - 1, best]
