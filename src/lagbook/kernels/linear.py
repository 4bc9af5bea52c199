"""Least squares, ridge and lasso, refitted along a moving window.

A row of data is `values[start : start + 1 + k]`: the target, then k regressors. Rows may overlap,
so an autoregression needs no matrix of lags. A window is a slice `starts[lo:hi]`.
"""

from math import log, sqrt

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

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

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}
kernel = njit(cache=True, **_OPTIONS)
part = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
small = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
ZERO = np.int64(0)  # a literal 0 would compile each callee a second time


@small
def _dot(a: Floats, i: int, b: Floats, j: int, lo: int, hi: int) -> float:
    """a[i, lo:hi] · b[j, lo:hi]"""
    total = 0.0
    for m in range(uint64(lo), uint64(hi)):
        total += a[i, m] * b[j, m]
    return total


@small
def _add(a: Floats, i: int, weight: float, b: Floats, j: int, lo: int, hi: int) -> None:
    """a[i, lo:hi] += weight · b[j, lo:hi]"""
    for m in range(uint64(lo), uint64(hi)):
        a[i, m] += weight * b[j, m]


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

        # Each row's influence on each estimate: X(XᵀX)⁻¹, weighted by the row's error.
        influence = np.zeros((p, n))
        for j in range(p):
            for m in range(j, p):
                _add(influence, j, inverse[m, j], q, m, ZERO, n)
        for i in range(n):
            residuals[w, i] = q[p, i]
            leverage = 0.0
            for j in range(p):
                leverage += q[j, i] ** 2
            weight = sigma if errors == CLASSICAL else q[p, i]
            if errors == HC3:
                weight /= max(1 - leverage, EXACTLY_FITTED)
            for j in range(p):
                # A row that alone fixes an estimate has no residual to measure its error by.
                if errors != CLASSICAL and 1 - leverage < EXACTLY_FITTED:
                    column = 0.0
                    for m in range(p):
                        column += inverse[m, j] ** 2
                    influence[j, i] = np.nan if influence[j, i] ** 2 > 1e-10 * column else 0.0
                influence[j, i] *= weight

        lags = int(4 * (n / 100) ** (2 / 9)) if errors == HAC else 0
        for lag in range(lags + 1):
            bartlett = 1 - lag / (lags + 1) if lag else 0.5
            for j in range(p):
                for m in range(p):
                    total = 0.0
                    for i in range(uint64(max(n - lag, 0))):
                        total += influence[j, i + uint64(lag)] * influence[m, i]
                    covariance[w, j, m] += bartlett * total
                    covariance[w, m, j] += bartlett * total


# One window, from its moments. `moments` holds mean cross-products of the centred target (row and
# column 0) and the standardised regressors. `chosen` lists the regressors in `factor`, the lower
# Cholesky factor, whose diagonal is stored as reciprocals. Solutions go to work[0], in that order.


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


@part
def _ridge_penalty(moments: Floats, freedom: int, a: Floats, work: Floats) -> float:
    """The λ on the grid with the highest marginal likelihood.

    Householder reflections make the moments tridiagonal. After that, each λ's determinant and
    penalised residual variance come from one short recursion.
    """
    size = len(moments)
    for i in range(size):
        for j in range(size):
            a[i, j] = moments[i, j]
    for j in range(size - 1):
        lo = j + 1
        square = _dot(a, j, a, j, lo, size)
        a[lo, j] = square  # the squared off-diagonal entry
        if square > 1e-200:
            a[j, lo] += sqrt(square) if a[j, lo] > 0 else -sqrt(square)
            scale = 2 / _dot(a, j, a, j, lo, size)
            for i in range(lo, size):
                work[0, i] = scale * _dot(a, i, a, j, lo, size)
            _add(work, ZERO, -0.5 * scale * _dot(work, ZERO, a, j, lo, size), a, j, lo, size)
            for i in range(lo, size):
                u, v = a[j, i], work[0, i]
                for m in range(uint64(lo), uint64(size)):
                    a[i, m] -= u * work[0, m] + v * a[j, m]

    count = len(RIDGE_GRID)
    carried, product, log_determinant = 0, 1, 2
    grid = np.zeros((3, count))
    for j in range(size - 1, 0, -1):
        for g in range(count):
            pivot = a[j, j] + 2 * RIDGE_GRID[g] - grid[carried, g]
            grid[carried, g] = a[j, j - 1] / pivot
            grid[product, g] = (grid[product, g] or 1.0) * pivot / (2 * RIDGE_GRID[g])
        if j % 24 == 1:  # take logs now and then, before the product overflows
            for g in range(count):
                grid[log_determinant, g] += log(grid[product, g])
                grid[product, g] = 1.0
    best, penalty = np.inf, RIDGE_GRID[-1]
    for g in range(count):
        deviance = freedom * log(max(a[0, 0] - grid[carried, g], 1e-300)) + grid[log_determinant, g]
        if deviance < best:
            best, penalty = deviance, RIDGE_GRID[g]
    return penalty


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


