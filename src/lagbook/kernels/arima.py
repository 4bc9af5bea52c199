"""Exact maximum likelihood for regression with ARMA errors, at many origins.

An ARMA series is θ(B)x, where x is a pure autoregression that starts q rows earlier. Filtering the
data by 1/θ(B) gives x up to those q presample values, and the inverse covariance Γ⁻¹ of an
autoregression has a closed form. So the likelihood is that of a generalised least-squares
regression on q presample columns K and the regressors. With the coefficients and the variance
profiled out, and up to a constant,

    deviance = n·log RSS + log|K′Γ⁻¹K| + log|Γ|.

Gram–Schmidt makes each determinant a product of residual sums of squares too, so the deviance is a
weighted sum of log RSS, and one formula gives the gradient of every term.

A fit with many starts first moves each of them downhill on Whittle's approximation, which needs
only the periodogram and costs a tenth as much. Those that end near the lowest go on exactly.

Polynomials are held with their leading one and plus signs: 1 + c₁B + c₂B² + …
"""

from math import cos, inf, isfinite, log, pi, sin, sqrt
from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64
from numpy import float32
from numpy.typing import NDArray
from scipy.fft import rfft

from lagbook.kernels.lanes import LANES, between, load, store

Floats = NDArray[np.float64]
Singles = NDArray[float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

AR, MA, SEASONAL = 0, 1, 2
"""The four factors are AR, MA, SEASONAL + AR and SEASONAL + MA."""
EDGE = 0.99999
"""Partial autocorrelations are EDGE·sin(angle): any angles give a stationary, invertible model."""
WARM_ROWS = 5
"""A fit starts from the one before it if its window has moved no further than this."""
SCREEN_EVERY = 3
"""A backtest screens all the starts anew at one origin in this many."""
MARGIN = 3.0
"""A screened start is fitted exactly if Whittle's deviance is within this of the lowest."""
_ZERO = np.int64(0)  # a literal 0 would compile its callee a second time
_DIED_OUT = 1e-20
"""An impulse response counts as zero once its last squares sum to less than this."""
_ONE = float32(1)
_LEAST_GAIN = 1e-9
"""Added to a second-order factor's squared gain, which a double root would make all but zero."""

# Inner functions allocate nothing and are called from compiled code only. Leaving out reference
# counts and Python wrappers shortens the first compile. So does inlining those that would each
# link a copy of the deviance to be optimised again.
_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
inner = njit(fastmath={"contract"}, **_INNER)
small = njit(fastmath={"contract"}, forceinline=True, **_INNER)
inlined = njit(inline="always")
reordered = njit(fastmath={"contract", "reassoc"}, **_INNER)


class Work(NamedTuple):
    """One window's model and scratch space. Columns: q presample, the regressors, the series."""

    orders: Ints
    """(4,) of the factors."""
    period: int
    drift: bool
    p: int
    q: int
    """The polynomials' degrees."""
    factors: Floats
    """(4, 6) each of order five at most."""
    polynomials: Floats
    """(2, degree + 1) AR and MA, with the seasonal factors multiplied in."""
    slopes: Floats
    """(2, degree + 1) the deviance's derivatives by those."""
    data: Floats
    """(regressors + 1, rows) after q zeros: the constant if any, the others, the series."""
    x: Floats
    """(columns, rows) filtered by 1/θ(B), then made orthogonal to the earlier columns."""
    dual: Floats
    """(columns, rows) Γ⁻¹x."""
    rss: Floats
    """(columns,) x′Γ⁻¹x, or zero for a column that depends on the earlier ones."""
    basis: Floats
    """(columns, columns) each x as a combination of the columns as they were."""
    spare: Floats
    """(2, rows)"""
    pulse: Floats
    """(rows,) a one, and then zeros."""


class Search(NamedTuple):
    """The local optima that are followed from one origin to the next."""

    tolerance: float
    """BFGS stops when its next step promises less deviance than this."""
    nearest_root: float
    """An optimum with a non-seasonal root of smaller modulus is refused."""
    returns: bool
    """Whether the series is the returns, which are near white noise."""
    screened: bool
    """Whether starts are moved on Whittle's deviance first."""
    angles: Floats
    """(optima, ARMA terms)"""
    inverses: Floats
    """(optima, ARMA terms, ARMA terms) BFGS's inverse Hessians."""
    gaps: Floats
    """(optima,) deviance over the best one's when last fitted, ∞ if free, −1 if new."""
    ages: Floats
    """(optima,) origins since then."""
    rough: Floats
    """(optima,) Whittle's deviance, while starts are screened."""
    scratch: Floats
    """(6, ARMA terms)"""


class Spectra(NamedTuple):
    """The periodograms of the windows at which the starts are screened."""

    slots: Ints
    counts: Ints
    """(origins,) a row of `power`, and how many frequencies it has: none between screenings."""
    power: Singles
    """(slots, frequencies) at evenly spaced frequencies, from the first above zero to π."""


class Windows(NamedTuple):
    """Where to fit. Rows with a missing value are already left out."""

    ret: Floats
    """(rows,)"""
    regressors: Floats
    """(regressors, rows)"""
    ends: Ints
    sizes: Ints
    """(origins,) each window is the `size` rows before its end."""
    anchors: Floats
    """(origins,) the level at the origin."""
    tickers: Ints
    """(origins,) a fit may start from the one before it if this is the same."""
    future: Floats
    """(origins, steps, regressors) NaN where unknown."""
    detailed: Bools
    """(origins,) where to fill in a row of Details."""


class Found(NamedTuple):
    """The fit at each origin."""

    loglik: Floats
    """(origins,) −∞ if no optimum was found, +∞ if the series is constant."""
    angles: Floats
    """(origins, ARMA terms)"""
    forecast: Floats
    """(origins, steps) change in level."""


class Details(NamedTuple):
    """For inference. The coordinates are the orthogonalised regressors' slopes and the pacf."""

    estimate: Floats
    """(detailed, terms) NaN for a dependent regressor."""
    jacobian: Floats
    """(detailed, terms, terms) row i is the estimates' derivative by coordinate i."""
    hessian: Floats
    """(detailed, terms, terms) of the negative log-likelihood."""
    outer: Floats
    """(detailed, terms, terms) summed outer products of the rows' scores."""
    residuals: Floats
    """(detailed, width)"""
    tss: Floats
    """(detailed,)"""


@reordered
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@reordered
def _sum(a: Floats) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t]
    return total


