"""The functions of formulas against pandas, and the identity of a formula."""

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import lagbook
from lagbook import InputError
from lagbook.api.prices import Prices
from lagbook.engine.panels import read_panels
from lagbook.formula import parse
from lagbook.models.registry import build
from tests.book import market, trading_days, walk

RANDOM = np.random.default_rng(0)
FRAME = market(["A", "B", "C"], 150).assign(
    x=np.where(RANDOM.random(450) < 0.02, np.nan, RANDOM.normal(size=450).round(1)),
    y=RANDOM.normal(size=450),
)
X, OWN = FRAME.x, FRAME.groupby("ticker").x
EMA = {"span": 9, "min_periods": 9, "adjust": False, "ignore_na": True}


def moving(rows, function):
    return OWN.transform(lambda x: x.rolling(rows).agg(function))


def panel(prices, formula, tickers=None, **settings):
    data = Prices(prices)
    model = build(settings or {"kind": "ols", "formula": formula}).bound(data.catalogue)
    tickers, origins = tickers or data.tickers, {"m": np.array([40, 99])}
    return read_panels(data, tickers, {"m": model}, np.array([250]), origins)["m"].panel


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("abs(x)", X.abs()),
        ("sqrt(x)", X.where(X >= 0) ** 0.5),
        ("exp(x)", np.exp(X)),
        ("sign(x)", np.sign(X)),
        ("sum(x, 7)", moving(7, "sum")),
        ("sma(x, 22)", moving(22, "mean")),
        ("std(x, 13)", moving(13, "std")),
        ("std(x + 1e6, 2)", OWN.diff().abs() / 2**0.5),
        ("min(x, 8)", moving(8, "min")),
        ("max(x, 1)", X),
        ("lag(max(x, 5), 2)", moving(5, "max").groupby(FRAME.ticker).shift(2)),
        ("ema(x, 9)", OWN.transform(lambda x: x.ewm(**EMA).mean())),
        ("coalesce(x, 0)", X.fillna(0)),
        (
            "coalesce(lag(x, 40), log(y), -1)",
            OWN.shift(40).fillna(np.log(FRAME.y[FRAME.y > 0])).fillna(-1),
        ),
        ("rank(x)", FRAME.groupby("date").x.rank(pct=True)),
        ("month", FRAME.date.dt.month),
        ("I(x^0.5 > 1)", (X > 1).astype(float).where(X >= 0)),
        ("I(x^0 + y)", (1 + FRAME.y).where(X.notna())),
        ("I(1 / exp(1000 * abs(x)) < 1)", (X != 0).astype(float).where(X.abs() < 0.71)),
    ],
)
def test_functions_equal_pandas(term, expected):
    shuffled = FRAME.sample(frac=1, random_state=0)
    assert_allclose(
        lagbook.regress(f"close ~ {term}", shuffled).sample.x[:, 0], expected, atol=1e-9
    )


def test_dummies_leave_out_the_level_that_the_intercept_stands_for():
    means = FRAME.groupby(FRAME.date.dt.day_of_week).y.mean().to_numpy()
    found = lagbook.regress("y ~ C(weekday)", FRAME).coefficients
    assert list(found.term[:3]) == ["intercept", "C(weekday)[Tue]", "C(weekday)[Wed]"]
    assert_allclose(found.estimate, [means[0], *(means[1:] - means[0])])
    assert_allclose(lagbook.regress("y ~ C(weekday) - 1", FRAME).coefficients.estimate, means)


@pytest.mark.parametrize(
    ("identity", "spellings"),
    [
        (
            "ret ~ lag(ret) + lag(ret, 2)",
            [
                "ret~lags(ret,2)",
                "ret ~ ret_lag2 + lag(ret, 1)",
                "ret ~ lag(ret_lag1) + 1 + ret_lag1",
            ],
        ),
        (
            "log(volume) ~ sma(log(lag(volume)), 5) - 1",
            ["log( volume ) ~ 0 + lag(sma(log(volume), n=5))"],
        ),
        (
            "I(ret - market) ~ I(0.5 < (lag(ret['BRK-B']) * t))",
            ['I((ret)-market) ~ I(t * ret_lag1["BRK-B"] > .50)'],
        ),
        ("ret ~ lag(rank(ret)) + rank(lag(ret))", ["ret ~ rank(ret_lag1) + lag(rank(ret), 1)"]),
    ],
)
def test_every_spelling_has_one_identity_which_must_never_change(identity, spellings):
    assert {parse(text).identity for text in [identity, *spellings]} == {identity}


def test_a_formula_says_what_it_reads():
    formula = parse("ret ~ lag(rank(sum(volume, 5))) + lag(close[B]) + month")
    assert formula.reads == {"ret", "volume", "close", "month"}
    assert (formula.peers, formula.ranked) == (["B"], {"volume"})


