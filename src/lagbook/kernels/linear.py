"""Least squares, ridge and lasso, refitted along a moving window.

A row of data is `values[start : start + 1 + k]`: the target, then k regressors. Rows may overlap,
so an autoregression needs no matrix of lags. A window is a slice `starts[lo:hi]`.
"""

from math import log, sqrt

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from lagbook.kernels.lanes import LANES, load, repeated, store, total

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

OLS, OLS_BY_BIC, RIDGE, LASSO = range(4)
CLASSICAL, HC3, HAC = range(3)

DEPENDENT = 1e-11
"""A column is dependent when the earlier ones leave less than this share of its length."""
ILL_CONDITIONED = 1e-5
"""Cross-products lose too many digits below this Cholesky pivot, and QR takes over."""
EXACTLY_FITTED = 1e-9
"""How near 1 the leverage of a row is that the fit passes through whatever its value."""
RIDGE_GRID = 10.0 ** np.arange(-8.0, 3.9, 0.25)
_OVER_SHIFTS = 1 / (2 * RIDGE_GRID)
DIAGONAL, BESIDE, SCALE = 2, 3, 4
"""The rows of `work` for a tridiagonal matrix, and for the reflections that made it."""
_BLOCK = 256
"""So many rows at a time are copied out to be multiplied."""

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}
kernel = njit(cache=True, **_OPTIONS)
part = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
small = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
ZERO = np.int64(0)  # a literal 0 would compile each callee a second time


@small
def _dot(a: Floats, i: int, b: Floats, j: int, lo: int, hi: int) -> float:
    """a[i, lo:hi] · b[j, lo:hi]"""
    summed = 0.0
    for m in range(uint64(lo), uint64(hi)):
        summed += a[i, m] * b[j, m]
    return summed


@small
def _add(a: Floats, i: int, weight: float, b: Floats, j: int, lo: int, hi: int) -> None:
    """a[i, lo:hi] += weight · b[j, lo:hi]"""
    for m in range(uint64(lo), uint64(hi)):
        a[i, m] += weight * b[j, m]


@part
def _padded(rows: int, columns: int) -> Floats:
    """Zeros, in rows of whole lanes that each begin a cache line."""
    width = columns + -columns % LANES
    block = np.zeros(rows * width + LANES)
    first = -np.int64(block.ctypes.data) % 64 // 8
    return block[first : first + rows * width].reshape((rows, width))


# One window, by QR


@part
def _qr_fit(values: Floats, starts: Ints, k: int, intercept: int) -> tuple[Floats, Floats, Floats]:
    """Gram–Schmidt, twice over, on the intercept, k regressors and last the target.

    Gives Q (a column a row; the last is the residual), R⁻¹ and the coefficients. A dependent
    column has zeros in all three.
    """
    n, p = len(starts), k + intercept
    q, r, inverse = np.empty((p + 1, n)), np.zeros((p + 1, p + 1)), np.zeros((p + 1, p + 1))
    for j in range(p + 1):
        column = 0 if j == p else j + 1 - intercept
        for i in range(n):
            q[j, i] = 1.0 if j < intercept else values[starts[i] + column]
        before = sqrt(_dot(q, j, q, j, ZERO, n))
        for _ in range(2):
            for m in range(j):
                overlap = _dot(q, m, q, j, ZERO, n)
                _add(q, j, -overlap, q, m, ZERO, n)
                r[j, m] += overlap
        if j < p:
            length = sqrt(_dot(q, j, q, j, ZERO, n))
            r[j, j] = 1 / length if length > DEPENDENT * before else 0.0
            for i in range(n):
                q[j, i] *= r[j, j]
    # r holds Rᵀ, with reciprocals on its diagonal. Back-substitute for each unit vector, and Qᵀy.
    for column in range(p + 1):
        for j in range(p - 1, -1, -1):
            rest = r[p, j] if column == p else 1.0 * (j == column)
            for m in range(j + 1, p):
                rest -= r[m, j] * inverse[column, m]
            inverse[column, j] = rest * r[j, j]
    return q, inverse, inverse[p]


