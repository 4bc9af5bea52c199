"""ARIMA against statsmodels, simulations and awkward input."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.tools.numdiff import approx_fprime, approx_hess3
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import kpss

import lagbook
from lagbook.models.arima import Arima
from lagbook.models.base import MIN_ROWS, Origins, Panel, Status
from tests.shared import SAMPLE

HORIZONS = np.array([1, 2, 7])
TWO_TERMS = "lag(market) + lag(hl_range)"


@pytest.fixture(scope="module")
def stocks():
    bars = pd.read_csv(SAMPLE).sort_values("Date")
    return {name: np.diff(np.log(g["Adj Close"].to_numpy())) for name, g in bars.groupby("Ticker")}


def panel_of(*series, design=None):
    offsets = np.cumsum([0, *map(len, series)])
    price = np.concatenate([50 * np.exp(np.nancumsum(ret)) for ret in series])
    return Panel(offsets, np.concatenate(series), price, design=design)


def design_of(regressors, rows):
    """regressors[t] explains ret[t], and goes on past the last row."""
    return np.stack([regressors[step + 1 :][:rows] for step in range(HORIZONS[-1])], axis=1)


def fit(panel, origins=1, every=1, **options):
    rows = (panel.offsets[1:, None] - np.arange(origins, 0, -1)).ravel()
    return Arima(**options).fit(panel, Origins(rows, np.arange(len(rows)) % every == 0), HORIZONS)


def simulate(seed, n, ar=(), ma=()):
    noise = np.random.default_rng(seed).normal(0, 0.01, n + 200)
    return lfilter([1, *ma], [1, *np.negative(ar)], noise)[200:]


def oracle(series, order, drift=True, seasonal=None, exog=None):
    """statsmodels' model of a series that is already differenced, with its Kalman filter exact."""
    P, _, Q, s = seasonal or (0, 0, 0, 0)
    model = ARIMA(
        series,
        exog,
        order=(order[0], 0, order[2]),
        seasonal_order=(P, 0, Q, s),
        trend="c" if drift else "n",
    )
    model.ssm.tolerance = 0
    return model


def parameters(fits):
    return np.r_[fits.estimate[0, fits.used[0]], np.square(fits.residuals[0]).sum() / fits.n[0]]


