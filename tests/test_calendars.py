"""Which market a ticker is on, when it closes, and what may be seen by then."""

import exchange_calendars
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lagbook
from lagbook.config.calendar_names import calendar_name
from lagbook.errors import InputError
from lagbook.sources import calendars, exchanges
from tests.book import Book, log_returns, trading_days, walk
from tests.faults import with_open_as_close
from tests.night import night
from tests.shared import data

WEEKDAYS = pd.bdate_range(end="2024-06-28", periods=500)
SUNDAY_TO_THURSDAY = pd.bdate_range(end="2024-06-27", periods=500, freq="C", weekmask="1111001")
ODD_HOLIDAYS = WEEKDAYS[np.arange(500) % 23 != 7]
SPY = walk("SPY", 500)


def following_new_york(ticker, days):
    """A market that closes before New York, and so moves as New York did the day before."""
    spy = log_returns(SPY).fillna(0)
    before = spy.to_numpy()[np.maximum(spy.index.searchsorted(days) - 1, 0)]
    return walk(ticker, days, ret=before + np.random.default_rng(1).normal(0, 0.005, len(days)))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    tokyo = trading_days(500, calendar="XTKS")
    filled = walk("FILLED", tokyo).set_index("date").reindex(WEEKDAYS).ffill()
    bars = [
        SPY,
        following_new_york("TOYOTA", tokyo),
        following_new_york("ODD", ODD_HOLIDAYS),
        following_new_york("PLAIN", WEEKDAYS),
        walk("BP", trading_days(500, calendar="XLON")),
        walk("SAP", trading_days(500, calendar="XETR")),
        walk("SHOP", trading_days(500, calendar="XTSE")),
        filled.rename_axis("date").reset_index(),
        walk("QNBK.QA", SUNDAY_TO_THURSDAY),
        walk("GULF", SUNDAY_TO_THURSDAY),
        with_open_as_close(walk("EURUSD", WEEKDAYS)),
        walk("GBPUSD=X", WEEKDAYS).assign(volume=0),
        walk("NZDUSD=X", WEEKDAYS)[["ticker", "date", "close", "adj_close"]],
    ]
    book = Book(tmp_path_factory.mktemp("world"))
    model = 'benchmark = "SPY"\nbacktest = 20\nhorizons = [1]\n[models.ols]\nkind = "ols"\n'
    book.from_frame(pd.concat(bars), model + 'formula = "ret ~ lag(market)"\n')
    night(book)
    return book


def test_each_ticker_gets_its_calendar(world):
    assert dict(world.query("select ticker, calendar from tickers").to_numpy()) == {
        "SPY": "XNYS",
        "TOYOTA": "XTKS",
        "BP": "XLON",
        "SAP": "weekdays unknown",  # Stuttgart has the same holidays, and closes later
        "SHOP": "XTSE",
        "FILLED": "weekdays 15:30 Asia/Tokyo",
        "ODD": "weekdays unknown",
        "PLAIN": "weekdays 03:00-24:00 UTC",
        "QNBK.QA": "sun-thu 13:15 Asia/Qatar",
        "GULF": "sun-thu 03:00-24:00 UTC",
        "EURUSD": "weekdays next-open Europe/London",
        "GBPUSD=X": "weekdays 24:00 Europe/London",
        "NZDUSD=X": "weekdays 00:00-24:00 Europe/London",
    }
    assert [world.returns(ticker).count() for ticker in ("QNBK.QA", "GULF")] == [499, 499]


@pytest.mark.parametrize("ticker", ["TOYOTA", "ODD", "PLAIN"])
def test_an_earlier_market_does_not_see_new_yorks_close(world, ticker):
    slope = "select estimate from coefficients where ticker = ? and term like '%market%'"
    assert abs(world.value(slope, ticker)) < 0.25  # it would be 1


def test_an_unknown_closing_time_is_a_notice(world):
    told = world.query("from concerns where code = 'unknown_closing_time'")
    assert set(told.ticker) == {"ODD", "PLAIN", "GULF", "SAP", "NZDUSD=X"}
    assert set(told.severity) == {"notice"}


