"""Fetching night after night from sources that limit, fail, come late and change their minds."""

import json
import logging
import time
from contextlib import contextmanager
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from lagbook import clock
from lagbook.config import parse
from lagbook.errors import InputError
from lagbook.hosting.late_bars import next_visit
from lagbook.sources.alpaca import Alpaca
from lagbook.steps.check import check
from lagbook.steps.fetch import fetch
from lagbook.store.nights import record_night
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import PRICES, Book, log_returns, market, trading_days, walk
from tests.fake_alpaca import KEYS
from tests.night import night as whole_night
from tests.shared import data
from tests.test_yahoo import EVENING, as_yahoo_shows, follow, traded


class Fetcher(Book):
    """Fetches without Prefect, and reads the working database."""

    @contextmanager
    def opened(self):
        with start_run(Workspace(self.root), "fetch") as run:
            yield run

    def fetch(self, *, checked=False, **options):
        with self.opened() as run:
            fetch(run, **options)
            if checked:
                check(run)
            self.tickers = run.con.execute("from internal.tickers").df().set_index("ticker")
            for name in ("prices", "restatements", "concerns"):
                setattr(self, name, run.con.execute(f"from {name} order by all").df())
            self.bars = run.con.execute("from internal.bars order by ticker, date").df()
            self.features = checked and run.con.execute("from features order by date").df()
        return self

    def stored_returns(self):
        return np.diff(np.log(self.bars.adj_close * self.bars.adj_link))


@pytest.fixture
def desk(tmp_path):
    return Fetcher(tmp_path / "desk")


@pytest.fixture
def alpaca(yahoo, monkeypatch):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    return yahoo.alpaca


def evening(day):
    return f"{day:%Y-%m-%d} 18:30"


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


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"fallback": "yahoo"}, "same as source"),
        ({"source": "files", "fallback": "alpaca"}, "takes no fallback"),
        ({"source": "alpaca", "tickers": ["A B"]}, "not an Alpaca symbol"),
    ],
)
def test_settings_that_make_no_sense(table, words):
    with pytest.raises(InputError, match=words):
        parse(table)


def test_alpaca_pages_and_finds_the_bad_symbol(desk, yahoo, alpaca, set_clock):
    shown = {t: as_yahoo_shows(traded(t, 60, dividends=[30]), EVENING) for t in ("A", "BRK.B", "C")}
    alpaca.bars, alpaca.page, alpaca.invalid = shown, 50, {"BAD"}
    alpaca.faults = [None, 500]
    set_clock("2024-06-28 16:10")
    follow(desk, "A", "BAD", "BRK-B", "C", "NONE", "^GSPC", more='source = "alpaca"\n').fetch()
    expected = pd.concat([bars[:-1] for bars in shown.values()])
    assert_allclose(desk.prices[[*PRICES, "volume"]], expected[[*PRICES, "volume"]])
    assert list(desk.prices.date) == list(expected.date)
    assert set(desk.tickers.query("fetch_error.notna()").index) == {"BAD", "NONE", "^GSPC"}
    assert (set(desk.bars.source), yahoo.requests) == ({"alpaca"}, 0)


def test_alpacas_own_page_and_pages_that_fail(alpaca, tmp_path):
    page = data("alpaca/bars_page.json").read_text()
    last = '{"bars": null, "next_page_token": null}'

    def download(*faults):
        alpaca.faults = list(faults)
        return dict(Alpaca(tmp_path).download({"AAPL": date(2022, 2, 1)}))["AAPL"]

    bars = download(page, last, page, last).bars
    assert list(bars.date.astype(str)) == ["2022-02-01", "2022-02-02"]
    assert bars.iloc[0, 2:8].tolist() == [174, 174.84, 172.31, 174.61, 174.61, 85998033]
    assert alpaca.asked[1]["page_token"] == json.loads(page)["next_page_token"]
    assert download(page, 503, 503, 503).trouble == "down"
    assert download(page, page).trouble == "broken"
    assert download(*["[1, 2"] * 3).trouble == "broken"
    assert download(*['{"bars": {"AAPL": [{"t": 1}]}}'] * 2).trouble == "broken"