@part
def _influence(q: Floats, inverse: Floats, errors: int, sigma: float) -> Floats:
    """Each row's influence on each estimate: X(XᵀX)⁻¹, weighted by the row's error."""
    p, n = len(q) - 1, q.shape[1]
    influence, leverage, weight = np.zeros((p, n)), np.zeros(n), np.zeros(n)
    for j in range(p):
        for i in range(n):
            leverage[i] += q[j, i] * q[j, i]
    for i in range(n):
        weight[i] = sigma if errors == CLASSICAL else q[p, i]
        if errors == HC3:
            weight[i] /= max(1 - leverage[i], EXACTLY_FITTED)
    for j in range(p):
        square = 0.0
        for m in range(j, p):
            _add(influence, j, inverse[m, j], q, m, ZERO, n)
            square += inverse[m, j] ** 2
        for i in range(n):
            value = influence[j, i]
            # A row that alone fixes an estimate has no residual to measure its error by.
            if errors != CLASSICAL and 1 - leverage[i] < EXACTLY_FITTED:
                value = np.nan if value * value > 1e-10 * square else 0.0
            influence[j, i] = value * weight[i]
    return influence


@kernel
def least_squares(
    values: Floats, starts: Ints, lo: Ints, hi: Ints, orders: Ints, intercept: int, errors: int,
    estimate: Floats, covariance: Floats, residuals: Floats,
) -> None:  # fmt: skip
    """Fit each window on its first `orders` regressors, with the estimates' covariance.

    estimate (windows, terms) is NaN for a dependent column; covariance (windows, terms, terms) and
    residuals (windows, longest) must come in as zeros.
    """
    for w in range(len(lo)):
        n, p = hi[w] - lo[w], orders[w] + intercept
        q, inverse, beta = _qr_fit(values, starts[lo[w] : hi[w]], orders[w], intercept)
        rank = 0
        for j in range(p):
            rank += inverse[j, j] != 0
            estimate[w, j] = beta[j] if inverse[j, j] != 0 else np.nan
        sigma = sqrt(_dot(q, p, q, p, ZERO, n) / (n - rank))

        influence = _influence(q, inverse, errors, sigma)
        for i in range(n):
            residuals[w, i] = q[p, i]
        lags = int(4 * (n / 100) ** (2 / 9)) if errors == HAC else 0
        for lag in range(lags + 1):
            for j in range(p):
                for m in range(p if lag else j + 1):
                    bartlett = 1 - lag / (lags + 1) if lag or m < j else 0.5
                    summed = 0.0
                    for i in range(uint64(max(n - lag, 0))):
                        summed += influence[j, i + uint64(lag)] * influence[m, i]
                    covariance[w, j, m] += bartlett * summed
                    covariance[w, m, j] += bartlett * summed


# One window, from its moments. `moments` holds mean cross-products of the centred target (row and
# column 0) and the standardised regressors. `chosen` lists the regressors in `factor`, the lower
# Cholesky factor, whose diagonal is stored as reciprocals. Solutions go to work[0], in that order.
# All three have rows of whole lanes.


@part
def _factor(moments: Floats, chosen: Ints, lo: int, hi: int, shift: float, factor: Floats) -> float:
    """Rows lo:hi of the factor of the chosen moments + shift·I. Gives the smallest pivot."""
    smallest = np.inf
    for i in range(lo, hi):
        for j in range(i):
            rest = moments[chosen[i], chosen[j]] - _dot(factor, i, factor, j, ZERO, j)
            factor[i, j] = rest * factor[j, j]
        pivot = moments[chosen[i], chosen[i]] + shift - _dot(factor, i, factor, i, ZERO, i)
        factor[i, i] = 1 / sqrt(pivot) if pivot > 1e-14 else 0.0
        smallest = min(smallest, pivot)
    return smallest


@small
def _forward(factor: Floats, k: int, work: Floats) -> None:
    for i in range(k):
        work[0, i] = (work[0, i] - _dot(factor, i, work, ZERO, ZERO, i)) * factor[i, i]


@small
def _backward(factor: Floats, k: int, work: Floats) -> None:
    for i in range(k - 1, -1, -1):
        work[0, i] *= factor[i, i]
        _add(work, ZERO, -work[0, i], factor, i, ZERO, i)


@small
def _lanes_dot(a: Floats, i: int, b: Floats, j: int, first: int) -> float:
    """a[i, first:] · b[j, first:], where `first` begins a block of lanes."""
    sums = repeated(0.0)
    for m in range(first, a.shape[1], LANES):
        sums = sums + load(a, (i, m)) * load(b, (j, m))
    return total(sums)


