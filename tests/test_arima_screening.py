"""Screening ARIMA's starts on Whittle's approximation."""

import numpy as np
import pytest
from numba import njit
from scipy.signal import freqz
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

from lagbook.kernels import arima as kernel
from lagbook.models import arima_order
from tests.test_arima import fit, oracle, panel_of, parameters, simulate


@njit
def whittle(*arguments):
    """The kernel's own function can be called from compiled code only."""
    return kernel._whittle(*arguments)


def polynomial(pacf):
    r, s = [*pacf, 0][:2]
    return [1, -r * (1 - s), -s]


@pytest.mark.parametrize(("p", "q"), [(1, 1), (2, 1), (1, 2), (2, 2)])
def test_whittles_deviance_weights_the_periodogram_by_the_filters_gain(p, q):
    rng = np.random.default_rng(p + 2 * q)
    power, pacf = rng.exponential(size=64), rng.uniform(-0.9, 0.9, p + q)
    frequencies = np.arange(1, 65) * np.pi / 64

    def expected(pacf):
        gain = np.abs(freqz(polynomial(pacf[:p]), polynomial(pacf[p:]), frequencies)[1])
        return 128 * np.log(power @ gain**2)

    gradient = np.zeros(p + q)
    found = whittle(p, 128, np.float32(power), np.float32(np.cos(frequencies)), pacf, gradient)
    assert found == pytest.approx(expected(pacf), rel=1e-6)
    np.testing.assert_allclose(gradient, approx_fprime(pacf, expected, centered=True), rtol=1e-4)


@pytest.mark.parametrize("order", [(1, 1, 1), (2, 1, 1), (1, 1, 2), (2, 1, 2)])
def test_screened_starts_reach_maxima_as_high_as_exact_ones(order, monkeypatch):
    noise = np.random.default_rng(0).standard_t(4, (100, 600)) / 100
    shaped = [simulate(seed, 600, [0.9 - seed / 11], [seed % 5 / 2.2 - 0.9]) for seed in range(20)]
    panel = panel_of(*noise, *shaped)
    screened = fit(panel, order=order).loglik
    monkeypatch.setattr(arima_order, "MOST_SCREENED", 0)
    gain = screened - fit(panel, order=order).loglik
    assert gain.mean() > 0
    assert np.mean(gain > -0.01) >= 0.9


def test_a_backtest_goes_on_as_its_window_grows_long_enough_to_screen():
    ret = simulate(1, 270, [0.6], [0.3])
    fits = fit(panel_of(ret), origins=40)
    assert fits.n.tolist() == list(range(231, 271))
    fresh = fit(panel_of(*(ret[:n] for n in fits.n)))
    np.testing.assert_allclose(fits.loglik, fresh.loglik, atol=1e-3)


def test_the_standard_errors_of_two_terms_equal_those_of_a_numerical_hessian():
    ret = 100 * simulate(2, 1000, [0.9], [-0.8])
    fits = fit(panel_of(ret), errors="classical")
    hessian = approx_hess3(parameters(fits), oracle(ret, (1, 1, 1)).loglike, 1e-4)
    expected = np.sqrt(np.linalg.inv(-hessian).diagonal())[:-1]
    np.testing.assert_allclose(fits.std_error[0], expected, rtol=1e-3)
