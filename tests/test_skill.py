"""The default volatility and volume models, and the calendar's variables that they read."""

import re
import tomllib

import exchange_calendars
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lagbook
from lagbook import InputError
from lagbook.config.defaults import DEFAULT_MODELS, VOLATILITY
from lagbook.engine.dates import of_days
from lagbook.formula import parse
from lagbook.sources.calendars import FX, NEXT_OPEN, as_days, calendar
from tests.book import market, sample, trading_days, walk
from tests.night import night
from tests.shared import ROOT

NAMES = ("volatility", "volume")
VOLATILITY_AND_PEER = f"""
[models.volatility]
kind = "ridge"
formula = '''{VOLATILITY}'''
[models.peer]
kind = "ols"
formula = "ret ~ lag(coalesce(ret[B], 0))"
"""


def marked(variable, name, year):
    hours = calendar(name, year - 1, year + 1)
    first, end = as_days([f"{year}-01-01", f"{year + 1}-01-01"])
    days = hours.days[hours.is_open & (hours.days >= first) & (hours.days < end)]
    return [str(day)[5:] for day in days[of_days(variable, hours, days) == 1].astype("M8[D]")]


@pytest.mark.parametrize("name", ["XNYS", "XLON", "XHKG", "XTKS"])
def test_half_days_and_month_ends_are_the_exchanges(name):
    known = exchange_calendars.get_calendar(name, start="2019-01-01", end="2019-12-31")
    days = known.sessions.to_series()
    assert marked("half_day", name, 2019) == list(known.early_closes.strftime("%m-%d"))
    ends = days.groupby(days.dt.month).max()
    assert marked("month_end", name, 2019) == list(ends.dt.strftime("%m-%d"))


@pytest.mark.parametrize("name", [FX, f"weekdays {NEXT_OPEN}", "daily 24:00 UTC"])
def test_a_change_of_clocks_or_a_weekend_is_no_half_day(name):
    assert marked("half_day", name, 2019) == []


def test_an_expiry_on_good_friday_moves_to_thursday():
    assert marked("quarterly_expiry", "XNYS", 2008) == ["03-20", "06-20", "09-19", "12-19"]


def test_the_manual_shows_the_formulas_that_run():
    text = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    shown = tomllib.loads(re.findall(r"```toml\n(.*?)```", text, re.DOTALL)[0])["models"]
    for name in NAMES:
        assert shown[name]["kind"] == DEFAULT_MODELS[name]["kind"]
        assert shown[name]["formula"].split() == DEFAULT_MODELS[name]["formula"].split()


def test_coalesce_needs_a_stand_in_and_keeps_its_place_among_lags():
    with pytest.raises(InputError, match="needs a stand-in"):
        parse("ret ~ coalesce(market)")
    formula = parse("ret ~ lag(coalesce(market, 0), 9) + coalesce(lag(market, 9), 0)")
    assert len(formula.terms) == 2 and formula.predictive
    assert not parse("ret ~ coalesce(lag(market), market)").predictive


@pytest.mark.parametrize("name", NAMES)
def test_later_bars_change_no_forecast(name):
    """The day after the cut is a half day, of which the cut prices can know only by the calendar."""
    prices = sample("IBM", "MSFT").query("'2010' <= date")
    whole = lagbook.backtest(prices, 80, **DEFAULT_MODELS[name]).forecasts
    cut = lagbook.fit(prices.query("date <= '2012-11-21'"), **DEFAULT_MODELS[name]).forecasts
    assert len(cut) == 4
    assert_allclose(whole.value[whole.origin == "2012-11-21"], cut.value, rtol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_they_beat_their_yardsticks_on_the_sample(name):
    board = lagbook.backtest(sample(), 1000, horizons=[1], **DEFAULT_MODELS[name]).scoreboard
    pooled = board[board.ticker.isna() & (board.model != "naive")].iloc[0]
    assert pooled.verdict == "better" and pooled.rmse_vs_naive < 0.98


def test_a_day_without_volume_does_not_lose_the_level():
    prices = walk("A", 400)
    prices["volume"] *= np.exp(np.linspace(0, 6, 400))
    prices.loc[[200, 201, 399], "volume"] = 0
    found = lagbook.fit(prices, horizons=[1], **DEFAULT_MODELS["volume"]).forecasts
    assert found.value[0] == pytest.approx(np.log(1e6) + 6, abs=0.3)


@pytest.mark.parametrize("columns", [["close"], ["open", "high", "low", "close", "volume"]])
def test_one_young_ticker_without_volume_gets_a_volatility_and_no_concern(book, columns):
    prices = walk("A", 120).assign(volume=0)[["ticker", "date", *columns]]
    night(book.from_frame(prices, "backtest = 5"))
    fits = book.query("select model, coalesce(code, status) from fits where model like 'vol%'")
    assert dict(fits.to_numpy()) == {"volatility": "ok", "volume": "no_data"}
    assert book.query("from concerns where model is not null").empty


@pytest.mark.parametrize("settings", ['benchmark = "B"', ""])
@pytest.mark.parametrize(("behind", "code"), [(1, "waiting"), (15, "ok")])
def test_a_late_ticker_is_waited_for_and_a_dead_one_is_not(book, settings, behind, code):
    prices = pd.concat([market(["A"], 150), walk("B", trading_days(150)[:-behind])])
    night(book.from_frame(prices, f"{settings}\nbacktest = 5{VOLATILITY_AND_PEER}"))
    query = "select coalesce(code, status) from fits where ticker = 'A' and model <> 'naive'"
    assert list(book.query(query).iloc[:, 0]) == [code, code]
