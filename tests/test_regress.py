"""One regression, now: tutorial mistakes, the options and the frames that it takes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from statsmodels.tsa.stattools import adfuller, coint

import lagbook
from tests.book import market, sample, trading_days


@pytest.fixture(scope="module")
def twins():
    rng = np.random.default_rng(3)
    a, noise, junk = rng.normal(size=(3, 60))
    frame = pd.DataFrame(
        {"a": a, "b": a + 0.2 * rng.normal(size=60), "junk": junk, "date": trading_days(60)}
    )
    return frame.assign(y=100 + frame.a + noise)


def test_mistake_errors_blind_to_correlated_regressors(twins):
    result, x = lagbook.regress("y ~ a + b", twins), sm.add_constant(twins[["a", "b"]].to_numpy())
    s = result.fits.sigma[0]
    assert_allclose(result.coefficients.std_error, s * np.sqrt(np.diag(np.linalg.inv(x.T @ x))))
    assert result.coefficients.std_error[1] > 3 * s / np.sqrt(
        ((twins.a - twins.a.mean()) ** 2).sum()
    )


def test_mistake_density_shown_as_p(twins):
    table = lagbook.regress("y ~ a + junk", twins).coefficients
    assert_allclose(table.p, 2 * stats.t.sf(table.t.abs(), 60 - 2 - 1))


def test_mistake_r2_against_another_total(twins):
    result = lagbook.regress("y ~ a", twins)
    assert_allclose(
        result.fits.r2,
        1 - ((twins.y - result.fitted) ** 2).sum() / ((twins.y - twins.y.mean()) ** 2).sum(),
    )


def test_mistake_subset_chosen_by_training_rss(twins):
    subsets = lagbook.regress("y ~ a + junk", twins, subsets=True).subsets
    assert subsets.terms[0] == ["a"]
    assert subsets.terms[subsets.rss.idxmin()] == ["a", "junk"]


def test_mistake_drift_that_saw_the_held_out_point():
    prices = pd.DataFrame(
        {"ticker": "A", "date": trading_days(51), "adj_close": [*range(1, 51), 500]}
    )
    assert_allclose(
        lagbook.backtest(prices, 2, kind="drift", scale="price", horizons=[1]).forecasts.price[0],
        51,
    )


@pytest.mark.parametrize("solver", ["direct", "gradient"])
def test_mistake_penalised_intercept_and_raw_powers(twins, solver):
    result = lagbook.regress(
        "y ~ poly(I(10 * a), 10)", twins, method="ridge", penalty=1e9, solver=solver
    )
    assert_allclose(result.fitted, twins.y.mean(), rtol=1e-8)


def test_mistake_rows_newest_first(twins):
    forwards, backwards = (lagbook.regress("y ~ lag(a)", frame) for frame in (twins, twins[::-1]))
    assert_allclose(backwards.coefficients.estimate, forwards.coefficients.estimate)
    assert list(backwards.fitted.index) == list(range(59, 0, -1))


@pytest.mark.parametrize(
    ("errors", "how"),
    [
        ("classical", {}),
        ("hc3", {"cov_type": "HC3"}),
        ("hac", {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}}),
    ],
)
def test_the_f_test_equals_statsmodels(twins, errors, how):
    fit = lagbook.regress("y ~ a + junk", twins, errors=errors).fits.iloc[0]
    oracle = sm.OLS(twins.y, sm.add_constant(twins[["a", "junk"]])).fit(use_t=True, **how)
    assert_allclose([fit.f, fit.f_p], [oracle.fvalue, oracle.f_pvalue], rtol=1e-8)


def test_a_dependent_column_is_named_and_gets_null(twins):
    result = lagbook.regress("y ~ a + b + I(a - b) + junk", twins)
    assert list(result.coefficients.estimate.isna()) == [False, False, False, True, False]
    assert "No estimate for I(a - b)" in str(result)
    assert_allclose(result.fitted, lagbook.regress("y ~ a + b + junk", twins).fitted)


def test_subsets_equal_one_fit_each(twins):
    split = twins.date[45].date()
    table = lagbook.regress(
        "y ~ a + b + junk + lag(y)", twins, subsets=True, test_start=split
    ).subsets
    frame = twins.assign(**{"lag(y)": twins.y.shift()})
    train, test = frame[1:45], frame[45:]
    assert len(table) == 15
    assert table.bic.is_monotonic_increasing
    for row in table.itertuples():
        oracle = sm.OLS(train.y, sm.add_constant(train[row.terms])).fit()
        mse = ((test.y - oracle.predict(sm.add_constant(test[row.terms]))) ** 2).mean()
        assert_allclose(
            [row.rss, row.adj_r2, row.bic, row.test_mse],
            [oracle.ssr, oracle.rsquared_adj, oracle.bic, mse],
            rtol=1e-9,
        )


def test_twenty_terms_find_the_planted_subset_and_more_are_refused():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1260, 24))).add_prefix("x")
    frame["y"] = frame.x2 - frame.x19 + frame.x23
    best = lagbook.regress("y ~ " + " + ".join(frame.columns[:20]), frame, subsets=True).subsets
    assert best.terms[0] == ["x2", "x19"]
    assert set(best["size"]) == set(range(1, 21))
    with pytest.raises(lagbook.InputError, match="1 to 22 terms"):
        lagbook.regress("y ~ " + " + ".join(frame.columns[:23]), frame, subsets=True)


def test_hold_out_measures():
    bars = sample("IBM")
    result = lagbook.regress("adj_close ~ lag(adj_close)", bars, test_start="2012-01-01")
    held_out = bars.date >= "2012-01-01"
    assert result.fits.last_date[0].isoformat() == "2011-12-30"
    actual, naive, forecast = (
        bars.adj_close[held_out],
        bars.adj_close.shift()[held_out],
        result.predict(bars)[held_out],
    )
    mse, naive_mse = ((actual - forecast) ** 2).mean(), ((actual - naive) ** 2).mean()
    called, happened = np.sign(forecast - naive), np.sign(actual - naive)
    shuffled = (called.to_numpy()[:, None] == happened.to_numpy()).mean()
    test = {key: value for key, value in result.test.items() if key != "p"}
    assert [str(test.pop(key)) for key in ("first_date", "last_date", "yardstick")] == [
        "2012-01-03",
        "2013-03-01",
        "last value",
    ]
    assert test == pytest.approx(
        {
            "n": held_out.sum(),
            "mse": mse,
            "naive_mse": naive_mse,
            "rmse": mse**0.5,
            "mae": (actual - forecast).abs().mean(),
            "abs_log_error": np.log(forecast / actual).abs().mean(),
            "hit_rate": (called == happened).mean(),
            "hit_rate_by_chance": shuffled,
            "rmse_vs_naive": (mse / naive_mse) ** 0.5,
            "oos_r2": 1 - mse / naive_mse,
            "partly_known": False,
        }
    )


def test_predict_keeps_the_fitted_scale_and_clock(twins):
    result = lagbook.regress("y ~ minmax(a) + t", twins[:40])
    scaled = (twins.a - twins.a[:40].min()) / np.ptp(twins.a[:40])
    expected = np.column_stack([np.ones(60), scaled, np.arange(60)]) @ result.coefficients.estimate
    assert_allclose(result.predict(twins[40:].drop(columns="y")), expected[40:])
    assert_allclose(result.predict(twins[10:20]), expected[10:20])


def test_trending_levels_carry_a_warning_and_returns_do_not():
    bars = market(["AAPL", "IBM"], 1000)
    fit = lagbook.regress("adj_close[AAPL] ~ adj_close[IBM]", bars).fits.iloc[0]
    wide = bars.pivot(index="date", columns="ticker", values="adj_close")
    assert_allclose(
        [fit.unit_root_p, fit.cointegration_p],
        [adfuller(wide.AAPL, result_object=True).pvalue, coint(wide.AAPL, wide.IBM)[1]],
    )
    assert "spurious" in fit.warning
    assert lagbook.regress("ret[AAPL] ~ ret[IBM]", bars).fits.warning[0] is None


def test_the_terminal_and_notebook_forms(demo):
    done = demo.process("regress", "ret ~ market", "--ticker", "AAPL", "--errors", "hac")
    estimate = demo.regress("ret ~ market", "--ticker", "AAPL")["coefficients"][1]["estimate"]
    assert f"{estimate:.7g}" in done.stdout
    assert "Newey–West" in done.stdout
    assert "explanatory" in done.stdout
    frame = pd.DataFrame({"<b>": [1.0, 2, 4, 3], "y": [1.0, 3, 4, 4]})
    assert "<td>&lt;b&gt;</td>" in lagbook.regress("y ~ `<b>`", frame)._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ret ~ lag(ret)"], "Whose ret"),
        (["ret ~ lag(ret)", "--ticker", "APPL"], "Did you mean AAPL"),
        *(
            (["ret[IBM] ~ ret[MSFT]", *options], words)
            for options, words in [
                (["--penalty", "1"], "ridge or lasso"),
                (["--errors", "white"], "'hc3'"),
                (["--method", "ridge", "--penalty", "-1"], "penalty"),
                (["--from", "2020-01-01"], "Too few rows"),
                (["--to", "2010-01-01", "--test-from", "2009-01-01"], "overlap"),
                (["--test-from", "2020-01-01"], "hold-out range"),
                (["--from", "01/02/2010"], "YYYY-MM-DD"),
            ]
        ),
    ],
)
def test_bad_options_exit_2(demo, arguments, words):
    done = demo.cli("regress", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize(
    "arrange",
    [
        lambda f: f.assign(date=f.date.astype(str)).set_index("date").rename_axis(None),
        lambda f: f.assign(date=f.date.dt.date).set_index("date").rename_axis(None),
        lambda f: f.assign(date=f.date.dt.to_period("D")).set_index("date"),
        lambda f: f.set_index(["date", "ticker"]),
        lambda f: f.rename(columns={"date": "day", "ticker": "Symbol"}),
    ],
)
def test_dates_and_tickers_are_found_wherever_the_frame_keeps_them(arrange):
    bars, formula = sample("IBM", "FB"), "diff(close) ~ lag(I(close - open))"
    expected = lagbook.regress(formula, bars).coefficients
    assert_frame_equal(
        lagbook.regress(formula, arrange(bars.sample(frac=1, random_state=0))).coefficients,
        expected,
    )


@pytest.mark.parametrize(
    ("arrange", "words"),
    [
        (lambda f: f.rename(columns={"ticker": "firm"}), "several rows"),
        (
            lambda f: (
                f.assign(date=f.date.dt.strftime("%d/%m/%Y")).set_index("date").rename_axis(None)
            ),
            "must hold dates",
        ),
        (lambda f: f.pivot(index="date", columns="ticker"), "two levels"),
    ],
)
def test_a_frame_whose_order_cannot_be_told_is_refused(arrange, words):
    with pytest.raises(lagbook.InputError, match=words):
        lagbook.regress("close ~ lag(close)", arrange(sample("IBM", "FB")))


def test_a_frames_own_columns_stand_beside_the_features():
    bars = sample("IBM").assign(
        mood=lambda f: np.sin(f.index), ret=lambda f: 100 * f.close.pct_change()
    )
    by_hand = lagbook.regress("ret ~ lag(mood) + lag(log(high / low))", bars)
    assert_allclose(lagbook.regress("ret ~ lag(mood) + lag(hl_range)", bars).fitted, by_hand.fitted)


def test_predict_takes_t_from_each_rows_date_or_label():
    bars = sample("IBM")
    for frame in (
        bars,
        bars.drop(columns="date"),
        bars.groupby(bars.date.dt.to_period("M")).head(1).reset_index(),
    ):
        result = lagbook.regress("adj_close ~ t", frame[:-40])
        intercept, slope = result.coefficients.estimate
        assert_allclose(
            result.predict(frame.iloc[[-1, 3]]), intercept + slope * frame.index[[-1, 3]]
        )


@pytest.mark.parametrize("errors", ["hc3", "hac"])
def test_a_one_day_dummy_gets_no_robust_error(twins, errors):
    result = lagbook.regress("y ~ a + I(t == 7)", twins, errors=errors)
    assert list(result.coefficients.p.isna()) == [False, False, True]
    assert "a single row decides it" in str(result)


def test_subsets_of_ill_conditioned_terms_agree_with_the_fit():
    year = np.arange(1990.0, 2025)
    y = 5 * ((year - 2007) / 17) ** 4 + np.random.default_rng(0).normal(0, 0.1, 35)
    result = lagbook.regress(
        "y ~ poly(year, 4)", pd.DataFrame({"year": year, "y": y}), subsets=True
    )
    assert result.subsets["size"][0] == 4
    assert_allclose(result.subsets.rss[0], result.fits.rss[0], rtol=1e-5)


def test_the_log_error_of_a_log_target_is_its_absolute_error():
    test = lagbook.regress("log(close) ~ log(open)", sample("IBM"), test_start="2012-01-01").test
    assert test["abs_log_error"] == test["mae"]