@small
def _lanes_add(a: Floats, i: int, weight: float, b: Floats, j: int, first: int) -> None:
    """a[i, first:] += weight · b[j, first:], likewise."""
    for m in range(first, a.shape[1], LANES):
        store(a, (i, m), load(a, (i, m)) + weight * load(b, (j, m)))


@part
def _tridiagonalise(a: Floats, work: Floats) -> None:
    """Make a symmetric matrix tridiagonal by Householder's reflections, which leave axis 0 alone.

    Reflection j is I − work[SCALE, j]·uuᵀ, and its u is left in a[j]. It takes uwᵀ + wuᵀ from the
    rows below, in the same pass over them that multiplies them by the next u.
    """
    size, width = a.shape[0], a.shape[1]
    for m in range(width):
        work[0, m] = 0.0  # w
    for j in range(size):
        u, lo, first = max(j - 1, 0), j + 1, j // LANES * LANES
        u_j, w_j = a[u, j] * (j > 0), work[0, j]
        for m in range(first, width, LANES):
            store(a, (j, m), load(a, (j, m)) - u_j * load(work, (0, m)) - w_j * load(a, (u, m)))
        work[DIAGONAL, j] = a[j, j]
        for m in range(first, lo):
            a[j, m] = 0.0
        length = sqrt(_lanes_dot(a, j, a, j, first))
        work[BESIDE, j] = work[SCALE, j] = 0.0
        if length > 1e-100:
            work[SCALE, j] = 1 / (length * (length + abs(a[j, lo])))
            work[BESIDE, j] = -length if a[j, lo] > 0 else length
            a[j, lo] -= work[BESIDE, j]
        first = lo // LANES * LANES
        for m in range(first, width, LANES):
            us, ws, product = load(a, (u, m)), load(work, (0, m)), repeated(0.0)
            for i in range(uint64(lo), uint64(size)):
                row = load(a, (i, m)) - a[u, i] * ws - work[0, i] * us
                store(a, (i, m), row)
                product = product + a[j, i] * row
            store(work, (1, m), work[SCALE, j] * product)
        along = 0.5 * work[SCALE, j] * _lanes_dot(work, ZERO + 1, a, j, first)
        for m in range(first, width, LANES):
            store(work, (0, m), load(work, (1, m)) - along * load(a, (j, m)))


@part
def _ridge_penalty(size: int, freedom: int, work: Floats) -> float:
    """The λ on the grid with the highest marginal likelihood, for tridiagonal moments.

    Each λ's determinant and penalised residual variance come from one short recursion.
    """
    count = len(RIDGE_GRID)
    carried, product, log_determinant = 0, 1, 2
    grid = np.zeros((3, count))
    for g in range(count):
        grid[product, g] = 1.0
    for j in range(size - 1, 0, -1):
        diagonal, square = work[DIAGONAL, j], work[BESIDE, j - 1] ** 2
        for g in range(count):
            pivot = diagonal + 2 * RIDGE_GRID[g] - grid[carried, g]
            grid[carried, g] = square / pivot
            grid[product, g] *= pivot * _OVER_SHIFTS[g]
        if j % 25 == 1:  # take logs now and then, before the product overflows
            for g in range(count):
                grid[log_determinant, g] += log(grid[product, g])
                grid[product, g] = 1.0
    best, penalty = np.inf, RIDGE_GRID[-1]
    for g in range(count):
        variance = max(work[DIAGONAL, 0] - grid[carried, g], 1e-300)
        deviance = freedom * log(variance) + grid[log_determinant, g]
        if deviance < best:
            best, penalty = deviance, RIDGE_GRID[g]
    return penalty