def test_alpacas_limit_is_waited_out(alpaca, tmp_path):
    alpaca.bars["A"], alpaca.limited_until = walk("A", 40), int(time.time()) + 2
    assert len(dict(Alpaca(tmp_path).download({"A": date(2020, 1, 1)}))["A"].bars) == 40
    assert len(alpaca.asked) == 3


@pytest.mark.parametrize("secret", ["wrong-secret-4471", "wröng\nsecret-4471", ""])
def test_bad_keys_are_named_and_never_shown(desk, alpaca, monkeypatch, caplog, secret):
    monkeypatch.setenv("APCA_API_SECRET_KEY", secret)
    with caplog.at_level(logging.DEBUG):
        follow(desk, "A", "B", more='source = "alpaca"\n').fetch()
    assert desk.tickers.fetch_remedy.str.contains("APCA_API_SECRET_KEY").all()
    assert len(alpaca.asked) <= 1
    written = [path.read_bytes() for path in desk.root.rglob("*") if path.is_file()]
    for text in [*written, caplog.text.encode(), desk.tickers.to_csv().encode()]:
        assert b"secret-4471" not in text
        assert KEYS["APCA_API_KEY_ID"].encode() not in text


@pytest.mark.parametrize("action", [{"dividends": [60, 146]}, {"splits": [146]}])
def test_a_fallback_chains_on_and_is_replaced_without_a_correction(
    desk, yahoo, alpaca, set_clock, action
):
    bars = traded("A", **action)
    bars["dividend"] *= 10
    if "dividends" in action:
        bars.loc[146:, PRICES] -= 4
    follow(desk, "A", more='fallback = "alpaca"\n')
    for night, day in enumerate(bars.date[144:149]):
        true = yahoo.bars["A"] = as_yahoo_shows(bars, day)
        alpaca.bars["A"] = true.assign(volume=true.volume * 1.03, **(true[PRICES] * 1.002).round(2))
        down = 1 <= night <= 3
        yahoo.outage, alpaca.asked = (503, "") if down else None, []
        set_clock(evening(day))
        desk.fetch(checked=True)
        assert_allclose(desk.features.ret, log_returns(true), atol=5e-4)
        assert desk.features.close.iloc[-1] == pytest.approx(true.close.iloc[-1], rel=0.003)
        assert (desk.tickers.state["A"], bool(alpaca.asked)) == ("fresh", down)
        assert list(desk.concerns.code) == ["fallback"] * down
        assert (desk.bars.source == "alpaca").sum() == night * down
        assert "correction" not in set(desk.restatements.kind)
    assert_allclose(desk.prices[PRICES], true[PRICES])


def test_a_fallback_fills_what_a_reply_lacks_and_serves_only_us_symbols(
    desk, yahoo, alpaca, set_clock, monkeypatch
):
    alpaca.bars = {ticker: walk(ticker, 150) for ticker in ("A", "B", "C", "VOD.L")}
    alpaca.bars["GONE"] = walk("GONE", 150)[:100]
    yahoo.bars = {"A": alpaca.bars["A"][:-1], "B": alpaca.bars["B"], "GONE": alpaca.bars["GONE"]}
    set_clock(EVENING)
    follow(desk, *alpaca.bars, more='fallback = "alpaca"\n').fetch()
    del yahoo.bars["GONE"]
    assert desk.bars.query("source == 'alpaca'").ticker.value_counts().to_dict() == {
        "C": 150,
        "A": 1,
    }
    assert set(desk.concerns.query("code == 'fallback'").ticker) == {"A", "C"}
    assert set(desk.fetch().tickers.query("fetch_error.notna()").index) == {"GONE", "VOD.L"}
    monkeypatch.delenv("APCA_API_KEY_ID")
    assert list(desk.fetch().concerns.code) == ["fallback_failed"]


def test_a_change_of_source_is_no_correction(desk, yahoo, alpaca, set_clock):
    bars = traded("A", dividends=[149])
    true = as_yahoo_shows(bars, EVENING)
    yahoo.bars["A"], alpaca.bars["A"] = (
        as_yahoo_shows(bars, bars.date[147]),
        true.assign(**true[PRICES].round(2))[60:],
    )
    set_clock(EVENING)
    follow(desk, "A").fetch()
    follow(desk, "A", more='source = "alpaca"\n').fetch()
    assert_allclose(desk.stored_returns(), log_returns(true)[1:], atol=5e-4)
    assert "correction" not in set(desk.restatements.kind)