@pytest.mark.parametrize(
    ("viewer", "other", "days_late"),
    [
        ("XNYS", "weekdays unknown", 1),
        ("weekdays unknown", "XTKS", 1),
        ("weekdays unknown", "weekdays unknown", 1),
        ("weekdays 03:00-24:00 UTC", "weekdays 03:00-24:00 UTC", 0),
        ("XNYS", "XTKS", 0),
    ],
)
def test_an_unknown_closing_time_is_safe_both_ways(viewer, other, days_late):
    viewer, other = (calendars.calendar(name, 2023, 2025) for name in (viewer, other))
    wednesday = calendars.as_days(["2024-06-26"])
    assert other.seen_from(viewer, wednesday)[0] == wednesday - days_late


def test_fridays_true_close_is_unseen_over_the_weekend():
    currency = calendars.calendar(calendars.closing_at_next_open(calendars.FX), 2023, 2025)
    crypto = calendars.calendar(calendars.CRYPTO, 2023, 2025)
    saturday = calendars.as_days(["2024-06-22"])
    assert currency.seen_from(crypto, saturday)[0] == saturday - 2


def test_a_close_that_is_the_open_becomes_the_next_open(world):
    assert_allclose(world.returns("EURUSD"), log_returns(walk("EURUSD", WEEKDAYS))[:-1], atol=1e-12)
    assert list(world.query("from problems where rule = 'close_is_open'").ticker) == ["EURUSD"]


def test_yahoos_currencies_cannot_be_forecast_from_their_range(tmp_path):
    book = Book(tmp_path)
    book.cli("import", str(data("markets/yahoo_fx.parquet")))
    links = book.query(
        """
        select corr(ret, middle) as link, count(ret) as returns from (
            select *, lag((high + low) / (2 * close)) over (partition by ticker order by date) as middle
            from features
        ) group by ticker
        """
    )
    assert len(links) == 3
    assert links.link.abs().max() < 0.1
    assert links.returns.min() > 2550


def test_a_frame_on_tokyos_days_is_dated_by_tokyo():
    bars = walk("TOYOTA", trading_days(400, "2024-05-02", "XTKS"))
    assert lagbook.fit(bars, "ar", order=1).forecasts.target.min() == pd.Timestamp("2024-05-07")


def test_holidays_that_have_run_out_are_a_notice(tmp_path, set_clock):
    last = exchanges.rules("XSES").bound_max()
    set_clock(f"{last.year + 1}-06-01")
    book, days = Book(tmp_path), pd.bdate_range(f"{last.year + 1}-01-05", periods=40)
    assert book.load(pd.concat([walk("D05.SI", days), walk("MC.PA", days)])).returncode == 0
    assert list(book.query("from concerns where code = 'holidays_run_out'").ticker) == ["D05.SI"]


@pytest.mark.parametrize("code", ["XTKS", "XBOM", "XSAU"])
def test_the_quick_list_of_holidays_is_the_librarys(code):
    sessions = exchange_calendars.get_calendar(code, start="2023-01-01", end="2023-12-31").sessions
    midweek = calendars.as_days(pd.bdate_range("2023", "2023-12-31", freq="C", weekmask="1111000"))
    assert set(exchanges.holidays(code, 2023, 2023)) & set(midweek) == set(midweek) - set(
        calendars.as_days(sessions)
    )


def test_every_mapped_exchange_exists():
    names = exchange_calendars.get_calendar_names(include_aliases=False)
    assert set(exchanges.NAMES) <= set(names)
    assert all(exchanges.regular_hours(name) and exchanges.week(name) for name in names)
    assert calendars.from_yahoo("EQUITY", "DFM", "Asia/Dubai", "15:00") == "XDFM"


@pytest.mark.parametrize("code", ["XSAU", "XDFM"])
def test_sundays_count_before_the_years_that_the_library_knows(code):
    table = calendars.calendar(code, 2019, 2023)
    sunday_and_friday = table.at(calendars.as_days(["2019-03-03", "2019-03-08"]))
    assert table.is_open[sunday_and_friday].tolist() == [True, False]


def test_calendar_names():
    assert calendar_name("nyse") == "XNYS"
    assert calendar_name("Sun-Thu 13:15 Asia/Qatar") == "sun-thu 13:15 Asia/Qatar"
    for wrong in ("XTKZ", "", "weekdays 25:00 UTC", "weekdays 16:00 Mars"):
        with pytest.raises(InputError, match="is not a calendar"):
            calendar_name(wrong)