@part
def _automatic_ridge(moments: Floats, freedom: int, work: Floats) -> tuple[float, float]:
    """Leave the slopes in work[1]. Gives λ and the hat matrix's trace, and uses up `moments`."""
    size = len(moments)
    _tridiagonalise(moments, work)
    penalty = _ridge_penalty(size, freedom, work)
    carried = 0.0
    for j in range(size - 1, 0, -1):
        work[0, j] = 1 / (work[DIAGONAL, j] + 2 * penalty - carried)  # the pivots' reciprocals
        carried = work[BESIDE, j - 1] ** 2 * work[0, j]
    for m in range(work.shape[1]):
        work[1, m] = 0.0
    slope, inverse, trace = -1.0, 0.0, 0.0  # inverse: on the diagonal of (T + 2λI)⁻¹
    for j in range(1, size):
        ratio = work[BESIDE, j - 1] * work[0, j]
        work[1, j] = slope = -ratio * slope
        inverse = work[0, j] + ratio * ratio * inverse
        trace += 1 - 2 * penalty * inverse
    for j in range(size - 2, -1, -1):
        first = (j + 1) // LANES * LANES
        along = work[SCALE, j] * _lanes_dot(work, ZERO + 1, moments, j, first)
        _lanes_add(work, ZERO + 1, -along, moments, j, first)
    return penalty, trace


@part
def _lasso(
    moments: Floats, n: int, penalty: float, chosen: Ints, factor: Floats, work: Floats
) -> float:
    """Follow the exact, piecewise linear lasso path down to `penalty`, leaving slopes in work[1].

    With a NaN penalty, follow all of it and keep the knot with the least AIC. Gives the λ kept.
    """
    size = len(moments)
    kept, beta, pull, change, state = ZERO + 1, ZERO + 2, ZERO + 3, ZERO + 4, ZERO + 5
    automatic = np.isnan(penalty)
    floor = 0.0 if automatic else penalty
    level = floor
    for j in range(1, size):
        work[kept, j] = work[beta, j] = work[state, j] = 0.0  # state: in 1, out 0, dependent -1
        work[pull, j] = moments[0, j]  # covariance with the residual
        level = max(level, abs(moments[0, j]))
    count, best, best_level, left = ZERO, np.inf, level, -1

    for _ in range(20 * size):
        variance = moments[0, 0] - _dot(work, beta, moments, ZERO, ZERO + 1, size)
        variance -= _dot(work, beta, work, pull, ZERO + 1, size)
        aic = n * log(max(variance, 1e-300))
        for i in range(count):
            aic += 2 * (work[beta, chosen[i]] != 0)
        if aic < best or not automatic:
            best, best_level = aic, level
            for j in range(1, size):
                work[kept, j] = work[beta, j]
        if level <= floor or (automatic and 2 * count > n):
            break

        # As λ falls by one, the active slopes move by work[0] and every pull falls by `change`.
        for i in range(count):
            work[0, i] = 1.0 if work[pull, chosen[i]] > 0 else -1.0
        _forward(factor, count, work)
        _backward(factor, count, work)
        for j in range(1, size):
            work[change, j] = 0.0
        for i in range(count):
            _add(work, change, work[0, i], moments, chosen[i], ZERO + 1, size)

        step, enters, leaves = level - floor, -1, -1
        for j in range(1, size):
            if work[state, j] == 0:
                for sign in (1.0, -1.0):
                    closing = 1 - sign * work[change, j]
                    gap = max(level - sign * work[pull, j], 0.0)
                    just_left = j == left and sign * work[pull, j] > 0
                    if closing > 1e-12 and gap < step * closing and not just_left:
                        step, enters = gap / closing, j
        for i in range(count):
            if 0 < -work[beta, chosen[i]] / work[0, i] < step:
                step, enters, leaves = -work[beta, chosen[i]] / work[0, i], -1, i

        for i in range(count):
            work[beta, chosen[i]] += step * work[0, i]
        _add(work, pull, -step, work, change, ZERO + 1, size)
        level, left = (level - step if enters > 0 or leaves >= 0 else floor), -1
        if enters > 0:
            chosen[count] = enters
            independent = _factor(moments, chosen, count, count + 1, 0.0, factor) > 1e-13
            work[state, enters] = 1.0 if independent else -1.0
            count += independent
        elif leaves >= 0:
            left, count = chosen[leaves], count - 1
            work[beta, left] = work[state, left] = 0.0
            chosen[leaves] = chosen[count]
            _factor(moments, chosen, leaves, count, 0.0, factor)
    return best_level if automatic else penalty


# Many windows. For `size` columns, sums[:size] holds the cross-products about a centre, sums[size]
# the totals about it, and sums[size + 1] the centre.