@inner
def _add(out: Floats, weight: float, a: Floats) -> None:
    for t in range(len(out)):
        out[t] += weight * a[t]


@inner
def _combine(out: Floats, a: Floats, weight: float, b: Floats) -> None:
    for t in range(len(out)):
        out[t] = a[t] + weight * b[t]


@inner
def _copy(out: Floats, a: Floats) -> None:
    for t in range(len(out)):
        out[t] = a[t]


@inner
def _fill(out: Floats, value: float) -> None:
    for t in range(len(out)):
        out[t] = value


@inner
def _expand(work: Work, pacf: Floats) -> None:
    """Set the factors by Durbin–Levinson, and multiply them out."""
    at = 0
    for f in range(4):
        c = work.factors[f]
        for k in range(1, work.orders[f] + 1):
            c[k] = -pacf[at]
            at += 1
            for j in range(1, k // 2 + 1):
                c[j], c[k - j] = c[j] + c[k] * c[k - j], c[k - j] + c[k] * c[j]
    for f in range(2):
        product = work.polynomials[f]
        _fill(product, 0.0)
        for i in range(work.orders[f] + 1):
            for j in range(work.orders[SEASONAL + f] + 1):
                product[i + j * work.period] += work.factors[f, i] * work.factors[SEASONAL + f, j]


@inner
def _divide_rows(c: Floats, out: Floats, y: Floats, first: int, end: int) -> None:
    """Rows first:end of y / c(B). The recent values stay in registers."""
    c1, c2, c3, c4, c5 = c[1], c[2], c[3], c[4], c[5]
    x1 = x2 = x3 = x4 = x5 = 0.0
    if first:
        x1, x2 = out[first - 1], out[first - 2]
    for t in range(uint64(first), uint64(end)):
        out[t] = y[t] - c5 * x5 - c4 * x4 - c3 * x3 - c2 * x2 - c1 * x1
        x1, x2, x3, x4, x5 = out[t], x1, x2, x3, x4


@small
def _above(y: Floats, t: int, c1: float, c2: float, d1: float, d2: float) -> Any:
    """Eight rows of (1 − c₁B + c₂B²)(1 − d₁B² + d₂B⁴)y."""
    rows = load(y, t) - c1 * load(y, t - 1) + (c2 - d1) * load(y, t - 2) + c1 * d1 * load(y, t - 3)
    if not c2:
        return rows
    earlier = (d2 - c2 * d1) * load(y, t - 4) - c1 * d2 * load(y, t - 5) + c2 * d2 * load(y, t - 6)
    return rows + earlier


@inner
def _divide_blocks(c1: float, c2: float, out: Floats, y: Floats, first: int, end: int) -> None:
    """Rows first:end of y / (1 + c₁B + c₂B²), eight at a time, after the first sixteen or more.

    1/c(B) = c(−B) / c(B)c(−B), and that denominator is d(B²). Likewise 1/d leads to e(B⁴), and 1/e
    to f(B⁸), under which none of eight neighbouring rows depends on another.
    """
    d1, d2 = 2 * c2 - c1 * c1, c2 * c2
    e1, e2 = 2 * d2 - d1 * d1, d2 * d2
    f1, f2 = 2 * e2 - e1 * e1, e2 * e2
    z1 = _above(y, first - LANES, c1, c2, d1, d2)
    x1, x2 = load(out, first - LANES), load(out, first - 2 * LANES)
    for t in range(first, end, LANES):
        z = _above(y, t, c1, c2, d1, d2)
        x = z - e1 * between(z1, z)
        if c2:
            x = x + e2 * z1 - f2 * x2
        z1, x1, x2 = z, x - f1 * x1, x1
        store(out, t, x1)


@inner
def _divide(work: Work, out: Floats, y: Floats) -> None:
    """out = y / θ(B), from rest. The two must not overlap."""
    c, rows = work.factors[MA], len(out)
    head = min(rows, 2 * LANES) if work.orders[MA] <= 2 else rows
    _divide_rows(c, out, y, _ZERO, head)
    if head < rows:
        tail = rows - rows % LANES
        _divide_blocks(c[1], c[2], out, y, head, tail)
        _divide_rows(c, out, y, tail, rows)
    if work.orders[SEASONAL + MA]:
        for t in range(work.period, len(out)):
            for j in range(1, min(work.orders[SEASONAL + MA], t // work.period) + 1):
                out[t] -= work.factors[SEASONAL + MA, j] * out[t - j * work.period]


@reordered
def _weigh_first_order(phi: float, x: Floats, dual: Floats) -> tuple[float, float]:
    """`_weigh` in one pass, for a tridiagonal Γ⁻¹. Also returns half the derivative by φ."""
    last = len(x) - 1
    if not last:
        dual[0] = (1 - phi * phi) * x[0]
        return dual[0] * x[0], -phi * x[0] * x[0]
    dual[0], dual[last] = x[0] + phi * x[1], x[last] + phi * x[last - 1]
    rss, slope = dual[0] * x[0] + dual[last] * x[last], x[0] * x[1]
    for t in range(last - 1):
        before, here, after = x[t], x[t + 1], x[t + 2]
        shock, next_shock = here + phi * before, after + phi * here
        dual[t + 1] = weighed = shock + phi * next_shock
        rss += weighed * here
        slope += next_shock * here
    return rss, slope


@inner
def _weigh(work: Work, x: Floats, dual: Floats) -> float:
    """Set dual = Γ⁻¹x and return x′Γ⁻¹x. Leaves φ(B)x and Gx in `work.spare`.

    By Gohberg and Semencul, x′Γ⁻¹x = |φ(B)x|² − |Gx|², where G is the p × p lower-triangular
    Toeplitz matrix whose first column is φ's coefficients reversed.
    """
    p, phi, rows = work.p, work.polynomials[AR], len(x)
    shocks, head = work.spare[0][:rows], work.spare[1][:p]
    shocks[0] = x[0]
    _combine(shocks[1:], x[1:], phi[1], x)
    for lag in range(2, p + 1):
        if phi[lag] != 0:
            _add(shocks[lag:], phi[lag], x)
    dual[rows - 1] = shocks[rows - 1]
    _combine(dual[: rows - 1], shocks, phi[1], shocks[1:])
    for lag in range(2, p + 1):
        if phi[lag] != 0:
            _add(dual[: rows - lag], phi[lag], shocks[lag:])
    for k in range(p):
        head[k] = _dot(phi[p - k : p + 1], x)
        _add(dual[: k + 1], -head[k], phi[p - k :])
    return _dot(x, dual)


@inner
def _regress(work: Work, column: int, rows: int, reach: int, weight: float) -> float:
    """Take the earlier columns out of this one. Return weight·log RSS, and add its AR slopes.

    The first q columns end at `reach`.
    """
    p = work.p
    x, dual, basis = work.x[column][:rows], work.dual[column][:rows], work.basis[column]
    _fill(basis, 0.0)
    basis[column] = 1.0
    explained = 0.0
    for j in range(column):
        if work.rss[j] > 0:
            end = reach if j < work.q else rows
            slope = _dot(x[:end], work.dual[j]) / work.rss[j]
            _add(x[:end], -slope, work.x[j])
            _add(basis, -slope, work.basis[j])
            explained += slope * slope * work.rss[j]

    if p > 1:
        rss, slope = _weigh(work, x, dual), 0.0
    else:
        rss, slope = _weigh_first_order(work.polynomials[AR, 1] if p else 0.0, x, dual)
    if not rss > 1e-18 * explained:
        work.rss[column] = 0.0
        return inf if weight else 0.0
    work.rss[column] = rss
    if not weight:
        return 0.0
    shocks, head = work.spare[0][:rows], work.spare[1][:p]
    for lag in range(1, p + 1):
        if lag % work.period <= work.orders[AR]:
            if p > 1:
                slope = _dot(shocks[lag:], x) - _dot(head[p - lag :], x)
            work.slopes[AR, lag] += 2 * weight / rss * slope
    return weight * log(rss)


@inner
def _impulse_response(work: Work, rows: int) -> int:
    """Follow that of 1/θ(B) in the first column until it has died out. Return how far that is."""
    span = 2 * work.q + work.p
    reach = min(rows, 32 + 2 * work.q + span)
    while True:
        impulse = work.x[0][:reach]
        _divide(work, impulse, work.pulse)
        head, tail = impulse[:span], impulse[reach - span :]
        left = _dot(tail, tail)
        if reach == rows or left < _DIED_OUT:
            return reach
        decay = log(left / _dot(head, head)) / (reach - span)
        further = 1.1 * log(_DIED_OUT / left) / decay + LANES if decay < 0 else rows
        reach = int(min(rows, reach + further))


@inner
def _deviance(work: Work, n: int, pacf: Floats, gradient: Floats) -> float:
    """The deviance and its gradient. Leaves the regression at these values in `work`."""
    p, q = work.p, work.q
    rows, last = n + q, q + len(work.data) - 1
    _expand(work, pacf)
    _fill(work.slopes[AR], 0.0)
    _fill(work.slopes[MA], 0.0)

    total = 0.0
    for column in range(p):  # −log|Γ⁻¹|, which is the same for p rows as for any more
        _fill(work.x[column][:p], 0.0)
        work.x[column, column] = 1.0
        total += _regress(work, column, p, p, -1.0)

    reach = _impulse_response(work, rows) if q else 0  # the presample columns are its shifts
    gain = _sum(work.polynomials[MA])
    for column in range(last + 1):
        end, weight = (reach, 1.0) if column < q else (rows, n if column == last else 0.0)
        x = work.x[column][:end]
        if column == q and work.drift and gain > 1e-6:
            _fill(x, 1 / gain)  # the rest of a filtered constant lies in the presample columns
        elif column >= q:
            _divide(work, x, work.data[column - q])
        elif column:
            x[0] = 0.0
            _copy(x[1:], work.x[column - 1])
        total += _regress(work, column, end, reach, weight)
        if weight and q:
            twice = work.spare[0][:end]
            _divide(work, twice, x)
            for lag in range(1, q + 1):
                if lag % work.period <= work.orders[MA]:
                    slope = _dot(work.dual[column][lag:end], twice)
                    work.slopes[MA, lag] -= 2 * weight / work.rss[column] * slope
    _gradient(work, pacf, gradient)
    return total


@inner
def _gradient(work: Work, pacf: Floats, gradient: Floats) -> None:
    """From `work.slopes`. The polynomials are linear in each pacf, so a unit step is exact."""
    for i in range(len(pacf), -1, -1):
        if i < len(pacf):
            kept = pacf[i]
            pacf[i] += 1.0
            _expand(work, pacf)
            pacf[i] = kept
        moved = _dot(work.slopes[AR], work.polynomials[AR])
        moved += _dot(work.slopes[MA], work.polynomials[MA])
        if i == len(pacf):
            base = moved
        else:
            gradient[i] = moved - base
    _expand(work, pacf)


@reordered
def _whittle(
    p: int, n: int, power: Singles, cosines: Singles, pacf: Floats, gradient: Floats
) -> float:
    """n·log Σ power·|φ|²/|θ|² and its gradient, for one or two AR terms and as many MA terms.

    With partial autocorrelations r and s, a factor's squared gain at the cosine x is
    (1 − s)²·(x − r)² + (1 + s)²·(1 − x²).
    """
    r, s = pacf[0], pacf[1] if p > 1 else 0.0
    u, v = pacf[p], pacf[p + 1] if len(pacf) > p + 1 else 0.0
    if len(pacf) == 2:
        return _whittle_first_order(n, power, cosines, float32(r), float32(u), gradient)
    ar_near, ar_far, ma_near, ma_far = (1 - s) ** 2, (1 + s) ** 2, (1 - v) ** 2, (1 + v) ** 2
    rss = a0 = a1 = a2 = m0 = m1 = m2 = 0.0
    for j in range(len(power)):
        x = np.float64(cosines[j])
        sine, from_r, from_u = 1 - x * x, x - r, x - u
        r_squared, u_squared = from_r * from_r, from_u * from_u
        inverse = 1 / (ma_near * u_squared + ma_far * sine + _LEAST_GAIN)
        above = power[j] * inverse
        term = above * (ar_near * r_squared + ar_far * sine + _LEAST_GAIN)
        rss, below = rss + term, term * inverse
        a0, a1, a2 = a0 + above * sine, a1 + above * from_r, a2 + above * r_squared
        m0, m1, m2 = m0 + below * sine, m1 + below * from_u, m2 + below * u_squared
    _chain(gradient[:p], s, a0, a1, a2, n / rss)
    _chain(gradient[p:], v, m0, m1, m2, -n / rss)
    return n * log(rss)


@reordered
def _whittle_first_order(
    n: int, power: Singles, cosines: Singles, r: float, u: float, gradient: Floats
) -> float:
    """The same for one term of each, whose broad optima single precision is enough to find."""
    rss = by_r = by_u = float32(0)
    for j in range(len(power)):
        x = cosines[j]
        sine, from_r, from_u = _ONE - x * x, x - r, x - u
        inverse = _ONE / (from_u * from_u + sine)
        above = power[j] * inverse
        term = above * (from_r * from_r + sine)
        rss, by_r, by_u = rss + term, by_r + above * from_r, by_u + term * inverse * from_u
    gradient[0], gradient[1] = -2 * n * by_r / rss, 2 * n * by_u / rss
    return n * log(np.float64(rss))


@inner
def _chain(out: Floats, s: float, by0: float, by1: float, by2: float, weight: float) -> None:
    """The derivatives by r and s, from the weighted sums of 1 − x², x − r and (x − r)²."""
    out[0] = -2 * weight * (1 - s) ** 2 * by1
    if len(out) > 1:
        out[1] = 2 * weight * ((1 + s) * by0 - (1 - s) * by2)


@inner
def _descend(
    work: Work, n: int, search: Search, s: int, bar: float, power: Singles, cosines: Singles
) -> float:
    """Move optimum s downhill by BFGS and return its deviance. Give up if `bar` is out of reach.

    The deviance is Whittle's if there is any `power`, and otherwise exact.
    """
    angles, inverse, k = search.angles[s], search.inverses[s], search.angles.shape[1]
    pacf, gradient, trial = search.scratch[0], search.scratch[1], search.scratch[2]
    step, change, image = search.scratch[3], search.scratch[4], search.scratch[5]
    _fill(step, 0.0)
    value, descent, length = inf, 0.0, 0.0
    tolerance = search.tolerance * (10 if len(power) else 1)
    for _ in range(100 * (k + 1)):
        for i in range(k):
            pacf[i] = EDGE * sin(angles[i] + length * step[i])
        if len(power):
            tried = _whittle(work.p, n, power, cosines, pacf, trial)
        else:
            tried = _deviance(work, n, pacf, trial)
        if not tried < value - 1e-4 * length * descent:
            if length * descent < 0.1 * tolerance:
                break
            shrink = 0.5 * length * descent / (tried - value + length * descent)
            length *= shrink if shrink > 0.05 else 0.05
            continue
        value = tried
        _add(angles, length, step)
        for i in range(k):
            trial[i] *= EDGE * cos(angles[i])
            change[i] = trial[i] - gradient[i]
            gradient[i] = trial[i]
        bend = length * _dot(step, change)
        if length and bend > 1e-3 * length * descent:
            for i in range(k):
                image[i] = _dot(inverse[i], change) * length / bend
            stretch = length * (length + _dot(change, image)) / bend
            for i in range(k):
                _add(inverse[i], stretch * step[i] - image[i], step)
                _add(inverse[i], -step[i], image)
        elif length:  # no curvature along the step: go further that way
            for i in range(k):
                _add(inverse[i], 2 * step[i] / descent, step)
        for i in range(k):
            step[i] = -_dot(inverse[i], gradient)
        descent = -_dot(step, gradient)  # twice the fall that a quadratic promises
        if not descent > 2 * tolerance or value - 5 * descent > bar:
            break
        length = min(1.0, 0.3 / sqrt(_dot(step, step)))
    return value


@inner
def _roots_beyond(work: Work, modulus: float) -> bool:
    """Whether the AR and MA factors' roots all exceed a modulus, by Durbin–Levinson backwards."""
    c = work.spare[0]
    for f in range(2):
        power = 1.0
        for k in range(1, work.orders[f] + 1):
            power *= modulus
            c[k] = work.factors[f, k] * power
        for k in range(work.orders[f], 0, -1):
            rest = 1 - c[k] * c[k]
            if rest <= 0:
                return False
            for j in range(1, k // 2 + 1):
                c[j], c[k - j] = (c[j] - c[k] * c[k - j]) / rest, (c[k - j] - c[k] * c[j]) / rest
    return True


@inner
def _guess_inverse(work: Work, n: int, search: Search, s: int) -> None:
    """Start BFGS's inverse Hessian. Near white noise, it is flat where AR and MA move together."""
    angles, inverse, flat = search.angles[s], search.inverses[s], 0.03
    for i in range(len(angles)):
        _fill(inverse[i], 0.0)
        inverse[i, i] = 0.25 / n if search.returns else flat
    at = 0
    for f in range(0, 4, 2):
        p, pairs = work.orders[f + AR], min(work.orders[f + AR], work.orders[f + MA])
        for i in range(at, at + pairs):
            # The frequency of a pair of complex roots is the better known the sharper they are.
            rho = min(sin(angles[i + 1]), 0.0) if i == at and pairs > 1 else 0.0
            for a in range(i, i + 2 * p, p):
                for b in range(i, i + 2 * p, p):
                    inverse[a, b] = (inverse[a, b] + flat) * (1 + rho) / (1 - rho)
        at += p + work.orders[f + MA]


@inner
def _twin(search: Search, s: int) -> int:
    """Another optimum in use whose partial autocorrelations are nearly those of s, or −1."""
    for other in range(len(search.gaps)):
        near = other != s and 0 <= search.gaps[other] < inf
        for i in range(search.angles.shape[1]):
            near = near and abs(sin(search.angles[s, i]) - sin(search.angles[other, i])) < 0.01
        if near:
            return other
    return -1


@inlined
def _screen(work: Work, n: int, search: Search, power: Singles, cosines: Singles) -> int:
    """Move the new starts downhill on Whittle's deviance, and keep those that end near the lowest.

    Return the place of the lowest.
    """
    gaps, rough, best, bar = search.gaps, search.rough, -1, inf
    for s in range(len(gaps)):
        rough[s] = inf
        if gaps[s] < 0:
            rough[s] = _descend(work, n, search, s, bar + 2 * MARGIN, power, cosines)
            # With an MA root at the unit circle, the approximation may flatter it too.
            doubtful = abs(sin(search.angles[s, -1])) > 0.99
            gaps[s], bar = inf, min(bar, rough[s] + MARGIN * (1 + doubtful))
    lowest = inf
    for s in range(len(gaps)):
        if rough[s] < bar:
            twin = _twin(search, s)
            kept = s if twin < 0 else twin
            gaps[kept] = 0.0
            if rough[s] < lowest:
                best, lowest = kept, rough[s]
    return best


@inlined
def _search(
    work: Work,
    n: int,
    search: Search,
    starts: Floats,
    turn: int,
    last: int,
    power: Singles,
    cosines: Singles,
) -> tuple[int, float]:
    """Fit the optima that may be the best. Return the best one's place, or −1, and its deviance.

    At turn 0 there is one from every start. Later turns fit the last best and those of its rivals
    that may have caught up, and put new starts in the places of the worst: all of them if there is
    `power` to screen them by, or else, unless the search is screened, the next of a rotation.
    """
    gaps, ages, count, places = search.gaps, search.ages, len(starts), len(search.gaps)
    # Complex roots make many sharp optima, whose ranks change within a few origins.
    cycle = 8 if min(work.orders[AR], work.orders[MA]) > 1 else 20
    first, stop = turn * count // cycle, (turn + 1) * count // cycle
    if not turn or search.screened:
        first, stop = 0, count if not turn or len(power) else 0
    if not turn:
        _fill(gaps, inf)
    for start in range(first, stop):
        worst = 0
        for s in range(places):
            worst = s if gaps[s] > gaps[worst] else worst
        if gaps[worst] > 0:
            _copy(search.angles[worst], starts[start % count])
            _guess_inverse(work, n, search, worst)
            gaps[worst] = -1.0
    if len(power):
        likeliest = _screen(work, n, search, power, cosines)
        last = last if turn else likeliest

    best, lowest = -1, inf
    for j in range(places):
        s = (last + j) % places
        ages[s] += 1
        if gaps[s] <= sqrt(ages[s]):
            # Beside settled optima any new start looks hopeless, so it is followed to its end.
            bar = inf if turn and gaps[s] < 0 else lowest
            gaps[s], ages[s] = _descend(work, n, search, s, bar, power[:0], cosines), 0
            if search.nearest_root > 1 and not _roots_beyond(work, search.nearest_root):
                gaps[s] = inf
            if gaps[s] < lowest:
                best, lowest = s, gaps[s]
    for s in range(places):
        if not ages[s]:
            gaps[s] -= lowest
        if s != best and not gaps[s] > 0.01:  # it has run into the best
            gaps[s] = inf
    return best, lowest


@inner
def _add_estimates(work: Work, out: Floats, weight: float) -> None:
    """Add the regressors' slopes and the ARMA terms, with statsmodels' signs."""
    q, regressors = work.q, len(work.data) - 1
    _add(out[:regressors], -weight, work.basis[q + regressors][q:])
    at = regressors
    for f in range(4):
        for k in range(1, work.orders[f] + 1):
            out[at] += weight * work.factors[f, k] * (1 if f % 2 == MA else -1)
            at += 1


@inner
def _add_shocks(work: Work, column: int, out: Floats, weight: float) -> None:
    """Add the shocks expected given a column, scaled so that their squares sum to its RSS."""
    p, q, phi = work.p, work.q, work.polynomials[AR]
    shocks, x = work.spare[0][: len(out)], work.x[column]
    _copy(shocks, x[q:])
    for lag in range(1, p + 1):
        first = max(lag - q, 0)
        _add(shocks[first:], phi[lag], x[q + first - lag :])
    for t in range(p - q - 1, -1, -1):  # these have no p rows before them
        shocks[t] = work.dual[column, q + t] - _dot(phi[1 : p + 1], shocks[t + 1 :])
    _add(out, weight * sqrt(work.rss[column] / (_dot(shocks, shocks) + 1e-300)), shocks)


@inlined
def _infer(
    work: Work, n: int, pacf: Floats, details: Details, slot: int, scores: Floats, gradient: Floats
) -> None:
    """Fill in a row of Details by differences of the gradient. `work` must come in at `pacf`.

    Forward differences are accurate enough for two terms. With more, the Hessian can be nearly
    singular, and they are central.
    """
    q, regressors, k = work.q, len(work.data) - 1, len(pacf)
    estimate, residuals = details.estimate[slot], details.residuals[slot][:n]
    jacobian, hessian = details.jacobian[slot], details.hessian[slot]
    sides, h = (2, (1 - EDGE) / 5) if k > 2 else (1, 1e-8)
    last = q + regressors
    precision = n / work.rss[last]

    _fill(estimate, 0.0)
    _add_estimates(work, estimate, 1.0)
    _add_shocks(work, last, residuals, 1.0)
    _gradient(work, pacf, gradient)
    for i in range(regressors + k):
        _fill(scores[i][:n], 0.0)
        if i < regressors:
            _add_shocks(work, q + i, scores[i][:n], 1.0)
            _copy(jacobian[i][:regressors], work.basis[q + i][q:])
            hessian[i, i] = work.rss[q + i] * precision
        elif sides == 1:
            _add(hessian[i][regressors:], -0.5 / h, gradient)
            _add(jacobian[i], -1 / h, estimate)
            _add(scores[i][:n], 1 / h, residuals)
    for j in range(regressors):
        if not work.rss[q + j]:
            estimate[j] = np.nan

    for i in range(k):
        kept, row = pacf[i], regressors + i
        for side in range(sides):
            pacf[i], weight = kept + (-h if side else h), (-1 if side else 1) / (sides * h)
            _deviance(work, n, pacf, gradient)
            _add(hessian[row][regressors:], weight / 2, gradient)
            _add_estimates(work, jacobian[row], weight)
            _add_shocks(work, last, scores[row][:n], -weight)
        pacf[i] = kept
    for i in range(regressors + k):
        score = scores[i][:n]
        for t in range(n):
            score[t] *= residuals[t] * precision
        for j in range(i + 1):
            details.outer[slot, i, j] = details.outer[slot, j, i] = _dot(score, scores[j])


@inner
def _load(work: Work, windows: Windows, i: int, difference: Floats, level: Floats) -> int:
    """Set `work.data` to a window's differences, and return how many there are.

    `level` gets the log prices, or as many of the last as a forecast needs.
    """
    end, size, q, lags = windows.ends[i], windows.sizes[i], work.q, len(difference) - 1
    ret, height = windows.ret[end - size : end], windows.anchors[i]
    level[size] = height
    for t in range(size - 1, size - (lags or size + 1), -1):
        height -= ret[t]
        level[t] = height
    n = size + 1 - max(lags, 1)
    series = work.data[-1][q : q + n]
    if lags:  # the returns are differenced once already
        _copy(series, ret[size - n :])
    else:
        _copy(series, level[1:])
    weight = 1.0
    for lag in range(1, lags):
        weight += difference[lag]
        if weight:
            _add(series, weight, ret[size - n - lag :])
    for j in range(len(windows.regressors)):
        _copy(work.data[-2 - j][q : q + n], windows.regressors[-1 - j][end - n :])
    return n


@inner
def _forecast(work: Work, n: int, future: Floats, difference: Floats, level: Floats) -> None:
    """Extend the autoregression x, and from it `level`, whose last rows are to be filled."""
    p, q, steps, regressors = work.p, work.q, len(future), len(work.data) - 1
    last, x, drift = q + regressors, work.x[q + regressors], regressors - future.shape[1]
    for step in range(steps):
        t, ahead = n + q + step, len(level) - steps + step
        x[t] = 0.0
        for lag in range(1, p + 1):
            x[t] -= work.polynomials[AR, lag] * x[t - lag]
        value = 0.0
        for lag in range(q + 1):
            value += work.polynomials[MA, lag] * x[t - lag]
        for j in range(regressors):
            known = future[step, j - drift] if j >= drift else 1.0
            if not isfinite(known):
                known = _sum(work.data[j][q : q + n]) / n
            value -= work.basis[last, q + j] * known
        for lag in range(1, len(difference)):
            value -= difference[lag] * level[ahead - lag]
        level[ahead] = value


@njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
def _fit_windows(
    work: Work,
    search: Search,
    windows: Windows,
    difference: Floats,
    starts: Floats,
    spectra: Spectra,
    cosines: Singles,
    found: Found,
    details: Details,
    level: Floats,
    scores: Floats,
) -> None:
    turn, best, slot, steps, pacf = 0, 0, -1, windows.future.shape[1], search.scratch[0]
    tabled = 0  # how many frequencies `cosines` is for
    for i in range(len(windows.ends)):
        n, size = _load(work, windows, i, difference, level), windows.sizes[i]
        slot += windows.detailed[i]
        moved = windows.ends[i] - windows.ends[i - 1]
        if windows.tickers[i] != windows.tickers[i - 1] or moved > WARM_ROWS:
            turn = 0
        series = work.data[-1][work.q : work.q + n]
        squares = _dot(series, series)
        tss = squares - _sum(series) ** 2 / n
        if tss < 1e-13 * squares + 1e-24:
            found.loglik[i], turn = inf, 0
            continue
        own = starts[min(i, len(starts) - 1)]
        power = spectra.power[spectra.slots[i]][: spectra.counts[i]]
        if len(power) and len(power) != tabled:
            tabled = len(power)
            for j in range(tabled):
                cosines[j] = cos(pi * (j + 1) / tabled)
        best, deviance = _search(work, n, search, own, turn, best if turn else 0, power, cosines)
        if best < 0:
            found.loglik[i], turn = -inf, 0
            continue
        turn += 1
        elsewhere = False  # whether `work` was left at other values than the best
        for j in range(len(pacf)):
            found.angles[i, j] = search.angles[best, j]
            elsewhere |= pacf[j] != EDGE * sin(found.angles[i, j])
            pacf[j] = EDGE * sin(found.angles[i, j])
        if elsewhere:
            _deviance(work, n, pacf, search.scratch[1])
        found.loglik[i] = -0.5 * (deviance + n * (1 + log(2 * pi / n)))
        _forecast(work, n, windows.future[i], difference, level[: size + 1 + steps])
        for step in range(steps):
            found.forecast[i, step] = level[size + 1 + step] - level[size]
        if windows.detailed[i]:
            details.tss[slot] = tss
            _infer(work, n, pacf, details, slot, scores, search.scratch[1])


def _aligned(count: int, length: int) -> Floats:
    """Rows of zeros that each begin a cache line, which speeds the vector loops."""
    length += -length % 8
    block = np.zeros(count * length + 8)
    return block[-block.ctypes.data % 64 // 8 :][: count * length].reshape(count, length)


@njit(cache=True, nogil=True, no_cfunc_wrapper=True)
def _centre(ret: Floats, ends: Ints, sizes: Ints, rows: Singles) -> None:
    """Begin each row with a window's returns, less their mean."""
    for i in range(len(rows)):
        window, row = ret[ends[i] - sizes[i] : ends[i]], rows[i]
        mean = _sum(window) / len(window)
        for t in range(len(window)):
            row[t] = window[t] - mean


@njit(cache=True, nogil=True, no_cfunc_wrapper=True)
def _square(waves: NDArray[np.complex64], slots: Ints, power: Singles) -> None:
    """Put each row's power at the frequencies above zero in its slot."""
    for i in range(len(waves)):
        row, out = waves[i][1:], power[slots[i]]
        for j in range(len(row)):
            out[j] = row[j].real * row[j].real + row[j].imag * row[j].imag
        out[len(row) - 1] /= 2  # π alone has no mirror image


def _spectra(windows: Windows, screened: bool) -> Spectra:
    """A periodogram for each fresh fit, and then for one origin in SCREEN_EVERY.

    A window is padded with zeros to a length that depends on its own size alone.
    """
    fresh = np.diff(windows.tickers, prepend=-1) != 0
    fresh |= np.diff(windows.ends, prepend=0) > WARM_ROWS
    place = np.arange(len(fresh))
    due = screened & ((place - np.maximum.accumulate(place * fresh)) % SCREEN_EVERY == 0)
    slots, counts = due.cumsum() * due, (windows.sizes + 255) // 256 * 128 * due
    power = np.zeros((due.sum() + 1, counts.max(initial=0)), float32)
    for count in np.unique(counts[due]).tolist():
        alike = np.flatnonzero(counts == count)
        for some in np.array_split(alike, len(alike) // 64 + 1):
            rows = np.zeros((len(some), 2 * count), float32)
            _centre(windows.ret, windows.ends[some], windows.sizes[some], rows)
            _square(rfft(rows), slots[some], power)
    return Spectra(slots, counts, power)


def fit_windows(
    windows: Windows,
    orders: tuple[int, int, int, int],
    period: int,
    drift: bool,
    difference: Floats,
    starts: Floats,
    tolerance: float,
    nearest_root: float,
    screened: bool,
) -> tuple[Found, Details]:
    """Fit one model in each window.

    `orders` are the four factors' and `difference` is the differencing polynomial. `starts` holds
    angles, as (origins or 1, starts, ARMA terms). Only the models that `_whittle` covers
    can be `screened`.
    """
    p, q = orders[AR] + period * orders[SEASONAL + AR], orders[MA] + period * orders[SEASONAL + MA]
    count, steps, exog = windows.future.shape
    regressors = drift + exog
    _, optima, k = starts.shape
    optima *= 2 if screened else 1  # all the starts may come beside the optima so far
    width, terms = int(windows.sizes.max(initial=0)), regressors + k
    rows, columns = width + q + steps + 1, max(p, q + regressors + 1)
    detailed = int(windows.detailed.sum())
    factors = np.zeros((4, 6))
    factors[:, 0] = 1.0
    work = Work(
        np.array(orders, np.int64),
        period,
        drift,
        p,
        q,
        factors,
        polynomials=np.zeros((2, max(p, q) + 1)),
        slopes=np.zeros((2, max(p, q) + 1)),
        data=_aligned(regressors + 1, rows),
        x=_aligned(columns, rows),
        dual=_aligned(columns, rows),
        rss=np.zeros(columns),
        basis=np.zeros((columns, columns)),
        spare=_aligned(2, rows),
        pulse=_aligned(1, rows)[0],
    )
    work.pulse[0] = 1.0
    work.data[: int(drift), q:] = 1.0
    search = Search(
        tolerance,
        nearest_root,
        returns=len(difference) == 2,
        screened=screened,
        angles=np.zeros((optima, k)),
        inverses=np.zeros((optima, k, k)),
        gaps=np.zeros(optima),
        ages=np.zeros(optima),
        rough=np.zeros(optima),
        scratch=np.zeros((6, k)),
    )
    found = Found(
        loglik=np.zeros(count),
        angles=np.zeros((count, k)),
        forecast=np.full((count, steps), np.nan),
    )
    details = Details(
        estimate=np.full((detailed, terms), np.nan),
        jacobian=np.zeros((detailed, terms, terms)),
        hessian=np.zeros((detailed, terms, terms)),
        outer=np.zeros((detailed, terms, terms)),
        residuals=np.zeros((detailed, windows.sizes[windows.detailed].max(initial=0))),
        tss=np.full(detailed, np.nan),
    )
    level, scores = np.zeros(rows), _aligned(terms, rows)
    spectra = _spectra(windows, screened)
    cosines = _aligned(1, spectra.power.shape[1])[0].view(float32)
    _fit_windows(
        work, search, windows, difference, starts, spectra, cosines, found, details, level, scores
    )
    return found, details