@pytest.mark.parametrize(
    ("order", "drift", "seasonal"),
    [
        ((0, 1, 0), True, None),
        ((0, 1, 0), False, None),
        ((1, 1, 1), True, None),
        ((1, 1, 1), False, None),
        ((3, 1, 0), True, None),
        ((0, 1, 3), True, None),
        ((2, 1, 2), True, None),
        ((4, 1, 1), True, None),
        ((5, 1, 5), True, None),
        ((1, 0, 0), True, None),
        ((2, 0, 1), True, None),
        ((1, 2, 1), True, None),
        ((0, 2, 2), True, None),
        ((1, 1, 1), True, (1, 0, 1, 5)),
        ((2, 1, 0), True, (2, 0, 0, 3)),
        ((0, 1, 1), False, (0, 1, 1, 5)),
        ((1, 0, 0), True, (1, 1, 2, 4)),
    ],
)
@pytest.mark.parametrize("ticker", ["IBM", "GOOG"])
def test_likelihood_and_forecasts_equal_statsmodels(stocks, ticker, order, drift, seasonal):
    panel, window = panel_of(stocks[ticker]), 600
    fits = fit(panel, order=order, drift=drift, seasonal=seasonal, window=window)

    lags = [1] * order[1] + ([seasonal[3]] * seasonal[1] if seasonal else [])
    stages = [np.log(panel.price[-window - bool(lags) :])]
    for lag in lags:
        stages.append(stages[-1][lag:] - stages[-1][:-lag])
    theirs = oracle(stages[-1], order, drift and order[1] < 2, seasonal).filter(parameters(fits))
    path = theirs.forecast(7)
    for lag, stage in zip(lags[::-1], stages[-2::-1], strict=True):
        extended = list(stage[-lag:])
        for change in path:
            extended.append(extended[-lag] + change)
        path = np.array(extended[lag:])

    assert fits.status[0] == Status.OK
    assert fits.n[0] == len(stages[-1])
    assert fits.parameters[0] == len(theirs.params) - 1
    assert fits.tss[0] == pytest.approx(stages[-1].var() * fits.n[0])
    assert fits.loglik[0] == pytest.approx(theirs.llf, rel=1e-9)
    expected = path[HORIZONS - 1] - stages[0][-1]
    np.testing.assert_allclose(fits.forecast[0], expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("order", [(1, 1, 1), (2, 1, 0), (2, 1, 2), (2, 0, 1), (1, 2, 1)])
def test_the_maximum_is_no_lower_than_statsmodels(stocks, order):
    panel = panel_of(*stocks.values())
    fits = fit(panel, order=order, window=400)
    for end, n, loglik in zip(panel.offsets[1:], fits.n, fits.loglik, strict=True):
        series = np.diff(np.log(panel.price[:end][-n - order[1] :]), order[1])
        with warnings.catch_warnings(record=True):
            theirs = oracle(100 * series, order, order[1] < 2).fit(cov_type="none")
        assert loglik > theirs.llf + n * np.log(100) - 0.01


def test_residuals_are_the_one_step_errors(stocks):
    fits = fit(panel_of(stocks["IBM"]), order=(3, 1, 0))
    theirs = oracle(stocks["IBM"][-1000:], (3, 1, 0)).filter(parameters(fits))
    np.testing.assert_allclose(fits.residuals[0, 3:], theirs.resid[3:], rtol=1e-3)


@pytest.mark.parametrize("seasonal", [None, (1, 0, 1, 5)])
def test_exog_equals_statsmodels(seasonal):
    x = np.random.default_rng(1).normal([0, 3], [0.01, 2], (520, 2))
    ret = simulate(2, 500, [0.6], [0.3]) + x[:500] @ [0.5, 0.002]
    design = design_of(x, 500)
    design[-1, 1:, 0] = np.nan
    fits = fit(panel_of(ret, design=design), exog=TWO_TERMS, seasonal=seasonal)

    theirs = oracle(ret[1:], (1, 1, 1), True, seasonal, x[1:500]).filter(parameters(fits))
    future = x[500:507].copy()
    future[1:, 0] = x[1:500, 0].mean()
    assert fits.terms[:5] == ["drift", "lag(market)", "lag(hl_range)", "ar1", "ma1"]
    assert np.all(
        np.abs(fits.estimate[0, 1:5] - [0.5, 0.002, 0.6, 0.3]) < 3 * fits.std_error[0, 1:5]
    )
    assert fits.loglik[0] == pytest.approx(theirs.llf, rel=1e-9)
    expected = theirs.forecast(7, exog=future).cumsum()[HORIZONS - 1]
    np.testing.assert_allclose(fits.forecast[0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("ar", "ma", "order", "seasonal"),
    [
        ([0.6], [0.3], (1, 1, 1), None),
        ([0.5, -0.4], [0.4, 0.3], (2, 1, 2), None),
        ([0.5], [0, 0, 0, -0.5], (1, 1, 0), (0, 0, 1, 4)),
    ],
)
def test_standard_errors_equal_those_of_a_numerical_hessian(ar, ma, order, seasonal):
    rng = np.random.default_rng(3)
    x = rng.normal(1, 1, (1020, 2)) @ [[1, 0.8], [0, 0.6]]
    shocks = rng.standard_t(5, 1000) * np.exp(0.5 * np.sin(np.arange(1000) / 40))
    ret = lfilter([1, *ma], [1, *np.negative(ar)], shocks) + x[:1000] @ [0.3, -0.2]
    panel = panel_of(ret, design=design_of(x, 1000))
    options = {"order": order, "seasonal": seasonal, "exog": TWO_TERMS}
    classical, robust = fit(panel, errors="classical", **options), fit(panel, **options)

    model, at = oracle(ret[1:], order, True, seasonal, x[1:1000]), parameters(classical)
    inverse = np.linalg.inv(-approx_hess3(at, model.loglike, 1e-4))
    scores = approx_fprime(at, model.loglikeobs, centered=True)
    sandwich = inverse @ scores.T @ scores @ inverse
    np.testing.assert_allclose(classical.std_error[0], np.sqrt(inverse.diagonal())[:-1], rtol=1e-3)
    # Our scores come from the smoothed shocks, which differ in the first few rows.
    np.testing.assert_allclose(robust.std_error[0], np.sqrt(sandwich.diagonal())[:-1], rtol=1e-2)


@pytest.mark.parametrize(("alpha", "beta"), [(0, 0), (0.1, 0.88)])
def test_one_random_walk_in_twenty_has_a_significant_coefficient(alpha, beta):
    ret = np.random.default_rng(4).normal(size=(1000, 1200))
    variance = np.ones(1000)
    for day in ret.T:
        day *= np.sqrt(variance)
        variance = 1 - alpha - beta + alpha * day**2 + beta * variance
    fits = fit(panel_of(*0.01 * ret), order=(1, 1, 0))
    assert 0.03 <= np.mean(np.abs(fits.estimate[:, 1] / fits.std_error[:, 1]) > 1.96) <= 0.08


def test_cancelling_roots_are_not_identified():
    fits = fit(panel_of(*(simulate(seed, 1000, [0.5], [-0.4]) for seed in range(40))))
    apart = np.abs(fits.estimate[:, 1] + fits.estimate[:, 2]) > 0.1
    assert 5 < apart.sum() < 35
    np.testing.assert_array_equal(fits.identified, np.c_[np.ones(40), apart, apart])


@pytest.mark.parametrize("order", [(1, 1, 1), (2, 1, 2)])
def test_warm_fits_are_as_good_as_fresh_ones(stocks, order):
    panel = panel_of(*(ret for ret in stocks.values() if len(ret) > 1250))
    warm = fit(panel, origins=250, order=order).loglik
    rows = (panel.offsets[1:, None] - np.arange(250, 0, -1)).ravel()[::10]
    fresh = Arima(order=order).fit(panel, Origins(rows, rows >= 0), HORIZONS).loglik
    assert np.mean(warm[::10] > fresh - 0.01) >= 0.95


@pytest.mark.parametrize("order", [(1, 1, 1), (2, 0, 2), "auto"])
def test_a_fit_ignores_later_rows_other_tickers_and_detail(stocks, order):
    ibm, options = stocks["IBM"][:400], {"order": order, "window": 380}
    together = fit(panel_of(stocks["AAPL"][:700], ibm, stocks["FB"]), origins=40, **options)
    alone = fit(panel_of(ibm[:-15]), origins=25, every=6, **options)
    np.testing.assert_array_equal(alone.forecast, together.forecast[40:65])
    np.testing.assert_array_equal(alone.std_error, together.std_error[40:65:6])


@pytest.mark.parametrize("order", [(1, 1, 1), (1, 0, 0), (0, 2, 1), "auto"])
def test_short_and_constant_series_get_a_status(order):
    noise = simulate(6, MIN_ROWS)
    fits = fit(panel_of(noise[1:], np.full(99, np.nan), np.zeros(99), noise), order=order)
    assert fits.status.tolist() == [Status.TOO_SHORT, Status.TOO_SHORT, Status.CONSTANT, Status.OK]
    assert np.isfinite(fits.forecast).all(axis=1).tolist() == [False, False, False, True]


def test_steady_growth_is_constant():
    assert fit(panel_of(np.full(500, 0.001))).status[0] == Status.CONSTANT


def test_a_long_season_needs_more_rows():
    fits = fit(panel_of(simulate(7, 62), simulate(7, 63)), order=(0, 1, 0), seasonal=(1, 0, 0, 21))
    assert fits.status.tolist() == [Status.TOO_SHORT, Status.OK]


@pytest.mark.parametrize("order", [(1, 1, 1), (1, 0, 0)])
def test_gaps_are_closed_up(order):
    ret = simulate(8, 300, [0.4])
    gappy = panel_of(np.insert(ret, [0, 150, 150, 290, 300], np.nan))
    gappy.price[-1] = np.nan
    whole, closed = (fit(p, order=order, window=200) for p in (panel_of(ret), gappy))
    np.testing.assert_array_equal(closed.estimate, whole.estimate)
    np.testing.assert_array_equal(closed.forecast, whole.forecast)


def test_a_row_with_a_missing_regressor_is_dropped():
    x, ret = np.random.default_rng(9).normal(size=(320, 2)), simulate(9, 300)
    without = panel_of(np.delete(ret, 100), design=design_of(np.delete(x, 100, axis=0), 299))
    x[100, 1] = np.nan
    fits = fit(panel_of(ret, design=design_of(x, 300)), exog=TWO_TERMS)
    assert fits.n[0] == 298
    np.testing.assert_array_equal(fits.forecast, fit(without, exog=TWO_TERMS).forecast)


@pytest.mark.parametrize(("slope", "shift"), [(2, 1), (0, 1), (0, 0)])
def test_a_dependent_regressor_gets_no_estimate(slope, shift):
    x, ret = np.random.default_rng(10).normal(size=(320, 1)), simulate(10, 300, [0.6], [0.3])
    both = fit(panel_of(ret, design=design_of(np.c_[x, slope * x + shift], 300)), exog=TWO_TERMS)
    one = fit(panel_of(ret, design=design_of(x, 300)), exog=["lag(market)"])
    assert np.isnan(both.estimate[0, 2])
    assert both.identified[0].tolist() == [True, True, False, True, True]
    assert both.parameters[0] == 4
    np.testing.assert_allclose(both.forecast, one.forecast, rtol=1e-6)
    np.testing.assert_allclose(np.delete(both.std_error, 2, axis=1), one.std_error, rtol=1e-4)


def test_auto_differences_as_kpss_asks_but_twice_only_if_returns_are_integrated():
    noise = [simulate(seed, 400, [0.9]) for seed in range(10)]
    series = [*noise, *(np.diff(x) for x in noise), *(x.cumsum() / 100 for x in noise)]
    expected = []
    for ret in series:
        with warnings.catch_warnings(record=True):
            tests = [kpss(np.diff(ret.cumsum(), d), nlags=4)[0] for d in (0, 1)]
        expected.append(next((d for d, value in enumerate(tests) if value <= 0.463), 2))
    assert 2 in expected[:20]  # KPSS takes some stationary returns for integrated ones
    expected[:20] = [min(d, 1) for d in expected[:20]]
    assert set(expected) == {0, 1, 2}
    assert [int(note[8]) for note in fit(panel_of(*series), order="auto").note] == expected


def test_auto_reports_the_order_it_chose():
    ret = simulate(11, 1000, [0.6, -0.5]) + 0.003
    fits = fit(panel_of(ret), order="auto")
    p, d, q = map(int, fits.note[0][6:11].split(","))
    lags = [f"ar{lag + 1}" for lag in range(p)] + [f"ma{lag + 1}" for lag in range(q)]
    theirs = oracle(ret, (p, d, q)).filter(parameters(fits))
    true = fit(panel_of(ret), order=(2, 1, 0))
    assert np.array(fits.terms)[fits.used[0]].tolist() == ["drift", *lags]
    assert fits.loglik[0] == pytest.approx(theirs.llf, rel=1e-9)
    assert fits.loglik[0] - fits.parameters[0] > true.loglik[0] - true.parameters[0] - 0.01


def test_auto_refuses_roots_near_the_unit_circle():
    fits = fit(panel_of(*(simulate(seed, 300) for seed in range(60))), order="auto")
    lags = np.nan_to_num(fits.estimate[:, 1:])
    largest = [np.abs(np.roots([1, *c])).max() for c in (*-lags[:, :5], *lags[:, 5:])]
    assert 0.9 < max(largest) < 1 / 1.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": [6, 1, 1]}, "p is 6, and must be from 0 to 5"),
        ({"order": [1, 3, 1]}, "d is 3"),
        ({"order": [1, 1]}, r"\[p, d, q\]"),
        ({"order": [1.5, 1, 1]}, r"\[p, d, q\]"),
        ({"order": "best"}, '"auto"'),
        ({"seasonal": [1, 0, 1, 252]}, "s is 252"),
        ({"seasonal": [2, 0, 0, 63]}, "at most 65, not 126"),
        ({"exog": "ret[MSFT]"}, "lag it"),
        ({"exog": "lag(ret) - 1"}, "drift = false"),
        ({"exog": "lag(rett)"}, "rett"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(lagbook.InputError, match=message):
        lagbook.fit([1.0, 2.0], "arima", **options)


def test_reading_the_settings_imports_nothing_heavy():
    code = "import sys, lagbook.models.arima; print({'numba', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    pattern=st.lists(st.floats(-2, 2) | st.just(np.nan), min_size=1, max_size=60),
    rows=st.integers(1, 150),
    order=st.tuples(st.integers(0, 5), st.integers(0, 2), st.integers(0, 5)) | st.just("auto"),
    seasonal=st.none()
    | st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 2), st.just(3)),
    drift=st.booleans(),
)
def test_any_series_gets_a_forecast_or_a_status(pattern, rows, order, seasonal, drift):
    fits = fit(panel_of(np.resize(pattern, rows)), order=order, seasonal=seasonal, drift=drift)
    ok = fits.status[0] == Status.OK
    assert np.isfinite(fits.forecast[0]).tolist() == [ok] * len(HORIZONS)
    assert np.isfinite(fits.loglik[0]) == ok
    assert np.isfinite(fits.std_error[fits.used & fits.identified]).all() or not ok