@small
def _accumulate(
    values: Floats, starts: Ints, lo: int, hi: int, sign: float, sums: Floats, work: Floats
) -> None:
    """Add rows to the sums, or take them away."""
    size = len(sums) - 2
    for j in range(size, work.shape[1]):
        work[0, j] = 0.0
    for i in range(lo, hi):
        for j in range(size):
            work[0, j] = values[uint64(starts[i] + j)] - sums[size + 1, j]
        for j in range(size):
            _lanes_add(sums, j, sign * work[0, j], work, ZERO, ZERO)
        _lanes_add(sums, size, sign, work, ZERO, ZERO)


@part
def _sum_columns(values: Floats, starts: Ints, intercept: int, sums: Floats) -> None:
    """Set the sums of some rows. With an intercept, the centre is their mean."""
    size, n = len(sums) - 2, len(starts)
    for j in range(size + 2):
        for m in range(size):
            sums[j, m] = 0.0
    for j in range(size * intercept):
        summed = 0.0
        for i in range(n):
            summed += values[uint64(starts[i] + j)]
        sums[size + 1, j] = summed / n
    columns = np.empty((size, _BLOCK))
    for first in range(0, n, _BLOCK):
        block = starts[first : first + _BLOCK]
        for j in range(size):
            centre, summed = sums[size + 1, j], 0.0
            for i in range(len(block)):
                columns[j, i] = value = values[uint64(block[i] + j)] - centre
                summed += value
            sums[size, j] += summed
            for m in range(j + 1):
                sums[j, m] += _dot(columns, j, columns, m, ZERO, len(block))
                sums[m, j] = sums[j, m]


@part
def _sum_lags(values: Floats, starts: Ints, intercept: int, sums: Floats) -> bool:
    """The same if the columns are lags of one series, where neighbouring sums differ by two terms.

    Gives whether they are, and fewer than three digits cancelled.
    """
    size, n = len(sums) - 2, len(starts)
    for i in range(1, n):
        if starts[i] != starts[i - 1] - 1:
            return False
    series = values[starts[-1] : starts[0] + size]
    x, centre, summed, peak = np.empty((1, len(series))), 0.0, 0.0, 0.0
    for i in range(n * intercept):
        centre += series[i] / n
    for i in range(len(series)):
        x[0, i] = series[i] - centre
    for i in range(n):
        summed += x[0, i]
    for j in range(size):
        product = 0.0
        for i in range(uint64(n)):
            product += x[0, i] * x[0, i + uint64(j)]
        sums[j, 0] = sums[0, j] = product
        for m in range(1, j + 1):
            change = x[0, n + j - 1] * x[0, n + m - 1] - x[0, j - 1] * x[0, m - 1]
            sums[j, m] = sums[m, j] = sums[j - 1, m - 1] + change
        summed += x[0, n + j - 1] - x[0, j - 1] if j else 0.0
        sums[size, j], sums[size + 1, j] = summed, centre
        peak = max(peak, sums[j, j])
        if _cancelled(sums, j, n, peak):
            return False
    return True


@small
def _cancelled(sums: Floats, j: int, n: int, peak: float) -> bool:
    """Whether column j's squares about its mean are three digits below those it was made from."""
    return sums[j, j] - sums[len(sums) - 2, j] ** 2 / n < 1e-3 * peak


