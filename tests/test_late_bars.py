"""When `serve` comes back between nights, for bars that had not come."""

import numpy as np
import pandas as pd
import pytest

from lagbook import clock
from lagbook.hosting.late_bars import next_visit
from lagbook.store.nights import record_night
from lagbook.store.workspace import Workspace
from tests.book import log_returns, walk
from tests.following_yahoo import EVENING, follow
from tests.night import night as whole_night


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
