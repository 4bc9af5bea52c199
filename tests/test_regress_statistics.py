"""regress beside statsmodels: errors by date, tests of the residuals, and the kinds of one series."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson, jarque_bera
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima.model import ARIMA

import lagbook
from tests.book import sample, trading_days

DAYS, TICKERS = 120, 30
BY_DATE = {
    "cluster": lambda dates: {"cov_type": "cluster", "cov_kwds": {"groups": dates}},
    "hac": lambda dates: {"cov_type": "hac-groupsum", "cov_kwds": {"time": dates, "maxlags": 4}},
}


@pytest.fixture(scope="module")
def panel():
    """Tickers that move together, with some rows missing, in no order."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [[f"T{number}" for number in range(TICKERS)], trading_days(DAYS)], names=["ticker", "date"]
    )
    common = np.tile(rng.normal(size=(3, DAYS)), TICKERS)
    values = common + 0.5 * rng.normal(size=common.shape)
    frame = pd.DataFrame(values.T, index, ["y", "a", "b"]).reset_index()
    return frame.sample(frac=0.9, random_state=0)


@pytest.mark.parametrize("errors", [None, "cluster", "hac"])
def test_a_panels_errors_go_by_date(panel, errors):
    result = lagbook.regress("y ~ a + b", panel, errors=errors)
    how = BY_DATE[errors or "cluster"](pd.factorize(panel.date, sort=True)[0])
    oracle = sm.OLS(panel.y, sm.add_constant(panel[["a", "b"]])).fit(**how)
    table, fit = result.coefficients, result.fits.iloc[0]
    assert fit.errors == (errors or "cluster")
    assert_allclose(table.std_error, oracle.bse, rtol=1e-9)
    assert_allclose(table.p, 2 * stats.t.sf(oracle.tvalues.abs(), DAYS - 1), rtol=1e-8)
    assert_allclose([fit.f, fit.f_p], [oracle.fvalue, stats.f.sf(oracle.fvalue, 2, DAYS - 1)])
    assert_allclose(result.to_statsmodels().bse, oracle.bse, rtol=1e-9)
    classical = lagbook.regress("y ~ a + b", panel, errors="classical")
    assert (table.std_error > 3 * classical.coefficients.std_error).all()
    assert "t may be far too large" in str(classical)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda f: f.assign(date=f.date.dt.strftime("%d/%m/%Y")),
        lambda f: f.rename(columns={"ticker": "firm"}),
        lambda f: f.assign(date=f.date + pd.to_timedelta(f.ticker.str.len(), "h")),
    ],
)
def test_a_panel_is_clustered_however_its_dates_are_kept(panel, arrange):
    expected, found = (lagbook.regress("y ~ a", f).coefficients for f in (panel, arrange(panel)))
    assert_allclose(found.std_error, expected.std_error)


def test_what_is_no_panel_keeps_classical_errors(panel):
    one_date, undated = panel[panel.date == panel.date.max()], panel.drop(columns="date")
    for frame in (one_date, undated, panel[panel.ticker == "T0"]):
        assert lagbook.regress("y ~ a", frame).fits.errors[0] == "classical"
    assert "Without dates" in str(lagbook.regress("y ~ a", undated))
    for frame in (one_date, undated):
        with pytest.raises(lagbook.InputError, match="two dates or more"):
            lagbook.regress("y ~ a", frame, errors="cluster")


def test_a_dummy_of_one_date_gets_no_clustered_error(panel):
    result = lagbook.regress("y ~ a + event", panel.assign(event=panel.date == panel.date.max()))
    assert list(result.coefficients.p.isna()) == [False, False, True]
    assert "a single date decides it" in str(result)


def test_the_residual_tests_and_variance_inflation_equal_statsmodels():
    bars = sample("IBM")
    result = lagbook.regress("close ~ open + high + volume + I(2 * high)", bars)
    design = sm.add_constant(bars[["open", "high", "volume"]])
    residuals, fit = sm.OLS(bars.close, design).fit().resid, result.fits.iloc[0]
    assert_allclose(
        fit[["durbin_watson", "breusch_pagan", "breusch_pagan_p", "jarque_bera"]].astype(float),
        [
            durbin_watson(residuals),
            *het_breuschpagan(residuals, design)[:2],
            jarque_bera(residuals)[0],
        ],
        rtol=1e-6,
    )
    inflation = [variance_inflation_factor(design, column) for column in (1, 2, 3)]
    assert_allclose(result.coefficients.vif, [np.nan, *inflation, np.nan], rtol=1e-8)


def test_an_exact_fit_has_no_residuals_to_test():
    result = lagbook.regress("y ~ x", pd.DataFrame({"x": [0.1, 0.2, 0.7], "y": [0.3, 0.6, 2.1]}))
    assert result.fits[["durbin_watson", "jarque_bera_p"]].isna().all(axis=None)
    assert "Tests of the residuals" not in str(result)


