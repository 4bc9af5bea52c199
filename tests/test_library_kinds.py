"""The kinds over statsmodels, against statsmodels called by hand."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.tsa.forecasting.theta import ThetaModel

import lagbook
from tests.book import sample

BARS = sample("IBM").tail(300)


@pytest.mark.parametrize(
    ("settings", "fitted"),
    [
        ({"kind": "rlm"}, lambda y, x: sm.RLM(y, x).fit()),
        (
            {"kind": "rlm", "norm": "tukey"},
            lambda y, x: sm.RLM(y, x, sm.robust.norms.TukeyBiweight()).fit(),
        ),
        ({"kind": "quantile", "quantile": 0.1}, lambda y, x: sm.QuantReg(y, x).fit(0.1)),
    ],
)
@pytest.mark.parametrize("intercept", [True, False])
def test_regressions(settings, fitted, intercept):
    price = BARS.adj_close.to_numpy()
    ret = np.log(price[1:] / price[:-1])  # to the last bit, which QuantReg's iterations magnify
    x = sm.add_constant(ret[:, None]) if intercept else ret[:, None]
    expected = fitted(ret[1:], x[:-1])
    result = lagbook.fit(BARS, formula="ret ~ lag(ret)" + " - 1" * (not intercept), **settings)
    assert list(result.coefficients.term) == ["intercept"] * intercept + ["lag(ret)"]
    assert_allclose(result.coefficients.estimate, expected.params, rtol=1e-8)
    assert_allclose(result.coefficients.std_error, expected.bse, rtol=1e-8)
    assert_allclose(result.forecasts.ret[0], x[-1] @ expected.params, rtol=1e-8)


def test_ets_of_the_log_price():
    level = 100 * np.log(BARS.adj_close.to_numpy()[1:])
    expected = sm.tsa.ETSModel(level).fit(disp=False)
    result = lagbook.fit(BARS, "ets", trend="none")
    assert_allclose(result.forecasts.ret, (expected.forecast(1)[0] - level[-1]) / 100, atol=1e-6)
    assert_allclose(result.coefficients.estimate, expected.params[:1], atol=1e-3)


def test_theta_of_a_target():
    expected = ThetaModel(
        np.log(BARS.volume.to_numpy()), period=5, use_test=False, method="additive"
    )
    result = lagbook.fit(BARS, "theta", target="log(volume)", season=5)
    assert_allclose(result.forecasts.value, expected.fit().forecast(5).iloc[[0, 4]], atol=1e-3)
