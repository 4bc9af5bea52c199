"""Alpaca as the source, and as Yahoo's fallback."""

import json
import logging
import time
from datetime import date

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lagbook.config import parse
from lagbook.errors import InputError
from lagbook.sources.alpaca import Alpaca
from tests.book import PRICES, log_returns, walk
from tests.fake_alpaca import KEYS
from tests.fetcher import evening
from tests.following_yahoo import EVENING, as_yahoo_shows, follow, traded
from tests.shared import data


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
