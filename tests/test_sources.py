"""Fetching night after night from a source that limits, fails and changes its mind."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from tests.book import PRICES, log_returns, market, trading_days, walk
from tests.fetcher import evening
from tests.following_yahoo import EVENING, as_yahoo_shows, follow, traded


def test_a_quota_starves_no_ticker(desk, yahoo, set_clock):
    tickers = [f"T{number}" for number in range(40)]
    yahoo.bars = {ticker: walk(ticker, 130) for ticker in tickers}
    set_clock(EVENING)
    follow(desk, *tickers)
    answered = []
    for _ in range(3):
        yahoo.asked, yahoo.limit_after = [], 20
        answered.append(set(desk.fetch().tickers.query("fetch_error.isna()").index))
    assert len(answered[0]) == 20
    # Four requests race at the limit, so up to three may wait one more run.
    assert len(answered[0] & answered[1]) <= 3
    assert len(answered[1] & answered[2]) <= 3
    assert set(desk.prices.ticker) == set(tickers)


def test_a_dividends_reload_is_not_starved_by_the_quota(desk, yahoo, set_clock):
    bars = traded("A", dividends=[149])
    set_clock(EVENING)
    yahoo.bars["A"] = as_yahoo_shows(bars, bars.date[148])
    follow(desk, "A").fetch()
    yahoo.bars["A"] = as_yahoo_shows(bars, bars.date[149])
    for stored in (149, 150):
        yahoo.asked, yahoo.limit_after = [], 1
        assert len(desk.fetch().prices) == stored


UNAUTHORISED = json.dumps({"finance": {"result": None, "error": {"code": "Unauthorized"}}})
FAILING = json.dumps({"chart": {"result": None, "error": {"description": "Internal error"}}})


def test_an_outage_stops_the_requests_and_is_no_delisting(desk, yahoo, set_clock):
    tickers = [f"OUT{number}" for number in range(40)]
    yahoo.bars = {ticker: walk(ticker, 40) for ticker in tickers[::2]}
    set_clock(EVENING)
    before = follow(desk, *tickers).fetch().prices
    for outage in ((401, UNAUTHORISED), (500, FAILING), (503, "<html>Will be right back</html>")):
        yahoo.outage, yahoo.requests = outage, 0
        desk.fetch()
        assert yahoo.requests <= 42, outage
        assert set(desk.tickers.fetch_error) == {f"Yahoo is failing (HTTP {outage[0]})"}
        assert not desk.tickers.fetch_remedy.str.contains("delisted").any()
    yahoo.outage = 404, "{}"
    assert not desk.fetch().tickers.fetch_remedy[tickers[::2]].str.contains("delisted").any()
    assert_frame_equal(desk.prices, before)


def test_tickers_that_always_fail_do_not_keep_the_rest_out(desk, yahoo, set_clock):
    bad, good = [f"BAD{n}" for n in range(8)], [f"GOOD{n}" for n in range(8)]
    yahoo.bars = {ticker: walk(ticker, 40) for ticker in good}
    yahoo.recorded = dict.fromkeys(bad, (500, FAILING))
    set_clock(EVENING)
    follow(desk, *bad, *good).fetch().fetch().fetch()
    assert set(desk.prices.ticker) == set(good)


@pytest.mark.parametrize(("given", "listed"), [(40, None), (200, "2015-01-02")])
def test_a_first_reply_that_is_cut_short_is_asked_for_again(desk, yahoo, set_clock, given, listed):
    bars = walk("A", 400)
    yahoo.about["A"] = {"listed": listed}
    follow(desk, "A")
    for night, day in enumerate(bars.date[-3:]):
        yahoo.bars["A"] = bars[bars.date <= day][-given if night < 2 else 0 :]
        set_clock(evening(day))
        desk.fetch().fetch()
    assert list(desk.prices.date) == list(bars.date)


def with_a_low_month(bars):
    bad = bars.copy()
    bad.loc[50:70, PRICES] *= 0.85
    return bad


@pytest.mark.parametrize("bad_nights", [0, 2, 9])
def test_a_reload_with_a_low_month_waits_to_be_confirmed(desk, yahoo, set_clock, bad_nights):
    bars = traded("A", dividends=[145])
    follow(desk, "A")
    for night, day in enumerate(bars.date[144:]):
        true = as_yahoo_shows(bars, day)
        lies = 1 <= night <= bad_nights
        yahoo.bars["A"] = with_a_low_month(true) if lies else true
        yahoo.once["A"] = [true, with_a_low_month(true)] if night == 1 else []
        set_clock(evening(day))
        desk.fetch()
        believed = yahoo.bars["A"] if night >= 4 else true
        assert_allclose(desk.stored_returns(), log_returns(believed)[1:], atol=1e-6)
        assert list(desk.concerns.code) == ["unconfirmed"] * (lies and night < 4)
    assert_allclose(desk.prices.adj_close, believed.adj_close)


def test_histories_are_read_again_in_rotation_or_on_request(desk, yahoo, set_clock, prefect_server):
    true = {ticker: walk(ticker, 150) for ticker in "ABC"}
    days = trading_days(8)
    follow(desk, *true)
    whole = []
    for night, day in enumerate(days):
        shown = {t: bars if night else with_a_low_month(bars) for t, bars in true.items()}
        yahoo.bars, yahoo.asked = {t: bars[bars.date <= day] for t, bars in shown.items()}, []
        set_clock(evening(day))
        desk.fetch()
        assert len(yahoo.asked) == 3
        whole.append(sum(since.year < 2011 for _, since in yahoo.asked))
    assert whole == [3, 0, 0, 0, 1, 2, 3, 3]
    assert_allclose(desk.prices.close, pd.concat(true.values()).close)
    yahoo.bars["B"] = with_a_low_month(true["B"])
    assert desk.cli("fetch", "--reload", "--ticker", "B").returncode == 0
    stored = desk.query("from prices order by all")
    assert_allclose(stored.close, pd.concat(yahoo.bars.values()).close)


def test_a_saturday_bar_goes_and_a_hole_deletes_nothing(desk, yahoo, set_clock):
    bars = walk("A", 150)
    friday = bars[bars.date == "2024-06-21"]
    saturday = friday.assign(date=pd.Timestamp("2024-06-22"), **(friday[PRICES] * 1.1))
    yahoo.bars["A"] = pd.concat([bars, saturday]).sort_values("date")
    set_clock("2024-06-24 18:30")
    assert len(follow(desk, "A").fetch().prices) == 147
    set_clock("2024-06-25 18:30")
    yahoo.bars["A"] = bars[~bars.date.between("2024-06-20", "2024-06-23")]
    assert len(desk.fetch().prices) == 148
    yahoo.bars["A"] = bars.drop(index=[*range(30, 60), 141])
    set_clock(EVENING)
    assert list(desk.fetch(reload=True).prices.date) == list(bars.date)


@pytest.mark.parametrize("listed_later", [False, True])
def test_another_company_under_a_reused_symbol_is_not_stored(desk, yahoo, set_clock, listed_later):
    yahoo.bars["A"] = walk("A", 200)[:150]
    set_clock(EVENING)
    before = follow(desk, "A").fetch().prices
    yahoo.bars["A"] = walk("OTHER", 20 if listed_later else 200)
    yahoo.about["A"] = {"exchange": "TOR"}
    for _ in range(2):
        assert_frame_equal(desk.fetch().prices, before)
        assert desk.tickers.source_calendar["A"] == "XNYS"
        assert list(desk.concerns.severity) == ["problem"]


def test_a_retired_ticker_is_not_asked_for(desk, yahoo, set_clock):
    yahoo.bars = {"A": walk("A", 60), "GONE": walk("GONE", 60)[:40]}
    set_clock(EVENING)
    assert follow(desk, "A", "GONE").fetch(checked=True).tickers.state["GONE"] == "stale"
    with desk.opened() as run:
        run.con.execute("update internal.tickers set retired = true where ticker = 'GONE'")
    yahoo.asked = []
    assert desk.fetch(checked=True).tickers.state.to_dict() == {"A": "fresh", "GONE": "retired"}
    assert [symbol for symbol, _ in yahoo.asked] == ["A"]


@pytest.mark.parametrize("wrong", ["2025-06-27", "2023-06-27"])
def test_one_run_under_a_wrong_clock_spoils_nothing(desk, yahoo, set_clock, wrong):
    bars = walk("A", trading_days(3000))
    desk.settings('tickers = ["A"]\n')
    for last, moment in ((-3, "2024-06-25"), (-2, wrong), (None, "2024-06-28")):
        yahoo.bars["A"] = bars[:last]
        set_clock(f"{moment} 18:30")
        desk.fetch()
    assert list(desk.prices.date) == list(bars.date[bars.date >= "2014-06-25"])
    assert desk.restatements.empty


def test_a_mistyped_date_makes_no_other_ticker_stale(desk):
    bars = market("ABC", trading_days(60, end="2013-03-01")).drop(index=179)
    bars.loc[10, "date"] += pd.DateOffset(years=10)
    states = desk.from_frame(bars).fetch(checked=True).tickers.state
    assert (states["B"], states["C"]) == ("fresh", "stale")