def new_york(moment):
    return f"{pd.Timestamp(moment).tz_convert('America/New_York'):%a %H:%M}"


def test_serve_comes_back_for_a_fund_and_a_coin(book, yahoo, set_clock):
    stock, fund = walk("STOCK", 150), walk("FUND", 150)
    coin = walk("BTC-USD", pd.date_range(end="2024-06-30", periods=150))
    yahoo.bars = {"STOCK": stock, "FUND": fund[:-1], "BTC-USD": coin}
    yahoo.about["FUND"] = {"kind": "MUTUALFUND"}
    yahoo.about["BTC-USD"] = {"kind": "CRYPTOCURRENCY", "zone": "UTC"}
    set_clock(EVENING)
    assert whole_night(follow(book, *yahoo.bars)).attention == []
    record_night(Workspace(book.root), clock.now())
    visits = []
    while len(visits) < 4:
        visit = next_visit(Workspace(book.root), clock.now())
        visits.append((new_york(visit.at), *visit.tickers))
        yahoo.bars["FUND"] = fund if len(visits) >= 2 else fund[:-1]
        set_clock(pd.Timestamp(visit.at).tz_convert("America/New_York").tz_localize(None))
        assert whole_night(book, visit.tickers).attention == []
    assert visits == [
        ("Fri 19:01", "FUND"),
        ("Fri 19:31", "FUND"),
        ("Fri 20:16", "BTC-USD"),
        ("Sat 20:16", "BTC-USD"),
    ]
    live = "select ticker, max(origin)::varchar from forecasts where mode = 'live' group by all"
    assert dict(book.query(live).to_numpy()) == {
        "STOCK": "2024-06-28",
        "FUND": "2024-06-28",
        "BTC-USD": "2024-06-29",
    }


def test_serve_comes_back_when_a_currencys_next_day_has_opened(book, yahoo, set_clock):
    true = walk("EURUSD=X", pd.bdate_range(end="2024-06-28", periods=300))
    opens = true.close.shift().bfill()
    shown = true.assign(open=opens, close=opens, adj_close=opens, volume=0.0)
    shown = shown.assign(high=np.maximum(true.high, opens), low=np.minimum(true.low, opens))
    yahoo.about["EURUSD=X"] = {"kind": "CURRENCY", "zone": "Europe/London"}
    yahoo.bars["EURUSD=X"] = shown[:-1]
    set_clock("2024-06-27 18:30")
    assert whole_night(follow(book, "EURUSD=X")).attention == []
    record_night(Workspace(book.root), clock.now())
    assert new_york(next_visit(Workspace(book.root), clock.now()).at) == "Thu 19:16"
    yahoo.bars["EURUSD=X"] = shown
    set_clock("2024-06-27 19:16")
    assert whole_night(book, ["EURUSD=X"]).attention == []
    newest = book.query("from forecasts where mode = 'live' order by origin").iloc[-1]
    assert newest.origin == pd.Timestamp("2024-06-27")
    assert book.returns("EURUSD=X")[newest.origin] == pytest.approx(log_returns(true).iloc[-2])
    assert new_york(next_visit(Workspace(book.root), clock.now()).at) == "Sun 19:16"


@pytest.mark.parametrize(
    ("more", "late", "expected"),
    [
        ("", "A", ["Thu 19:16", "Thu 21:16", "Fri 00:16", "Fri 05:16"]),
        ("", "", []),
        ('[schedule]\ncron = "30 18 * * 4"\n', "", []),
    ],
)
def test_tries_for_a_missing_bar_back_off_and_end(book, yahoo, set_clock, more, late, expected):
    yahoo.bars = {t: walk(t, 150)[: -2 if t == late else -1] for t in "AB"}
    set_clock("2024-06-27 18:30")
    whole_night(
        book.settings(f'tickers = ["A", "B"]\nbacktest = 1\n{more}[models.m]\nkind = "drift"')
    )
    workspace, now, last, tries = Workspace(book.root), clock.now(), None, []
    record_night(workspace, now)
    while (visit := next_visit(workspace, now, last)) and new_york(visit.at)[:6] != "Fri 19":
        tries.append(new_york(visit.at))
        assert visit.tickers == ["A"]
        now = last = visit.at
    assert tries == expected
