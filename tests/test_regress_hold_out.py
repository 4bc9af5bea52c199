"""The hold-out test finds no skill where there is none, and regress says which rows it used."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lagbook
from lagbook.models.base import Origins, Panel, Quantity
from tests.book import Book, market, sample, trading_days, walk


@pytest.mark.parametrize(
    "target", ["ret", "I(100*ret)", "I(ret - market)", "I(1 + ret)", "overnight"]
)
def test_a_return_in_any_dress_shows_no_skill(target):
    test = lagbook.regress(
        f"{target} ~ lag(ret)", sample(), ticker="AAPL", test_start="2010-01-01"
    ).test
    assert abs(test["oos_r2"]) < 0.02
    assert 0.44 < test["hit_rate"] < 0.57


@pytest.mark.parametrize("rows", [24, 1500])
@pytest.mark.parametrize("shape", ["noise", "skewed", "walk"])
def test_noise_and_random_walks_show_no_skill(shape, rows):
    days, found = trading_days(rows), []
    for seed in range(12 if rows > 100 else 40):
        rng = np.random.default_rng(seed)
        y = rng.exponential(size=rows) if shape == "skewed" else rng.normal(size=rows)
        frame = pd.DataFrame({"date": days, "y": 5 + (y.cumsum() if shape == "walk" else y)})
        found.append(lagbook.regress("y ~ lag(y)", frame, test_start=days[rows // 2].date()).test)
    tests = pd.DataFrame(found)
    assert tests.oos_r2.median() < 0.01
    assert ((tests.p < 0.05) & (tests.oos_r2 > 0)).sum() <= 1
    assert (tests.hit_rate - tests.hit_rate_by_chance).mean() < (0.02 if rows > 100 else 0.08)


def test_real_skill_is_found_and_its_p_is_diebold_and_marianos():
    bars = sample("IBM")
    result = lagbook.regress("log(volume) ~ lags(log(volume), 10)", bars, test_start="2008-01-01")
    assert result.test["oos_r2"] > 0.02
    assert "does better than naive" in str(result)

    result = lagbook.regress("ret ~ lag(ret)", bars, test_start="2012-01-01")
    held_out = bars.date >= "2012-01-01"
    ret = np.log(bars.adj_close).diff()[held_out]
    losses = (ret - result.predict(bars)[held_out]) ** 2 - ret**2
    assert_allclose(result.test["p"], stats.ttest_1samp(losses, 0).pvalue, rtol=1e-4)


def test_the_yardstick_is_the_nights():
    bars = sample("IBM")
    test = lagbook.regress("hl_range ~ lag(hl_range)", bars, test_start="2013-01-01").test

    y = np.log(bars.high / bars.low).to_numpy(copy=True)
    rows = np.arange(len(y) - 1 - test["n"], len(y) - 1)
    panel = Panel(np.array([0, len(y)]), y, y, target=y)
    nightly = Quantity("hl_range").yardstick(1000)
    forecast = nightly.fit(panel, Origins(rows, rows < 0), np.array([1])).forecast[:, 0]
    assert_allclose(test["naive_mse"], np.mean((y[rows + 1] - forecast) ** 2))


def test_no_yardstick_reaches_from_one_ticker_into_the_next():
    bars = market("AB", 200)
    bars.loc[bars.ticker == "B", ["volume", "close"]] *= 1000
    dates = {
        "start": bars.date[100].date(),
        "test_start": "2000-01-01",
        "test_end": bars.date[99].date(),
    }
    for formula in ("log(volume) ~ 1", "log(close) ~ 1"):
        test = lagbook.regress(formula, bars, **dates).test
        assert test["n"] == 2 * 99
        assert test["naive_mse"] < 0.1


@pytest.fixture(scope="module")
def dirty(tmp_path_factory):
    """RANGE mostly has a range that misses its close, ZERO lacks five prices, and PENNY bounces."""
    book = Book(tmp_path_factory.mktemp("dirty"))
    unfit, zero, penny = walk("RANGE", 200), walk("ZERO", 200), walk("PENNY", 200)
    unfit.loc[20:189, ["open", "high", "low"]] *= 0.8
    zero.loc[[30, 60, 90, 120, 150], ["close", "adj_close"]] = 0.0
    ticks = np.random.default_rng(0).choice([0.95, 1.0], 200)
    penny = penny.assign(open=ticks, high=1.0, low=0.95, close=ticks, adj_close=ticks)
    book.load(pd.concat([unfit, zero, penny, walk("SHORT", 3)]))
    return book


def test_the_rows_left_out_are_counted_with_the_reason(dirty):
    fit = dirty.regress("ret ~ hl_range + ret[ZERO]", "--ticker", "RANGE")["fit"]
    assert fit["n"] + fit["left_out"] == 200
    for words in (
        "hl_range on 170",
        "RANGE without a value on 170",
        "bad_range on 170",
        "bad_price on 10",
    ):
        assert words in fit["left_out_because"]
    assert "bad_range on 170" in dirty.cli("regress", "ret ~ hl_range", "--ticker", "RANGE").stdout
    assert (
        "checks"
        not in dirty.regress("ret ~ lag(ret)", "--ticker", "RANGE")["fit"]["left_out_because"]
    )

    days = [str(day.date()) for day in trading_days(200)[[30, 150]]]
    done = dirty.cli("regress", "ret[RANGE] ~ hl_range[RANGE]", "--from", days[0], "--to", days[1])
    assert done.returncode == 2
    assert "bad_range on 121" in done.stderr


def test_a_bouncing_price_is_named_as_such(dirty):
    assert "only bounces" in dirty.cli("regress", "ret ~ lag(ret)", "--ticker", "PENNY").stdout
    assert dirty.regress("ret ~ lag(ret)", "--ticker", "ZERO")["fit"]["data_warning"] is None


def test_several_tickers_get_a_result_each(dirty):
    arguments = ["ret ~ lag(ret)", "--ticker", "ZERO", "--ticker", "RANGE"]
    alone = [dirty.regress("ret ~ lag(ret)", "--ticker", name) for name in ("ZERO", "RANGE")]
    assert dirty.regress(*arguments) == alone
    assert list(alone[0]) == ["fit", "coefficients"]
    assert dirty.cli("regress", *arguments).stdout.count("Coefficients") == 2
    assert "Did you mean ZERO" in dirty.cli("regress", *arguments, "--ticker", "ZER").stderr

    done = dirty.cli("regress", "ret ~ lag(ret)", "--every-ticker", "--json")
    fits = [result["fit"] for result in json.loads(done.stdout)]
    assert (done.returncode, done.stderr) == (3, "Not fitted: SHORT.\n")
    assert [fit["ticker"] for fit in fits] == ["PENNY", "RANGE", "ZERO", "SHORT"]
    assert fits[-1]["reason"].startswith("Too few rows")


def test_a_frames_tickers_can_be_fitted_one_by_one():
    bars = sample("IBM", "FB", "MSFT").sample(frac=1, random_state=0)
    results = lagbook.regress("ret ~ ret[MSFT]", bars, every_ticker=True)
    assert list(results) == list(results.fits.ticker) == ["FB", "IBM", "MSFT"]
    alone = lagbook.regress("ret ~ ret[MSFT]", bars, ticker="IBM")
    pd.testing.assert_series_equal(results["IBM"].fitted, alone.fitted)
    assert_allclose(results.coefficients.query("ticker == 'IBM'").t, alone.coefficients.t)
    assert list(lagbook.regress("ret", bars, kind="ar", ticker=["MSFT", "FB"])) == ["MSFT", "FB"]
    with pytest.raises(lagbook.InputError, match="one ticker at a time"):
        lagbook.regress("close", bars, kind="ar")
    with pytest.raises(lagbook.InputError, match="`ticker` column"):
        lagbook.regress("close ~ open", bars.drop(columns="ticker"), every_ticker=True)