# Many windows


@small
def _accumulate(
    values: Floats, starts: Ints, lo: int, hi: int, sign: float, sums: Floats, work: Floats
) -> None:
    """Add rows to, or take them from, the cross-products about the centre.

    For `size` columns, sums[:size] holds the products' lower triangle, sums[size] the totals and
    sums[size + 1] the centre.
    """
    size = sums.shape[1]
    for i in range(lo, hi):
        for j in range(size):
            work[0, j] = values[uint64(starts[i] + j)] - sums[size + 1, j]
        for j in range(size):
            _add(sums, j, sign * work[0, j], work, ZERO, ZERO, j + 1)
        _add(sums, size, sign, work, ZERO, ZERO, size)


@kernel
def walk(
    values: Floats, starts: Ints, lo: Ints, hi: Ints, detailed: NDArray[np.bool_],
    intercept: int, method: int, penalty: float, beta: Floats, means: Floats, facts: Floats,
) -> None:  # fmt: skip
    """Fit each window, updating the cross-products from the one before where they overlap.

    beta (windows, 1 + k) gets the intercept and the slopes, zero for those left out.
    means (windows, 1 + k) gets the target's mean and the regressors'.
    facts (windows, 4) gets the target's variance, the number of regressors offered, λ, and the
    slopes' degrees of freedom (for ridge, in detailed windows only). A NaN penalty is automatic.
    """
    size = beta.shape[1]
    k = size - 1
    sums, work = np.zeros((size + 2, size)), np.zeros((8, size))
    moments, factor = np.zeros((size, size)), np.zeros((size, size))
    chosen = np.empty(size, np.int64)
    scale, peak = 6, 7  # rows of `work`
    old_lo = old_hi = ZERO

    for w in range(len(lo)):
        n = hi[w] - lo[w]
        afresh = lo[w] < old_lo or hi[w] < old_hi or lo[w] - old_lo + hi[w] - old_hi >= n
        if not afresh:
            _accumulate(values, starts, old_hi, hi[w], 1.0, sums, work)
            _accumulate(values, starts, old_lo, lo[w], -1.0, sums, work)
            for j in range(size):  # start again once subtraction has cancelled three digits
                work[peak, j] = max(work[peak, j], sums[j, j])
                afresh |= sums[j, j] - sums[size, j] ** 2 / n < 1e-3 * work[peak, j]
        if afresh:
            for j in range(size):
                for i in range(size + 2):
                    sums[i, j] = 0.0
            for i in range(lo[w], hi[w] if intercept else 0):
                for j in range(size):
                    sums[size + 1, j] += values[uint64(starts[i] + j)] / n
            _accumulate(values, starts, lo[w], hi[w], 1.0, sums, work)
            for j in range(size):
                work[peak, j] = sums[j, j]
        old_lo, old_hi = lo[w], hi[w]

        for j in range(size):
            means[w, j] = sums[size + 1, j] + sums[size, j] / n
            variance = sums[j, j] / n - intercept * (sums[size, j] / n) ** 2
            varies = variance > (DEPENDENT * means[w, j]) ** 2
            work[scale, j] = (1 / sqrt(variance) if j else 1.0) if varies else 0.0
            shift, unit = intercept * sums[size, j] / n, work[scale, j] / n
            for m in range(uint64(j + 1)):
                moments[j, m] = (sums[j, m] - shift * sums[size, m]) * unit * work[scale, m]
            for m in range(uint64(j)):
                moments[m, j] = moments[j, m]
            chosen[j] = j + 1
            work[1, j] = 0.0

        order, chosen_penalty, freedom, by_qr = k, penalty, 0.0, False
        if method == LASSO:
            chosen_penalty = _lasso(moments, n, penalty, chosen, factor, work)
            for j in range(1, size):
                freedom += work[1, j] != 0
        else:
            if method == RIDGE and np.isnan(penalty):
                chosen_penalty = _ridge_penalty(moments, n - intercept, factor, work)
            shift = 2 * chosen_penalty if method == RIDGE else 0.0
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
        facts[w, 0], facts[w, 1] = moments[0, 0], order
        facts[w, 2], facts[w, 3] = chosen_penalty, freedom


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
