"""The linear models, through lagbook.fit and lagbook.backtest, against statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, LassoLars, Ridge, lars_path
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

import lagbook
from tests.book import log_returns, sample, trading_days, walk

COVARIANCE = {
    "classical": {},
    "hc3": {"cov_type": "HC3"},
    "hac": {"cov_type": "HAC", "cov_kwds": {"maxlags": 6}},
}


def lagged(series, p):
    return pd.concat([series.shift(k) for k in range(1, p + 1)], axis=1)


def default_terms(ticker):
    wide = sample().pivot(index="date", columns="ticker")
    ret = np.log(wide.adj_close).diff()
    volume = wide.volume[ticker]
    terms = [
        ret[ticker],
        ret.drop(columns=ticker).mean(axis=1),
        np.log(wide.high[ticker] / wide.low[ticker]),
        np.log(volume / volume.rolling(20).mean().shift()),
    ]
    return ret[ticker], sm.add_constant(pd.concat(terms, axis=1).to_numpy())


def assert_same_table(result, ticker, oracle):
    ours = result.coefficients.query("ticker == @ticker")
    for name, theirs in {
        "estimate": oracle.params,
        "std_error": oracle.bse,
        "t": oracle.tvalues,
        "p": oracle.pvalues,
        "ci_low": oracle.conf_int()[:, 0],
        "ci_high": oracle.conf_int()[:, 1],
    }.items():
        assert_allclose(ours[name], theirs, rtol=1e-8, err_msg=name)
    fit = result.fits.query("ticker == @ticker").iloc[0]
    assert_allclose(
        fit[["n", "r2", "adj_r2", "rss", "sigma", "loglik", "aic", "bic", "ljung_box_p"]].astype(
            float
        ),
        [
            *(oracle.nobs, oracle.rsquared, oracle.rsquared_adj, oracle.ssr, oracle.scale**0.5),
            *(
                oracle.llf,
                oracle.aic,
                oracle.bic,
                acorr_ljungbox(oracle.resid, [10]).lb_pvalue.iloc[0],
            ),
        ],
        rtol=1e-8,
    )


@pytest.mark.parametrize("errors", COVARIANCE)
@pytest.mark.parametrize("ticker", ["AAPL", "IBM"])
def test_ols_equals_statsmodels(ticker, errors):
    ret, x = default_terms(ticker)
    result = lagbook.fit(sample(), kind="ols", errors=errors)
    one_day = sm.OLS(ret.to_numpy()[-1000:], x[-1001:-1]).fit(use_t=True, **COVARIANCE[errors])
    assert_same_table(result, ticker, one_day)
    five_days = sm.OLS(ret.rolling(5).sum().to_numpy()[-1000:], x[-1005:-5]).fit()
    forecasts = result.forecasts.query("ticker == @ticker")
    assert_allclose(forecasts.ret, [one_day.params @ x[-1], five_days.params @ x[-1]], rtol=1e-8)
    assert list(forecasts.target.astype(str)) == ["2013-03-04", "2013-03-08"]


@pytest.mark.parametrize("scale", ["return", "price"])
def test_ar_equals_statsmodels(scale):
    bars = sample("MSFT")
    series = bars.adj_close if scale == "price" else log_returns(bars)
    result = lagbook.fit(bars, kind="ar", order=3, scale=scale)
    x = sm.add_constant(lagged(series, 3).to_numpy()[-1000:])
    assert_same_table(
        result, "MSFT", sm.OLS(series.to_numpy()[-1000:], x).fit(use_t=True, cov_type="HC3")
    )
    path = AutoReg(series.to_numpy()[-1003:], 3).fit().forecast(5)
    expected = np.log(path / bars.adj_close.iloc[-1]) if scale == "price" else path.cumsum()
    assert_allclose(result.forecasts.ret, expected[[0, 4]], rtol=1e-8)


@pytest.mark.parametrize("phi", [[0.0], [0.4], [0.3, -0.25, 0.2]])
def test_automatic_ar_order_is_statsmodels_choice(phi):
    noise = np.random.default_rng(1).normal(0, 0.01, 1011)
    ret = sm.tsa.ArmaProcess([1, *(-np.array(phi))]).generate_sample(
        1011, distrvs=lambda size: noise
    )
    chosen = ar_select_order(ret[1:], 10, ic="bic").ar_lags or []
    terms = lagbook.fit(walk("A", 1011, ret=ret), kind="ar").coefficients.term
    assert list(terms) == ["intercept", *(f"ar{k}" for k in chosen)]
    assert len(chosen) == np.count_nonzero(phi)


def standardised_lags(ticker, p=50):
    ret = log_returns(sample(ticker))
    x = lagged(ret, p).to_numpy()[-1000:]
    return ret.to_numpy()[-1000:], (x - x.mean(axis=0)) / x.std(axis=0), x.std(axis=0)


@pytest.mark.parametrize(
    ("method", "penalty"),
    [("ridge", 0.1), ("ridge", "auto"), ("lasso", 5e-4), ("lasso", 1e-5), ("lasso", "auto")],
)
def test_penalised_ar_equals_scikit_learn(method, penalty):
    y, z, spread = standardised_lags("IBM")
    result = lagbook.fit(sample("IBM"), kind="ar", order=50, method=method, penalty=penalty)
    used = result.fits.penalty[0]
    oracle = Ridge(2 * 1000 * used) if method == "ridge" else Lasso(used, tol=1e-14, max_iter=10**5)
    assert_allclose(result.coefficients.estimate[1:], oracle.fit(z, y).coef_ / spread, atol=1e-10)
    assert result.coefficients.p.isna().all()
    assert_allclose(result.fits.rss[0], ((y - oracle.predict(z)) ** 2).sum(), rtol=1e-9)


def test_automatic_ridge_penalty_maximises_the_marginal_likelihood():
    y, z, _ = standardised_lags("IBM")
    fit = lagbook.fit(sample("IBM"), kind="ar", order=50, penalty="auto").fits.iloc[0]

    def deviance(penalty):
        covariance = np.eye(1000) + z @ z.T / (2000 * penalty)
        centred = y - y.mean()
        return (
            999 * np.log(centred @ np.linalg.solve(covariance, centred))
            + np.linalg.slogdet(covariance)[1]
        )

    assert deviance(fit.penalty) < min(deviance(fit.penalty * 10**step) for step in (-0.25, 0.25))
    eigenvalues = np.linalg.eigvalsh(z.T @ z / 1000)
    freedom = 1 + (eigenvalues / (eigenvalues + 2 * fit.penalty)).sum()
    assert_allclose(fit.sigma, np.sqrt(fit.rss / (1000 - freedom)), rtol=1e-9)


def test_automatic_lasso_penalty_is_the_knot_with_the_least_aic():
    y, z, _ = standardised_lags("IBM")
    centred = 100 * (y - y.mean())
    knots, _, path = lars_path(z, centred, method="lasso")
    # At a knot, the slope that is about to enter is still zero, and does not count.
    aic = 1000 * np.log(((centred[:, None] - z @ path) ** 2).sum(axis=0)) + 2 * (path != 0).sum(
        axis=0
    )
    fit = lagbook.fit(sample("IBM"), kind="ar", order=50, method="lasso").fits
    assert_allclose(fit.penalty[0], knots[aic.argmin()] / 100, rtol=1e-8)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0, 0.999), st.floats(-4, 0))
def test_lasso_on_correlated_columns_equals_scikit_learn(seed, k, shared, exponent):
    rng = np.random.default_rng(seed)
    x = shared * rng.normal(size=(40, 1)) + (1 - shared) * rng.normal(size=(40, k))
    y = x @ rng.normal(size=k) + rng.normal(size=40)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    result = lagbook.regress(
        "y ~ " + " + ".join(frame.columns[:k]), frame, method="lasso", penalty=10**exponent
    )
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    assert_allclose(result.fitted, LassoLars(10**exponent).fit(z, y).predict(z), atol=1e-7)


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "ols", "formula": "ret ~ lag(ret) + lag(hl_range) + lag(volume)"},
        {"kind": "ols", "formula": "log(adj_close) ~ poly(t, 5)"},
        {"kind": "ridge", "formula": "adj_close ~ lags(adj_close, 5)"},
        {"kind": "ar"},
        {"kind": "ar", "order": 50, "penalty": "auto"},
        {"kind": "ar", "order": 50, "method": "lasso", "penalty": 5e-4},
        {"kind": "ar", "order": 20, "scale": "price"},
        {"kind": "drift"},
    ],
    ids=str,
)
def test_a_backtest_agrees_with_fresh_fits(model):
    bars = sample("AAPL")
    walked = lagbook.backtest(bars, 2500, window=300, **model).forecasts
    for cut in (0, 1, 700, 1203, 2400):
        fresh = lagbook.fit(bars.iloc[: len(bars) - cut], window=300, **model).forecasts
        assert_allclose(
            walked[walked.origin == fresh.origin[0]].ret, fresh.ret, rtol=1e-8, atol=1e-11
        )


def test_drift_in_each_form():
    bars = sample("IBM")
    price = bars.adj_close.to_numpy()
    assert_allclose(
        lagbook.fit(bars, "drift").forecasts.ret,
        np.log(price[-1] / price[-1001]) / 1000 * np.array([1, 5]),
    )
    assert_allclose(
        lagbook.fit(bars, "drift", window=1, horizons=[1]).forecasts.price,
        price[-1] ** 2 / price[-2],
    )
    plain = lagbook.fit(bars, "drift", window=10, scale="price").forecasts.price
    assert_allclose(plain, price[-1] + (price[-1] - price[-11]) / 10 * np.array([1, 5]))


@pytest.mark.parametrize(
    "target", ["adj_close", "log(adj_close)", "diff(adj_close)", "diff(log(adj_close))"]
)
def test_each_form_of_target_is_stored_as_the_return_it_implies(target):
    step = np.arange(200.0)
    line = np.exp(0.01 * step + 1e-9 * step**2) if "log" in target else 50 + step + 1e-9 * step**2
    bars = pd.DataFrame({"ticker": "A", "date": trading_days(200), "adj_close": line})
    forecasts = lagbook.fit(bars, "ols", formula=f"{target} ~ t").forecasts
    ahead = np.array([200, 204])
    assert_allclose(
        forecasts.price, np.exp(0.01 * ahead) if "log" in target else 50 + ahead, rtol=1e-4
    )


def test_a_missing_own_lag_counts_as_its_training_mean():
    bars = walk("A", 200)
    bars.loc[199, "high"] = np.nan
    result = lagbook.fit(bars, "ols", formula="ret ~ lag(hl_range)", horizons=[1])
    assert_allclose(result.forecasts.ret, log_returns(bars).mean(), rtol=1e-10)


@pytest.mark.parametrize("garch", [False, True])
def test_nightly_ar_errors_have_the_right_size_on_random_walks(garch):
    shocks = np.random.default_rng(5).normal(size=(1001, 1000))
    variance = np.ones(1000)
    for row in shocks if garch else ():
        row *= np.sqrt(variance)
        variance = 0.02 + 0.1 * row**2 + 0.88 * variance
    prices = pd.DataFrame(
        np.exp(0.01 * shocks.cumsum(axis=0)), index=trading_days(1001).rename("date")
    )
    long = prices.melt(ignore_index=False, var_name="ticker", value_name="adj_close").reset_index()
    slopes = lagbook.fit(long, "ar", order=1).coefficients.query("term == 'ar1'")
    assert len(slopes) == 1000
    assert 0.03 <= (slopes.p < 0.05).mean() <= 0.08
