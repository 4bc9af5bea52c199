"""Fits over all tickers, and fits that are renewed on fixed dates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols

import lagbook
from lagbook.models.refits import periods
from tests.book import market, trading_days, walk

FORMULA = "ret ~ lag(ret)"
each_path = pytest.mark.parametrize("kind", ["ols", "tests.plugins:LeastSquares"])


def rows(bars):
    ret = np.log(bars.adj_close).groupby(bars.ticker).diff()
    by_ticker = ret.groupby(bars.ticker)
    five = sum(by_ticker.shift(days) for days in range(5))
    return bars.assign(ret=ret, before=by_ticker.shift(), five=five, long_before=by_ticker.shift(5))


@pytest.mark.parametrize(
    ("refit", "last", "first"),
    [
        ("weekly", "2024-06-30", "2024-07-01"),
        ("monthly", "2024-02-29", "2024-03-01"),
        ("quarterly", "2024-03-31", "2024-04-01"),
        ("yearly", "1969-12-31", "1970-01-01"),
    ],
)
def test_periods_begin_on_fixed_dates(refit, last, first):
    days = np.array([last, last, first, first], "datetime64[D]").astype(int) + np.array(
        [-6, 0, 0, 6]
    )
    assert list(np.diff(periods(days, refit))) == [0, 1, 0]


@each_path
@pytest.mark.parametrize("pooled", [False, True])
def test_a_monthly_fit_is_made_on_the_first_trading_day_and_used_every_day(kind, pooled):
    bars = market("ABC", 200)
    settings = {"formula": FORMULA, "pooled": pooled, "refit": "monthly", "window": 100}
    made = lagbook.backtest(bars, 25, kind=kind, **settings).forecasts.query("ticker == 'B'")
    table = rows(bars)
    for first, following in (("2024-05-01", "2024-06-01"), ("2024-06-03", "2024-07-01")):
        seen = table[(table.date <= first) & (pooled | (table.ticker == "B"))]
        for horizon, formula in ((1, "ret ~ before"), (5, "five ~ long_before")):
            intercept, slope = ols(formula, seen.groupby("ticker").tail(100)).fit().params
            month = made[made.origin.between(first, following) & (made.horizon == horizon)]
            latest = table.query("ticker == 'B'").set_index("date").ret[month.origin]
            assert len(month) > 5
            assert_allclose(month.value, intercept + slope * latest, atol=1e-12)


@each_path
@pytest.mark.parametrize("refit", ["daily", "monthly"])
def test_a_pooled_fit_at_tokyos_close_does_not_see_new_yorks_later_one(kind, refit):
    tokyo = walk("7203.T", trading_days(100, "2024-06-03", "XTKS"))
    bars = pd.concat([walk("A", trading_days(100, "2024-06-03")), tokyo], ignore_index=True)
    result = lagbook.fit(bars, kind, formula=FORMULA, pooled=True, refit=refit)
    both = 2 * 98
    assert dict(result.fits[["ticker", "n"]].to_numpy()) == {
        "7203.T": both - 1,
        "A": both if refit == "daily" else both - 1,
    }


def test_pooled_errors_are_clustered_by_date():
    common = np.random.default_rng(0).normal(0, 0.01, 200)
    bars = pd.concat(
        [
            walk(t, 200, ret=common + np.random.default_rng(ord(t)).normal(0, 0.003, 200))
            for t in "ABCD"
        ],
        ignore_index=True,
    )
    result = lagbook.fit(bars, "ols", formula=FORMULA, pooled=True)
    table = rows(bars).dropna(subset="before")
    expected = ols("ret ~ before", table).fit(
        cov_type="cluster", cov_kwds={"groups": table.date.factorize()[0]}
    )
    found = result.coefficients.query("ticker == 'C'")
    assert_allclose(found.estimate, expected.params, rtol=1e-8)
    assert_allclose(found.std_error, expected.bse, rtol=1e-8)
    assert_allclose(result.fits.r2, expected.rsquared, rtol=1e-8)


def test_a_rolling_beta_keeps_its_coefficients_at_every_origin():
    bars = market("AB", 200)
    settings = {"formula": "ret ~ ret[B]", "window": 60, "coefficients": "daily"}
    found = lagbook.backtest(bars, 50, kind="ols", **settings).coefficients
    ret = rows(bars).pivot(index="date", columns="ticker", values="ret")
    beta = ret.A.rolling(60).cov(ret.B) / ret.B.rolling(60).var()
    assert_allclose(
        found.query("ticker == 'A' and term == 'ret[B]'").estimate, beta[-50:], rtol=1e-8
    )
