"""The real yfinance client, against a server on loopback."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from tests.book import PRICES, QUICK, Book, log_returns, trading_days, walk
from tests.following_yahoo import EVENING, as_yahoo_shows, follow, traded
from tests.night import night as whole_night
from tests.shared import data


def test_init_and_run_from_the_command_line(book, yahoo):
    yahoo.bars = {ticker: walk(ticker, 200) for ticker in ("AAPL", "MSFT", "SPY")}
    assert book.process("init", "aapl", "MSFT").returncode == 0
    done = book.process("run")
    assert done.returncode == 0, done.stderr
    assert set(book.query("from fits where status = 'ok'").ticker) == {"AAPL", "MSFT"}
    assert_allclose(
        book.query("from features where ticker = 'AAPL' order by date").market,
        log_returns(yahoo.bars["SPY"]),
        atol=1e-14,
    )


def test_three_nights_in_a_row(book, yahoo, set_clock):
    bars = walk("AAPL", 150)
    follow(book, "AAPL")
    for night, day in enumerate(bars.date[-4:]):
        yahoo.bars["AAPL"] = bars[bars.date <= day]
        set_clock(f"{day:%Y-%m-%d} 18:30")
        outcome = whole_night(book)
        assert (outcome.bars, outcome.attention) == (1 if night else 147, [])
        live = book.query(
            "from forecasts where mode = 'live' and model = 'ar' and horizon = 1 order by origin"
        )
        assert list(live.origin) == list(bars.date[-4:][: night + 1])
        scored = book.query("from scores where mode = 'live' and model = 'ar' order by origin")
        assert_allclose(scored.actual, log_returns(bars)[-3:][:night])
    assert [since > bars.date[120] for _, since in yahoo.asked] == [False, True, True, True]


def test_an_unfinished_bar_a_repeat_and_a_future_row_are_not_stored(book, yahoo, set_clock):
    bars = walk("A", 60)
    yahoo.bars["A"] = pd.concat([bars[:58], bars[57:58], bars[58:]])
    set_clock("2024-06-27 15:00")
    whole_night(follow(book, "A"))
    assert list(book.query("from prices order by date").date) == list(bars.date[:58])
    assert book.value("select state from tickers") == "fresh"


def test_a_last_bar_without_prices_is_asked_for_again(book, yahoo, set_clock):
    bars = walk("A", 60)
    yahoo.bars["A"] = bars.copy()
    yahoo.bars["A"].loc[59, PRICES] = np.nan
    set_clock(EVENING)
    assert whole_night(follow(book, "A")).bars == 59
    assert book.value("select state from tickers") == "stale"
    yahoo.bars["A"] = bars
    assert whole_night(book).bars == 1


def test_a_missing_day_is_noted_and_heals(book, yahoo, set_clock):
    bars = walk("A", 100)
    yahoo.bars["A"] = bars.drop(index=60)
    set_clock(EVENING)
    whole_night(follow(book, "A"))
    assert book.query("select date, rule, action from problems").to_numpy().tolist() == [
        [bars.date[61], "gap", "noted"]
    ]
    assert np.isnan(book.returns("A")[bars.date[61]])
    yahoo.bars["A"] = bars
    whole_night(book)
    assert book.query("from problems").empty
    assert_allclose(book.returns("A"), log_returns(bars))


def test_a_split_reloads_the_history_and_changes_no_score(book, yahoo, set_clock):
    bars = traded("A", splits=[149])
    follow(book, "A")
    scores = (
        "select model, origin, horizon, error from scores where target < '2024-06-28' order by all"
    )
    for day in bars.date[-4:]:
        before = book.query(scores) if book.published.exists() else None
        yahoo.bars["A"] = as_yahoo_shows(bars, day)
        set_clock(f"{day:%Y-%m-%d} 18:30")
        whole_night(book)
    assert_allclose(book.query("from prices order by date").close, yahoo.bars["A"].close)
    assert book.returns("A").abs().max() < 0.05
    assert_frame_equal(book.query(scores), before, atol=1e-6)
    assert list(book.query("from restatements").kind) == ["rescale"]


def test_returns_chain_across_what_the_source_no_longer_gives(book, yahoo, set_clock):
    bars = traded("A", dividends=[148], splits=[149])
    set_clock(EVENING)
    follow(book, "A")
    for last, first in ((147, 0), (148, 50), (149, 90)):
        yahoo.bars["A"] = as_yahoo_shows(bars, bars.date[last])[first:]
        whole_night(book)
    assert_allclose(book.returns("A"), log_returns(as_yahoo_shows(bars, bars.date[149])), atol=1e-6)
    assert_allclose(book.query("from prices order by date").close[:50], bars.close[:50], rtol=1e-6)


def test_noise_in_the_seventh_digit_is_no_restatement(book, yahoo, set_clock):
    bars = yahoo.bars["A"] = walk("A", 60)
    set_clock(EVENING)
    whole_night(follow(book, "A"))
    bars["adj_close"] *= 1 + np.random.default_rng(0).uniform(-1e-6, 1e-6, 60)
    whole_night(book)
    assert book.query("from restatements").empty
    assert len(yahoo.asked) == 2


@pytest.mark.parametrize("reply", ["empty", "short", "delisted", "garbage"])
def test_a_poor_reply_deletes_nothing_and_costs_no_other_ticker(book, yahoo, set_clock, reply):
    bars = {ticker: walk(ticker, 60) for ticker in "AB"}
    yahoo.bars = {ticker: frame[:-1] for ticker, frame in bars.items()}
    set_clock(EVENING)
    whole_night(follow(book, "A", "B"))
    before = book.query("from prices where ticker = 'A' order by date")
    yahoo.bars = {"B": bars["B"]} | {
        "empty": {"A": bars["A"][:0]},
        "short": {"A": bars["A"][55:57]},
    }.get(reply, {})
    yahoo.recorded = {"A": (200, '{"chart": {"result": [{}]')} if reply == "garbage" else {}
    outcome = whole_night(book)
    assert (outcome.bars, outcome.exit_code) == (1, 0 if reply == "short" else 3)
    assert_frame_equal(book.query("from prices where ticker = 'A' order by date"), before)


def test_429_halfway_keeps_what_came_and_resumes(book, yahoo, set_clock):
    tickers = [f"T{number}" for number in range(40)]
    yahoo.bars, yahoo.limit_after = {ticker: walk(ticker, 40) for ticker in tickers}, 20
    set_clock(EVENING)
    done = follow(book, *tickers).cli("run")
    states = book.query("from tickers").state.value_counts()
    assert (done.returncode, states["fresh"], states["not fetched"]) == (3, 20, 20)
    assert "429" in done.stderr
    assert len({symbol for symbol, _ in yahoo.asked}) < 30
    yahoo.limit_after = None
    assert whole_night(book).bars == 20 * 40
    assert set(book.query("from tickers").state) == {"fresh"}


def test_an_unknown_ticker_and_no_network_give_short_remedies(book, yahoo, set_clock, monkeypatch):
    yahoo.bars["A"] = walk("A", 60)
    set_clock(EVENING)
    done = follow(book, "A", "NOPE").cli("run")
    assert done.returncode == 3
    assert "NOPE not fetched: Yahoo gave no prices. Check the symbol" in done.stderr
    before = book.query("from prices order by date")
    monkeypatch.undo()  # back to the proxy that refuses every connection
    done = book.process("run")
    assert (done.returncode, len(done.stderr.splitlines())) == (3, 2)
    assert "Check the network" in done.stderr
    assert_frame_equal(book.query("from prices order by date"), before)


def test_a_first_run_with_nothing_fetched_fails(book, yahoo):
    done = follow(book, "NOPE").cli("run")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "Check the symbol" in done.stderr


def test_a_corrupt_cache_does_not_stop_the_run(book, yahoo):
    yahoo.bars["A"] = walk("A", 60)
    cache = follow(book, "A").root / ".lagbook" / "yfinance"
    cache.mkdir(parents=True)
    for name in ("tkr-tz.db", "cookies.db"):
        (cache / name).write_bytes(b"SQLite format 3\0" + bytes(range(256)) * 20)
    assert book.process("fetch").returncode == 0
    assert book.value("select count(*) from prices") == 60


RECORDED = {
    "0P0000XTS7_mutual_fund": ("XNYS", "2024-09-12", "2024-09-13", None),
    "AAPL_ordinary": ("XNYS", "2025-04-30", "2025-10-29", "2025-10-30"),
    "AAPL_split_and_dividend": ("XNYS", "2020-08-31", "2020-11-06", "2020-11-09"),
    "ALL.AX_asx": ("XASX", "2021-10-13", "2022-01-13", "2022-01-14"),
    "BTC-USD_short": ("daily 24:00 UTC", "2020-01-01", "2020-01-03", "2020-01-04"),
    "EURUSD_fx": ("weekdays 24:00 Europe/London", "2020-01-01", "2020-01-03", "2020-01-06"),
    "GC_future": ("XNYS 24:00 America/New_York", "2020-01-02", "2020-01-02", None),
    "INR_fx_null_row": ("weekdays 24:00 Europe/London", "2017-07-10", "2017-07-13", None),
    "MSFT_dividends": ("XNYS", "2021-02-01", "2022-01-28", "2022-01-31"),
    "NVDA_split": ("XNYS", "2021-02-01", "2022-01-28", "2022-01-31"),
    "OCDO.L_pence": ("XLON", "2020-01-02", "2020-01-02", None),
    "TSLA_long": ("XNYS", "2010-06-29", "2023-08-11", "2023-08-14"),
    "WSKT.JK_jakarta": ("XIDX", "2020-01-02", "2020-01-02", None),
    "WSU.DE_xetra": ("XETR", "2023-08-04", "2023-08-08", "2023-08-09"),
}
REFUSED = {"CAPIO.ST_no_bars": 200, "error_400_before_listing": 400, "error_404_delisted": 404}
REFUSED["MUV2.DE_null_row"] = 200  # it has closes only, and yfinance raises on that


def test_every_recorded_reply(book, yahoo):
    bodies = {path.stem: path.read_text() for path in data("yahoo_responses").iterdir()}
    assert set(bodies) == {*RECORDED, *REFUSED}
    yahoo.recorded = {name.upper(): (REFUSED.get(name, 200), body) for name, body in bodies.items()}
    assert follow(book, *yahoo.recorded).run().status == "partial"
    tickers = book.query("from tickers").set_index("ticker")
    assert set(tickers.index[tickers.state == "not fetched"]) == {name.upper() for name in REFUSED}
    for name, (calendar, first, last, target) in RECORDED.items():
        reply, stored = (
            json.loads(bodies[name])["chart"]["result"][0],
            book.query("from prices where ticker = ? order by date", name.upper()),
        )
        assert (tickers.calendar[name.upper()], *stored.date.iloc[[0, -1]].astype(str)) == (
            calendar,
            first,
            last,
        ), name
        for field, values in (
            reply["indicators"]["quote"][0]
            | {"adj_close": reply["indicators"]["adjclose"][0]["adjclose"]}
        ).items():
            assert list(stored[field]) == [x for x in values if x is not None], (name, field)
        assert [stored.dividend.count(), stored.split.count()] == [
            len(reply.get("events", {}).get(k, ())) for k in ("dividends", "splits")
        ]
        assert (
            book.value("select min(target)::varchar from outlook where ticker = ?", name.upper())
            == target
            or target is None
        ), name
    assert set(book.query("from problems where rule <> 'bad_range'").action) == {"noted"}


def test_thirty_rough_nights_end_like_one_clean_fetch(book, yahoo, set_clock, tmp_path):
    truth = {
        "DIV": traded("DIV", dividends=[60, 125, 140]),
        "SPLIT": traded("SPLIT", dividends=[145], splits=[133]),
        "FIX": traded("FIX"),
    }
    follow(book, *truth)
    rng, known = np.random.default_rng(4), {}
    prices = (
        "select ticker, date, open, close, adj_close, volume, dividend, split from {} order by all"
    )
    for night, day in enumerate(trading_days(30)):
        yahoo.bars = {ticker: as_yahoo_shows(bars, day) for ticker, bars in truth.items()}
        if 5 <= night < 9:
            yahoo.bars["FIX"].loc[125, ["close", "adj_close"]] *= 1.01
        yahoo.faults.clear()
        if 0 < night < 29:
            yahoo.faults[rng.choice(list(truth))] = [[429] * 9, [500] * 9, [500] * 2, ["hang"], []][
                rng.integers(5)
            ]
        set_clock(f"{day:%Y-%m-%d} 18:30")
        whole_night(book)
        known[day] = book.query(prices.format("prices"))
    assert set(book.query("from runs").status) == {"ok", "partial"}

    clean = follow(Book(tmp_path / "clean"), *truth)
    whole_night(clean)
    returns = "select ticker, date, ret, hl_range, rel_volume, market, ret_lag5 from features order by all"
    assert_frame_equal(book.query(returns), clean.query(returns), atol=1e-9)
    for day, then in known.items():
        assert_frame_equal(
            book.query(prices.format(f"prices_as_of('{day:%Y-%m-%d} 23:59:00+00')")),
            then,
            rtol=1e-6,
        )
    changes = book.query(
        "select ticker, kind, count(*) from restatements group by all order by all"
    )
    assert changes.to_numpy().tolist() == [
        ["DIV", "rescale", 2],
        ["FIX", "correction", 1],
        ["SPLIT", "rescale", 2],
    ]
    assert book.value("select count(*) from internal.superseded") == 1


MARKET_MODEL = '[models.m]\nkind = "ols"\nformula = "ret ~ lag(market)"\n'


@pytest.mark.parametrize("nights_missed", [1, 20])
def test_a_run_of_a_few_tickers_does_not_take_them_for_the_market(book, yahoo, nights_missed):
    bars = {ticker: walk(ticker, 100) for ticker in "ABCDEF"}
    yahoo.bars = {ticker: frame[: -1 - nights_missed] for ticker, frame in bars.items()}
    whole_night(
        book.settings(f"tickers = {list(bars)}\nstart = 2020-01-01\nbacktest = 30\n{MARKET_MODEL}")
    )
    newest = "select max(origin) from forecasts where model = 'm'"
    yahoo.bars, before = bars, book.value(newest)
    whole_night(book, ["A", "B"])
    assert book.value(newest) == before
    whole_night(book)
    assert book.value(newest) == bars["A"].date[99]


def test_the_market_does_not_wait_for_tickers_that_were_removed(book, yahoo):
    bars = {ticker: walk(ticker, 100) for ticker in "ABCDEF"}
    for tickers, end in ((list(bars), 99), (["A", "B"], 100)):
        yahoo.bars = {ticker: frame[:end] for ticker, frame in bars.items()}
        whole_night(
            book.settings(f"tickers = {tickers}\nstart = 2020-01-01\nbacktest = 3\n{MARKET_MODEL}")
        )
    assert book.value("select max(origin) from forecasts where model = 'm'") == bars["A"].date[99]


def test_yahoos_errors_end_with_the_source(book, yahoo):
    yahoo.bars["A"] = walk("A", 60)
    whole_night(follow(book, "A"))
    yahoo.bars = {}
    assert whole_night(book).status == "partial"
    assert whole_night(book.settings(f'source = "files"\n{QUICK}')).status == "ok"