WORLD = pd.concat(
    [market(["A", "B"], 120)]
    + [walk(ticker, trading_days(120, calendar="XTKS")) for ticker in ("1.T", "2.T")],
    ignore_index=True,
)
EVERYTHING = (
    "I(ret - market) ~ lag(rank(ret)) + rank(lag(sum(ret, 3))) + lag(ema(ret[A], 4)) + lag(market)"
    " + lag(std(volatility, 5)) + lag(rel_volume[B]) + lag(rank(rank(overnight)))"
)


def test_no_term_or_target_sees_a_later_close():
    day = pd.Timestamp("2024-06-12")
    later = (WORLD.date > day) | ((WORLD.date == day) & WORLD.ticker.isin(["A", "B"]))
    whole, cut = (panel(prices, EVERYTHING, ["1.T"]) for prices in (WORLD, WORLD[~later]))
    rows = len(cut.day)
    assert np.isfinite(cut.design[-1]).all()
    assert_array_equal(whole.design[:rows], cut.design)
    assert_array_equal(whole.target[:rows], cut.target)


def test_tokyo_is_ranked_against_new_yorks_day_before():
    ret = np.log(WORLD.pivot(index="date", columns="ticker", values="adj_close")).diff()
    seen = ret.assign(A=ret.A.shift(), B=ret.B.shift()).dropna()
    found = panel(WORLD, "ret ~ lag(rank(ret))", ["1.T"])
    ranks = pd.Series(found.design[:, 0, 0], found.day.astype("M8[D]"))
    assert len(seen) > 80
    assert_allclose(ranks[seen.index], seen.rank(axis=1, pct=True)["1.T"])


def test_values_do_not_depend_on_the_chunk():
    alone = [panel(WORLD, EVERYTHING, [ticker]).design for ticker in ("1.T", "2.T", "A", "B")]
    assert_array_equal(panel(WORLD, EVERYTHING).design, np.concatenate(alone))


def test_terms_ahead_are_held_for_the_origins_only():
    found = panel(walk("A", 100), "", kind="arima", exog="day_of_year + lag(hl_range, 2)")
    assert (found.design.shape, found.ahead.shape) == ((100, 1, 2), (2, 250, 2))
    assert_array_equal(found.ahead[1, :, 0], trading_days(250, end="2025-06-30").day_of_year)
    assert_array_equal(found.ahead[0, :2, 1], found.design[40:42, 0, 1])
    assert np.isnan(found.ahead[:, 2:, 1]).all()


def test_volatility_is_garman_klass_with_the_gap_or_else_the_size_of_the_return():
    bars = walk("A", 100)
    gap, inside = np.log(bars.open / bars.close.shift()), np.log(bars.close / bars.open)
    variance = gap**2 + np.log(bars.high / bars.low) ** 2 / 2 - (np.log(4) - 1) * inside**2
    assert_allclose(panel(bars, "volatility ~ t").target, variance**0.5)
    closes = bars[["date", "adj_close"]].round({"adj_close": 0})
    moves = np.log(closes.adj_close).diff().abs()
    assert (moves == 0).any()
    assert_allclose(panel(closes, "volatility ~ t").target, moves.clip(1e-4))


def test_a_frames_own_columns_are_variables_in_any_library():
    bars = FRAME.assign(signal=np.log(FRAME.adj_close).diff().shift(-1), ret=7.0)
    settings = {"kind": "ols", "formula": "ret ~ lag(signal)"}
    found = lagbook.backtest(bars, 3, **settings)
    assert_allclose(found.coefficients.estimate, [0, 1] * 3, atol=1e-9)
    zoned = bars.assign(date=bars.date.dt.tz_localize("Asia/Tokyo"))
    for other in (polars.from_pandas(zoned), pyarrow.table(zoned)):
        assert_frame_equal(lagbook.backtest(other, 3, **settings).forecasts, found.forecasts)
        assert lagbook.regress("y ~ lag(x)", other).fits.n[0] > 400
    with pytest.raises(InputError, match="collect"):
        lagbook.fit(polars.from_pandas(bars).lazy(), **settings)


def test_prices_need_no_ticker_and_no_dates():
    bars = walk("A", 100)
    expected = lagbook.fit(bars, "ar", order=2).forecasts
    for plain in (bars.drop(columns="ticker"), bars.set_index("date").close, list(bars.close)):
        found = lagbook.fit(plain, "ar", order=2).forecasts
        assert_allclose(found.price, expected.price)
    assert (list(found.origin), list(found.target)) == ([99, 99], [100, 104])
    with pytest.raises(InputError, match="needs a `date`"):
        lagbook.fit(bars.close.to_numpy(), "ols", formula="ret ~ weekday")


def test_a_series_that_is_not_of_prices_is_modelled_as_it_is():
    values = np.append(FRAME.y, -1.0)
    with pytest.raises(InputError, match="not prices"):
        lagbook.fit(values, "ar")
    slope, intercept = np.polyfit(values[:-1], values[1:], 1)
    found = lagbook.fit(values, "ar", order=1, target="value", horizons=[1]).forecasts
    assert_allclose(found.value, [intercept - slope])
