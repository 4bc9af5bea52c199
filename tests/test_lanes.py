"""The loops that work eight numbers at a time, at every remainder of a length by eight."""

import numpy as np
import pytest
from scipy.signal import lfilter

from lagbook.kernels import linear
from tests.test_arima import fit, oracle, panel_of, parameters, simulate


def walked(values, starts, k, method, penalty=np.nan, intercept=1, window=200):
    """The intercepts and slopes, and the facts, of three neighbouring windows."""
    lo = np.arange(3) + len(starts) - window - 2
    beta, means, facts = np.empty((3, k + 1)), np.empty((3, k + 1)), np.empty((3, 4))
    detailed = np.ones(3, bool)
    linear.walk(
        values, starts, lo, lo + window, detailed, intercept, method, penalty, beta, means, facts
    )
    return beta, facts


def as_lags(series, k):
    return series[::-1].copy(), np.arange(len(series) - k)[::-1].copy()


@pytest.mark.parametrize("k", [1, 2, 6, 7, 8, 9, 15, 16, 50])
def test_an_automatic_ridge_equals_the_normal_equations_at_its_penalty(k):
    series = lfilter([1], [1, -0.5], np.random.default_rng(k).normal(size=300))
    values, starts = as_lags(series, k)
    beta, facts = walked(values, starts, k, linear.RIDGE)
    rows = values[starts[-200:, None] + np.arange(k + 1)]
    y, x = rows[:, 0], rows[:, 1:]
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    inverse = np.linalg.inv(z.T @ z / 200 + 2 * facts[-1, 2] * np.eye(k))
    np.testing.assert_allclose(beta[-1, 1:], inverse @ z.T @ y / 200 / x.std(axis=0), rtol=1e-9)
    assert facts[-1, 3] == pytest.approx(np.trace(inverse @ z.T @ z / 200), rel=1e-9)


@pytest.mark.parametrize("intercept", [0, 1])
@pytest.mark.parametrize("fault", ["none", "far from zero", "early spike", "late spike", "stuck"])
def test_lags_give_the_same_fit_as_a_table_of_them(fault, intercept):
    k, series = 9, np.random.default_rng(0).normal(size=211)
    if fault == "far from zero":
        series += 1e6
    elif fault == "stuck":
        series[4:] = 0.3
    elif fault != "none":
        series[2 if fault == "early spike" else -4] = 1e9
    values, starts = as_lags(series, k)
    table = values[starts[:, None] + np.arange(k + 1)].ravel()
    settings = k, linear.RIDGE, 0.1, intercept
    expected, _ = walked(table, np.arange(len(starts)) * (k + 1), *settings)
    np.testing.assert_allclose(walked(values, starts, *settings)[0], expected, rtol=1e-8)


@pytest.mark.parametrize("ma", [[0.5], [-0.99], [0.4, 0.3], [-1.8, 0.97]])
def test_the_likelihood_is_exact_at_every_remainder_of_the_window(ma):
    ret, order = simulate(3, 128, [], ma), (0, 1, len(ma))
    for n in range(120, 128):
        fits = fit(panel_of(ret[:n]), order=order)
        expected = oracle(ret[:n], order).loglike(parameters(fits))
        assert fits.loglik[0] == pytest.approx(expected, rel=1e-9)
