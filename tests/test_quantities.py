"""Forecasts of quantities other than the return, their yardstick and their bands."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from statsmodels.api import OLS, add_constant
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.arima_process import ArmaProcess, arma2ma

import lagbook
from lagbook.kernels.errors import SETTLING, WEIGHTS
from lagbook.kernels.lags import find_explosive
from lagbook.models import error_bands
from lagbook.models.arima_bands import _echo
from lagbook.models.arima_order import Order
from lagbook.models.base import Origins, Panel, Quantity
from lagbook.models.registry import build
from lagbook.models.tables import BAND_COLUMNS, run_model
from tests.book import market, walk
from tests.shared import data

HORIZONS = np.array([1, 5])
LEVELS = [0.1, 0.9, 0.025, 0.975]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def run(model, series, origins=1):
    """On series (tickers, days), with the target's lag as the only term."""
    values, offsets = series.ravel(), np.arange(len(series) + 1) * series.shape[1]
    terms = len(model.regression.terms)
    design = np.tile(values[:, None, None], (1, 1, terms))
    panel = Panel(offsets, np.zeros(len(values)), np.ones(len(values)), values, design)
    tables = run_model(model, panel, Origins.last(offsets, panel.price > 0, origins), HORIZONS)
    made = pd.DataFrame(tables.forecasts)
    due = made.row % series.shape[1] + made.horizon < series.shape[1]
    made["error"] = values[(made.row + made.horizon).where(due, 0)] - made.value.where(due)
    return made, tables


