"""What every kind of model promises. A new kind needs only a line in MODELS."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lagbook
from lagbook.models.registry import KINDS, build
from lagbook.models.tables import BAND_COLUMNS
from tests.book import PRICES, market, walk

MODELS = {
    "naive": {"kind": "naive"},
    "drift": {"kind": "drift"},
    "price_drift": {"kind": "drift", "scale": "price"},
    "ols": {"kind": "ols"},
    "trend": {
        "kind": "ols",
        "formula": "log(adj_close) ~ t + lag(sma(close, 5)) + fourier(day_of_year, 1)",
    },
    "ridge": {"kind": "ridge", "formula": "ret ~ lags(ret, 3) + lag(ret[B])"},
    "lasso": {"kind": "lasso", "formula": "ret ~ lags(ret, 3) + weekday"},
    "ar": {"kind": "ar"},
    "ridge_ar": {"kind": "ar", "order": 20, "penalty": "auto"},
    "price_ar": {"kind": "ar", "order": 3, "scale": "price", "method": "lasso"},
    "arima": {"kind": "arima"},
    "auto_arima": {"kind": "arima", "order": "auto"},
    "arimax": {"kind": "arima", "order": [1, 1, 0], "exog": "lag(ret[B]) + weekday"},
    "sarimax": {
        "kind": "arima",
        "order": [1, 1, 0],
        "seasonal": [1, 0, 0, 5],
        "exog": "lag(hl_range)",
    },
    "monthly": {"kind": "ridge", "formula": "ret ~ lags(ret, 2)", "refit": "monthly"},
    "pooled": {"kind": "ols", "formula": "ret ~ lag(ret) + C(weekday)", "pooled": True},
    "range": {"kind": "ols", "formula": "hl_range ~ lag(hl_range) + lag(sma(hl_range, 5))"},
    "pooled_range": {
        "kind": "lasso",
        "formula": "hl_range ~ lags(hl_range, 2)",
        "pooled": True,
        "refit": "weekly",
    },
    "ar_range": {"kind": "ar", "order": 2, "target": "hl_range"},
    "arima_range": {"kind": "arima", "order": [1, 0, 0], "target": "hl_range"},
    "drift_range": {"kind": "drift", "target": "hl_range"},
    "rlm": {"kind": "rlm", "formula": "ret ~ lag(ret)", "refit": "weekly"},
    "quantile": {"kind": "quantile", "formula": "ret ~ lag(ret)", "refit": "monthly"},
    "ets": {"kind": "ets", "trend": "none", "window": 60},
    "theta": {"kind": "theta", "target": "hl_range", "window": 40},
    "forecaster": {"kind": "tests.plugins:Median"},
    "estimator": {
        "kind": "tests.plugins:Peeking",
        "formula": "hl_range ~ lag(hl_range) + lag(ret[B])",
        "refit": "monthly",
    },
    "pooled_estimator": {
        "kind": "tests.plugins:Peeking",
        "formula": "ret ~ lags(ret, 2)",
        "pooled": True,
        "refit": "weekly",
    },
}
MADE = ["ticker", "horizon", "value", *BAND_COLUMNS, "lo80", "hi80", "lo95", "hi95"]
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def test_every_kind_is_covered():
    assert {model["kind"] for model in MODELS.values() if ":" not in model["kind"]} == set(KINDS)


@each_model
def test_awkward_series_each_get_a_row_and_cost_the_others_nothing(model):
    sound = market("AB", 300)
    constant = walk("CONSTANT", 300).assign(**dict.fromkeys(PRICES, 7.0))
    gappy = walk("GAPPY", 300).drop(index=range(10, 290, 23))
    gappy.loc[[50, 51], "adj_close"] = np.nan, -1
    empty = walk("EMPTY", 300).assign(**dict.fromkeys(PRICES, np.nan))
    result = lagbook.fit(pd.concat([constant, walk("SHORT", 2), gappy, empty, sound]), **model)

    fits = result.fits.set_index("ticker")
    assert sorted(fits.index) == ["A", "B", "CONSTANT", "EMPTY", "GAPPY", "SHORT"]
    assert list(fits.status[["A", "GAPPY", "SHORT", "EMPTY"]]) == ["ok", "ok", "skipped", "skipped"]
    assert (fits.code.isna() == (fits.status == "ok")).all()
    if model["kind"] not in ("naive", "drift") and not model.get("pooled"):
        assert "constant" in fits.reason["CONSTANT"]
    assert (fits.reason.isna() == (fits.status == "ok")).all()
    assert set(result.forecasts.ticker) == set(fits.index[fits.status == "ok"])
    assert result.forecasts.value.abs().max() < 0.2
    for table in (result.fits, result.coefficients, result.forecasts):
        assert not np.isinf(table.select_dtypes("number").to_numpy(float)).any()
    reads_market = "market" in model.get("formula", "market" * (model["kind"] == "ols"))
    if not reads_market and not model.get("pooled"):
        alone = lagbook.fit(sound, **model).forecasts
        assert_frame_equal(
            result.forecasts.query("ticker in ['A', 'B']").reset_index(drop=True),
            alone,
            check_exact=True,
        )


@each_model
def test_the_tables_have_the_same_columns_and_ignore_row_order(model):
    bars = market("AB", 200)
    result = lagbook.backtest(bars, 5, **model)
    reference = lagbook.fit(
        bars, "drift", target=None if build(model).quantity.is_return else "volume"
    )
    for name in ("fits", "coefficients", "forecasts"):
        assert list(getattr(result, name)) == list(getattr(reference, name))
    assert len(result.forecasts) == 2 * 5 * 2
    assert_frame_equal(
        lagbook.backtest(bars.sample(frac=1, random_state=0), 5, **model).forecasts,
        result.forecasts,
    )


@each_model
def test_a_backtest_forecasts_what_a_fit_on_that_day_did(model):
    bars = market("AB", 200)
    day = bars.date.iloc[-4]
    then = lagbook.fit(bars[bars.date <= day], **model).forecasts
    later = lagbook.backtest(bars, 4 if model["kind"] == "arima" else 6, **model).forecasts
    assert len(then) == 4
    assert_frame_equal(
        later.loc[later.origin == day, then.columns.intersection(MADE)].reset_index(drop=True),
        then[then.columns.intersection(MADE)],
        rtol=1e-8,
        atol=1e-12,
    )


@pytest.mark.parametrize(
    "model",
    [
        *(
            {"kind": kind, "formula": "ret ~ lag(ret[B]) + lag(ret[TWIN])"}
            for kind in ("ols", "ridge", "lasso", "rlm", "quantile")
        ),
        {"kind": "arima", "order": [1, 1, 0], "exog": "lag(ret[B]) + lag(ret[TWIN])"},
    ],
    ids=lambda model: model["kind"],
)
def test_collinear_terms_still_forecast(model):
    bars = pd.concat([market("AB", 300), walk("B", 300).assign(ticker="TWIN")])
    result = lagbook.fit(bars, **model)
    assert np.isfinite(result.forecasts.query("ticker == 'A'").ret).sum() == 2
    twin = result.coefficients.query("ticker == 'A' and term == 'lag(ret[TWIN])'").iloc[0]
    assert np.isnan(twin.estimate) == (not twin.identified) == (model["kind"] in ("ols", "arima"))


def test_a_column_that_a_ticker_never_has_is_named():
    fits = lagbook.fit(market("AB", 200).drop(columns="volume"), "ols").fits
    assert list(fits.reason) == ["no data for lag(rel_volume)"] * 2


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        (lambda f: f.drop(columns="adj_close"), {}, "no column adj_close"),
        (lambda f: pd.concat([f, f.tail(1)]), {}, "two rows for A on 2024-06-28"),
        (lambda f: f.assign(date="01/02/2024"), {}, "must hold dates"),
        (lambda f: f.assign(adj_close="x"), {}, "not numeric"),
        (lambda f: f.head(0), {}, "no rows"),
        (lambda f: f, {"ordr": 2}, "Did you mean order"),
        (lambda f: f, {"kind": "arma"}, "Did you mean arima"),
        (lambda f: f, {"horizons": [0]}, "horizons"),
        (lambda f: f, {"kind": "ols", "benchmark": "SPY"}, "benchmark SPY"),
    ],
)
def test_bad_input_is_named(change, settings, words):
    with pytest.raises(lagbook.InputError, match=words):
        lagbook.fit(change(walk("A", 100)), **{"kind": "ar"} | settings)