@pytest.mark.parametrize("errors", ["classical", "hc3", "hac", "cluster"])
@pytest.mark.parametrize("formula", ["ret ~ lag(ret) + hl_range", "ret ~ hl_range - 1"])
def test_to_statsmodels_is_the_same_fit(formula, errors):
    result = lagbook.regress(formula, sample("FB"), errors=errors)
    theirs, table, fit = result.to_statsmodels(), result.coefficients, result.fits.iloc[0]
    assert list(theirs.params.index) == list(table.term)
    assert_allclose(
        [theirs.params, theirs.bse, theirs.pvalues], table[["estimate", "std_error", "p"]].T
    )
    assert_allclose([theirs.rsquared, theirs.fvalue], [fit.r2, fit.f])
    pd.testing.assert_series_equal(theirs.fittedvalues, result.fitted, check_names=False)


def test_to_statsmodels_refuses_a_penalised_fit():
    with pytest.raises(lagbook.InputError, match="is for OLS"):
        lagbook.regress("ret ~ lag(ret)", sample("FB"), method="ridge").to_statsmodels()


@pytest.fixture(scope="module")
def series():
    """An ARMA(1, 1) with a regressor, and the prices that have it as their returns."""
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(2, 500))
    y = (
        0.2
        + 0.5 * np.roll(x, 1)
        + sm.tsa.ArmaProcess([1, -0.6], [1, 0.4]).generate_sample(500, distrvs=lambda size: noise)
    )
    prices = 50 * np.exp(y.cumsum() / 100)
    return pd.DataFrame({"date": trading_days(500), "x": x, "y": y, "adj_close": prices})


def held_out(formula, frame, **options):
    return lagbook.regress(formula, frame, test_start=frame.date[400].date(), **options)


def test_ar_is_statsmodels_autoregression_held_fixed(series):
    result, oracle = held_out("y", series, kind="ar", order=3), AutoReg(series.y[:400], 3).fit()
    assert_allclose(result.coefficients.estimate, oracle.params)
    assert_allclose(result.fitted, oracle.fittedvalues)
    forecast = oracle.apply(series.y).fittedvalues[-100:]
    assert_allclose(result.predict(series)[400:], forecast)
    assert result.test == pytest.approx(held_out("y ~ lags(y, 3)", series).test, nan_ok=True)


@pytest.mark.parametrize(
    ("target", "regression"),
    [("adj_close", "diff(adj_close) ~ 1"), ("ret", "ret ~ 1"), ("log(adj_close)", "ret ~ 1")],
)
def test_drift_is_the_mean_move_held_fixed(series, target, regression):
    drift, mean = held_out(target, series, kind="drift"), held_out(regression, series)
    assert_allclose(drift.coefficients.estimate, mean.coefficients.estimate)
    assert drift.test | {"yardstick": 0} == pytest.approx(mean.test | {"yardstick": 0})


@pytest.mark.parametrize(
    ("formula", "order"),
    [
        ("y", (1, 0, 1)),
        ("y ~ lag(x)", (1, 0, 1)),
        ("y", (0, 1, 2)),
        ("ret ~ lag(x)", (1, 1, 1)),
        ("ret", (2, 0, 0)),
        ("ret", (0, 2, 1)),
    ],
)
def test_arima_forecasts_as_statsmodels_does_with_the_same_coefficients(series, formula, order):
    result, (p, d, q) = held_out(formula, series, kind="arima", order=order), order
    level = np.log(series.adj_close) if formula.startswith("ret") else series.y
    moves = np.diff(level, d)[-497:]
    exog = series.x.shift().to_numpy()[-497:] if "~" in formula else None
    model = ARIMA(moves, exog, order=(p, 0, q), trend="c" if d < 2 else "n")
    errors = model.filter([*result.coefficients.estimate, 1.0]).resid
    assert_allclose(result.test["mse"], np.mean(errors[-100:] ** 2), rtol=1e-3)
    assert "nan" not in result.to_html().partition("<body>")[2]


def test_arima_has_the_nights_coefficients(series):
    nightly = lagbook.fit(series[:400], "arima", order="auto", errors="classical").coefficients
    found = held_out("ret", series, kind="arima", order="auto").coefficients
    assert list(found.term) == list(nightly.term)
    assert_allclose(found[["estimate", "std_error"]], nightly[["estimate", "std_error"]], rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ lag(x)", {"kind": "ar"}, "takes no terms"),
        ("y ~ x", {"kind": "arima"}, "Lag them"),
        ("y", {"kind": "arima", "order": 3}, r"\[p, d, q\]"),
        ("y ~ x", {"order": 3}, "needs the kind"),
        ("y", {"kind": "ar", "method": "ridge"}, "takes no method"),
        ("y", {"kind": "drift", "errors": "cluster"}, "no cluster errors"),
        ("y", {"kind": "ar", "start": "2024-06-10"}, "Too few rows"),
        ("I(0 * y)", {"kind": "ar"}, "constant"),
    ],
)
def test_a_kind_refuses_what_it_cannot_do(series, formula, options, words):
    with pytest.raises(lagbook.InputError, match=words):
        lagbook.regress(formula, series, **options)