def yardstick(window=1000):
    return Quantity("volume").yardstick(window)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"kind": "arima"}, "ret"),
        ({"kind": "ols", "formula": "log(adj_close) ~ t"}, "ret"),
        ({"kind": "ar", "target": "adj_close"}, "ret"),
        ({"kind": "ar", "target": "log( volume )"}, "log(volume)"),
        ({"kind": "ols", "formula": "ret ~ market"}, None),
    ],
)
def test_a_model_knows_its_quantity(settings, name):
    assert getattr(build(settings).quantity, "name", None) == name


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kind": "ar", "target": "volume ~ t"}, "only the series"),
        ({"kind": "ar", "target": "minmax(volume)"}, "later days"),
        ({"kind": "ar", "target": "volume", "scale": "price"}, "not both"),
        ({"kind": "ar", "target": "volum"}, "Did you mean volume"),
        ({"kind": "arima", "pooled": True}, "kinds that take a formula"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(lagbook.InputError, match=words):
        lagbook.fit(walk("A", 100), **settings)


def test_the_yardstick_is_the_best_exponential_mean_of_its_window():
    series = noise(400).cumsum() / 5 + noise(400, seed=1)
    made, tables = run(yardstick(300), series[None])
    window = pd.Series(series[-300:])
    paths = [window.ewm(alpha=max(weight, 1e-15)).mean() for weight in WEIGHTS]
    best = np.argmin([((window - path.shift())[SETTLING:] ** 2).sum() for path in paths])
    assert 0 < tables.coefficients["estimate"][1] == WEIGHTS[best] < 1
    assert_allclose(made.value, paths[best].iloc[-1])
    for row in made.itertuples():
        errors = (window - paths[best].shift(row.horizon))[-250:]
        band = [getattr(row, name) for name in BAND_COLUMNS]
        assert_allclose(band, np.quantile(errors, LEVELS, method="weibull"))


def test_the_yardstick_is_the_mean_of_noise_and_the_last_value_of_a_walk():
    level, steps = 5 + noise(20, 600), noise(20, 600, seed=1).cumsum(axis=1)
    assert_allclose(run(yardstick(), level)[0].value[::2], level.mean(axis=1))
    assert_allclose(run(yardstick(), steps)[0].value[::2], steps[:, -1], atol=0.25)


@pytest.mark.parametrize(
    "formula", ["volume ~ lag(volume)", "volume ~ lag(volume) - 1", "volume ~ 1"]
)
def test_nothing_beats_the_yardstick_of_a_rescaled_return(formula):
    rng = np.random.default_rng(2)
    returns = rng.standard_t(4, (40, 700)) * np.exp(lfilter([0.1], [1, -0.97], noise(40, 700)))
    model = run(build({"kind": "ols", "formula": formula}), returns, 250)[0]
    plain = run(yardstick(), returns, 250)[0]
    assert (model.error**2).sum() / (plain.error**2).sum() > 0.9995


@given(st.integers(2, 400), st.integers(0, 1000), st.sampled_from([0.5, 1, 5]), st.booleans())
def test_bands_are_quantiles_of_the_newest_errors(count, seed, power, ties):
    errors = np.random.default_rng(seed).exponential(size=count) ** power
    errors = errors.round() if ties else errors
    band = error_bands.of_errors(errors[None], np.array([count]))[0, 0]
    assert_allclose(band, np.quantile(errors[-250:], LEVELS, method="weibull"), atol=1e-12)


@pytest.mark.parametrize(
    "settings",
    [
        None,
        {"kind": "ols", "formula": "volume ~ lag(volume)"},
        {"kind": "ar", "target": "volume"},
        {"kind": "arima", "target": "volume", "order": [1, 0, 0]},
        {"kind": "drift", "target": "volume"},
    ],
    ids=lambda settings: settings["kind"] if settings else "yardstick",
)
def test_bands_cover_what_they_say(settings):
    series = lfilter([1], [1, -0.8], np.random.default_rng(3).exponential(size=(120, 600)))
    made = run(build(settings) if settings else yardstick(), series, 200)[0].dropna()
    for _, rows in made.groupby("horizon"):
        assert rows.error.between(rows.to_lo80, rows.to_hi80).mean() == pytest.approx(0.8, abs=0.03)
        assert rows.error.between(rows.to_lo95, rows.to_hi95).mean() == pytest.approx(
            0.95, abs=0.02
        )


def test_forecasts_are_of_the_value_on_the_target_day():
    bars = walk("A", 400)
    bars["volume"] = np.exp(12 + lfilter([0.2], [1, -0.7], noise(400)))
    y = np.log(bars.volume.to_numpy())

    def value(kind, **settings):
        made = lagbook.fit(bars, kind, **settings).forecasts
        assert made.ret.isna().all()
        assert made.price.isna().all()
        return made.value

    direct = [OLS(y[h:], add_constant(y[:-h])).fit().predict([1, y[-1]])[0] for h in HORIZONS]
    assert_allclose(value("ols", formula="log(volume) ~ lag(log(volume))"), direct, rtol=1e-10)
    recursive = AutoReg(y, 2).fit().forecast(5)[HORIZONS - 1]
    assert_allclose(value("ar", target="log(volume)", order=2), recursive, rtol=1e-10)
    exact = ARIMA(y[1:], order=(1, 0, 1)).fit().forecast(5)[HORIZONS - 1]
    assert_allclose(value("arima", target="log(volume)", order=[1, 0, 1]), exact, atol=1e-3)
    assert_allclose(value("drift", target="log(volume)"), y[-1] + np.diff(y).mean() * HORIZONS)


def test_an_arima_error_echoes_as_in_statsmodels():
    order, estimate = Order(1, 1, 1, True, 1, 0, 1, 3), np.array([[9, 0.5, 0.3, -0.4, 0.2]])
    ar = np.convolve(np.convolve([1, -0.5], [1, 0, 0, 0.4]), [1, -1])
    assert_allclose(
        _echo(order, estimate, 9)[0], arma2ma(ar, np.convolve([1, 0.3], [1, 0, 0, 0.2]), 9)
    )


def test_a_formula_of_one_named_ticker_is_a_model_of_that_ticker():
    made = lagbook.fit(market("AB", 200), "ols", formula="ret[A] ~ lag(ret[B])").forecasts
    assert list(made.ticker) == ["A", "A"]
    assert made.ret.notna().all()


def test_an_autoregression_is_explosive_when_a_root_says_so():
    slopes = noise(300, 4) / 2
    stationary = [ArmaProcess(np.append(1, -row)).isstationary for row in slopes]
    found = np.empty(len(slopes), bool)
    find_explosive(np.column_stack([np.ones(len(slopes)), slopes]), 1.0, found)
    assert list(~found) == stationary


def test_an_explosive_fit_is_a_row_with_its_reason():
    bars = pd.read_parquet(data("markets/nse_uncleaned_2005_2020.parquet"))
    bars = bars[(bars.ticker == "SHREDIGCEM.NS") & (pd.to_datetime(bars.date) <= "2019-10-31")]
    result = lagbook.backtest(bars, 3, kind="ar")
    day = pd.Timestamp("2019-10-29")
    row = result.fits.set_index("origin").loc[day]
    assert (row.status, row.code) == ("failed", "explosive")
    assert day not in set(result.forecasts.origin)


@pytest.mark.parametrize("target", ["ret", "hl_range"])
def test_an_absurd_forecast_of_any_kind_is_refused(target):
    bars = market("AB", 200).assign(signal=noise(400))
    bars.loc[199, "signal"] = 1e6
    result = lagbook.fit(bars, "ols", formula=f"{target} ~ lag(signal)")
    assert list(result.fits.code.fillna("")) == ["explosive", ""]
    assert set(result.forecasts.ticker) == {"B"}


def test_the_automatic_order_differences_twice_only_if_returns_are_integrated():
    shift = np.repeat([0.004, -0.004], 200)  # which KPSS takes for a unit root
    bars = [
        walk("SHIFT", 400, ret=shift + noise(400) / 100),
        walk("WANDERS", 400, ret=noise(400).cumsum() / 2000),
    ]
    notes = lagbook.fit(pd.concat(bars), "arima", order="auto").fits.note
    assert [note.split(",")[1] for note in notes] == ["1", "2"]