@kernel
def walk(
    values: Floats, starts: Ints, lo: Ints, hi: Ints, detailed: NDArray[np.bool_],
    intercept: int, method: int, penalty: float, beta: Floats, means: Floats, facts: Floats,
) -> None:  # fmt: skip
    """Fit each window, updating the cross-products from the one before where they overlap.

    beta (windows, 1 + k) gets the intercept and the slopes, zero for those left out.
    means (windows, 1 + k) gets the target's mean and the regressors'.
    facts (windows, 4) gets the target's variance, the number of regressors offered, λ, and the
    slopes' degrees of freedom (for ridge, surely in detailed windows only). A NaN penalty is
    automatic.
    """
    size = beta.shape[1]
    k = size - 1
    sums, work = _padded(size + 2, size), _padded(ZERO + 8, size)
    moments, factor = _padded(size, size), _padded(size, size)
    chosen = np.empty(size, np.int64)
    scale, peak = 6, 7  # rows of `work`
    old_lo = old_hi = ZERO

    for w in range(len(lo)):
        n = hi[w] - lo[w]
        afresh = lo[w] < old_lo or hi[w] < old_hi or lo[w] - old_lo + hi[w] - old_hi >= n
        if not afresh:
            _accumulate(values, starts, old_hi, hi[w], 1.0, sums, work)
            _accumulate(values, starts, old_lo, lo[w], -1.0, sums, work)
            for j in range(size):
                work[peak, j] = max(work[peak, j], sums[j, j])
                afresh |= _cancelled(sums, j, n, work[peak, j])
        if afresh:
            rows = starts[lo[w] : hi[w]]
            if not _sum_lags(values, rows, intercept, sums):
                _sum_columns(values, rows, intercept, sums)
            for j in range(size):
                work[peak, j] = sums[j, j]
        old_lo, old_hi = lo[w], hi[w]

        for j in range(size):
            means[w, j] = sums[size + 1, j] + sums[size, j] / n
            variance = sums[j, j] / n - intercept * (sums[size, j] / n) ** 2
            varies = variance > (DEPENDENT * means[w, j]) ** 2
            work[scale, j] = (1 / sqrt(variance) if j else 1.0) if varies else 0.0
            chosen[j] = j + 1
            work[1, j] = 0.0
        for j in range(size):
            shift, unit = intercept * sums[size, j] / n, work[scale, j] / n
            for m in range(0, sums.shape[1], LANES):
                centred = load(sums, (j, m)) - shift * load(sums, (size, m))
                store(moments, (j, m), centred * unit * load(work, (scale, m)))
        facts[w, 0] = moments[0, 0]

        order, chosen_penalty, freedom, by_qr = k, penalty, 0.0, False
        if method == LASSO:
            chosen_penalty = _lasso(moments, n, penalty, chosen, factor, work)
            for j in range(1, size):
                freedom += work[1, j] != 0
        elif method == RIDGE and np.isnan(penalty):
            chosen_penalty, freedom = _automatic_ridge(moments, n - intercept, work)
        else:
            shift = 2 * penalty if method == RIDGE else 0.0
            pivot = _factor(moments, chosen, ZERO, k, shift, factor)
            by_qr = shift == 0 and pivot < ILL_CONDITIONED
            if method == RIDGE and detailed[w]:  # the hat matrix's trace
                for j in range(k):
                    for m in range(k):
                        work[0, m] = 1.0 * (m == j)
                    _forward(factor, k, work)
                    freedom += 1 - shift * _dot(work, ZERO, work, ZERO, ZERO, k)
            for j in range(k):
                work[0, j] = moments[0, j + 1]
            _forward(factor, k, work)
            if method == OLS_BY_BIC:  # each regressor takes work[0, j]² off the variance
                order, variance, best = ZERO, moments[0, 0], n * log(moments[0, 0])
                for j in range(k):
                    variance = max(variance - work[0, j] ** 2, 1e-14 * moments[0, 0])
                    bic = n * log(variance) + (j + 1) * log(n)
                    if bic < best:
                        order, best = j + 1, bic
            _backward(factor, order, work)
            for j in range(order):
                work[1, j + 1] = work[0, j]

        beta[w, 0] = intercept * means[w, 0]
        for j in range(1, size):
            beta[w, j] = work[1, j] * work[scale, j]
            beta[w, 0] -= intercept * beta[w, j] * means[w, j]
        if by_qr:
            exact = _qr_fit(values, starts[lo[w] : hi[w]], order, intercept)[2]
            for j in range(order + intercept):
                beta[w, j + 1 - intercept] = exact[j]
        facts[w, 1], facts[w, 2], facts[w, 3] = order, chosen_penalty, freedom


@kernel
def residuals_of(
    values: Floats, starts: Ints, lo: Ints, hi: Ints, beta: Floats, residuals: Floats
) -> None:
    """Each window's errors under its row of `beta`."""
    for w in range(len(lo)):
        for i in range(hi[w] - lo[w]):
            start = uint64(starts[lo[w] + i])
            error = values[start] - beta[w, 0]
            for j in range(uint64(1), uint64(beta.shape[1])):
                error -= beta[w, j] * values[start + j]
            residuals[w, i] = error
