"""Portfolios in a workspace: from the settings or a file to the published relations."""

import numpy as np
import pandas as pd
import pytest

from lagbook.config import parse
from lagbook.errors import InputError
from tests.book import PRICES, Book, market, trading_days, walk
from tests.night import night

MODELS = '[models.drift]\nkind = "drift"\n'
RISK = "select * exclude (run_id) from risk order by portfolio, origin, horizon"
LIVE = "select * exclude (pnl) from risk where mode = 'live' order by origin, horizon"


def settings(holdings, more=""):
    return f"backtest = 20\n{more}\n{MODELS}[portfolios.book]\n{holdings}\n"


def closes(prices):
    return prices.pivot(index="date", columns="ticker", values="adj_close")


def concerns(book):
    return set(book.query("select code, ticker from concerns").itertuples(index=False, name=None))


def scaled(prices, where, factor):
    prices = prices.copy()
    prices.loc[where, PRICES] *= factor
    return prices


def test_a_portfolio_agrees_with_a_calculation_by_hand(book):
    prices = market(["A", "B", "C", "D"], 300)
    held = "holdings = { A = 100, D = -40 }"
    assert book.from_frame(prices, settings(held, 'tickers = ["A", "B", "C"]')).run().status == "ok"
    wide = closes(prices)
    worth = wide[["A", "D"]] * [100, -40]
    value, ret = worth.sum(axis=1), np.log(wide).diff()

    for horizon, rows in book.query(RISK).groupby("horizon"):
        assert rows.origin.tolist() == wide.index[-20:].tolist()
        assert rows.value.to_numpy() == pytest.approx(value[-20:])
        assert rows.pnl.to_numpy() == pytest.approx(
            value.diff(horizon).shift(-horizon)[-20:], nan_ok=True
        )
        assert ((rows.var95 > 0) & (rows.var95 < rows.var99) & (rows.lo95 < rows.value)).all()
        board = book.query("from risk_scoreboard where horizon = ?", horizon).iloc[0]
        assert (board.n, board.breaches95) == (20 - horizon, (-rows.pnl > rows.var95).sum())

    parts = book.query("from contributions order by ticker")
    weights = (worth.iloc[-1] / worth.iloc[-1].abs().sum()).to_numpy()
    assert parts.weight.to_numpy() == pytest.approx(weights)
    assert parts.pnl.to_numpy() == pytest.approx(worth.diff().iloc[-1])
    assert parts.risk_share.sum() == pytest.approx(1)
    year = ret[-251:-1]
    markets = {"A": year[["B", "C"]], "D": year[["A", "B", "C"]]}
    betas = [np.polyfit(others.mean(axis=1), year[t], 1)[0] for t, others in markets.items()]
    assert book.value("select beta from portfolios") == pytest.approx(weights @ betas)
    assert book.value("select count(*) from forecasts where ticker = 'D'") == 0


def test_live_rows_keep_their_nights_holdings_and_backtests_follow(book, set_clock, tmp_path):
    prices, days = market(["A", "B"], 120), trading_days(120)
    wide = closes(prices)

    def evening(book, back, prices, holdings):
        set_clock(f"{days[-back]:%F} 19:00")
        night(book.from_frame(prices[prices.date <= days[-back]], settings(holdings)))

    evening(book, 3, prices, "holdings = { A = 10 }")
    first = book.query(LIVE)
    evening(book, 2, prices, "holdings = { B = -5 }")
    pd.testing.assert_frame_equal(book.query(LIVE)[:2], first)
    pnl = book.value("select pnl from risk where mode = 'live' and horizon = 1 order by origin")
    assert pnl == pytest.approx(10 * wide.A.diff().iloc[-2])

    # A dividend rescales B, which voids nothing. A's close of the first night was wrong.
    prices = scaled(prices, (prices.ticker == "A") & (prices.date == days[-3]), 1.03)
    prices.loc[prices.ticker == "B", "adj_close"] *= 0.97
    evening(book, 1, prices, "holdings = { B = -5 }")
    assert set(book.query(LIVE).origin) == set(days[-2:])
    assert set(book.query("select origin from void_risk").origin) == {days[-3]}

    fresh = Book(tmp_path / "fresh")
    evening(fresh, 1, prices, "holdings = { B = -5 }")
    both = f"from ({RISK}) where origin between ? and ?"
    pd.testing.assert_frame_equal(
        *(each.query(both, days[-20], days[-3]) for each in (book, fresh))
    )


def test_the_live_record_follows_a_rename_a_removal_and_a_retirement(book, set_clock):
    prices, days = market(["A", "B", "C"], 80), trading_days(80)
    book.settings(
        settings("holdings = { A = 10, B = 5 }").replace("backtest", 'source = "files"\nbacktest')
    )
    for back in (2, 1):
        set_clock(f"{days[-back]:%F} 19:00")
        book.load(prices[prices.date <= days[-back]])
        night(book)
    before = book.query(RISK)
    assert (before["mode"] == "live").sum() == 4

    book.cli("rename", "A", "Z")
    pd.testing.assert_frame_equal(book.query(RISK), before)
    assert set(book.query("select ticker from live_holdings").ticker) == {"B", "Z"}

    book.cli("remove", "B", "--from", f"{days[-1]:%F}")
    assert (
        book.query("select reason from void_risk").reason.tolist()
        == ["B: its origin bar is gone"] * 2
    )
    assert book.value("select count(pnl) from risk where mode = 'live'") == 0

    book.cli("retire", "B")
    pnl = book.value("select max(pnl) from risk where mode = 'live'")
    assert pnl == pytest.approx(10 * closes(prices).A.diff().iloc[-1])
    assert ("holding_out_of_date", "B") in concerns(book)


def test_other_currencies_are_converted_or_refused_by_name(book):
    london = walk("VOD.L", trading_days(130, calendar="XLON"))
    rate = scaled(
        walk("GBPUSD=X", pd.bdate_range(end="2024-06-28", periods=140)), slice(None), 0.0125
    )
    prices, held = (
        pd.concat([walk("A", 120), london]),
        settings("holdings = { A = 1, VOD.L = 300 }"),
    )
    assert night(book.from_frame(prices, held)).status == "partial"
    assert ("not_converted", "VOD.L") in concerns(book)
    assert book.query(RISK).empty
    assert len(book.query("from contributions")) == 2

    assert night(book.from_frame(pd.concat([prices, rate]), held)).status == "ok"
    wide = closes(pd.concat([prices, rate])).ffill()
    # The rate's day ends after New York's, so the day before's is the newest known.
    value = (wide.A + 3 * wide["VOD.L"] * wide["GBPUSD=X"].shift())[trading_days(20)]
    rows = book.query(f"from ({RISK}) where horizon = 1")
    assert rows.value.to_numpy() == pytest.approx(value)
    assert rows.pnl.to_numpy() == pytest.approx(value.diff().shift(-1), nan_ok=True)
    assert book.value("select last_pnl from portfolios") == pytest.approx(value.diff().iloc[-1])


def test_a_split_keeps_the_value_and_a_holding_in_trouble_is_said(book):
    prices, days = market(["A", "B", "C", "D", "E"], 120).assign(split=0.0), trading_days(120)
    wide, held = closes(prices), "holdings = { A = 10, B = 10, C = 10, D = 10 }"
    night(book.from_frame(prices[prices.date <= days[-3]], settings(held)))

    # A's split is listed and its history restated. B's shows only in the adjusted close.
    prices = scaled(prices, prices.ticker == "A", 1 / 4)
    prices.loc[(prices.ticker == "A") & (prices.date == days[-2]), "split"] = 4
    prices = scaled(prices, prices.ticker == "B", 1 / 2)
    prices.loc[(prices.ticker == "B") & (prices.date < days[-2]), PRICES[:4]] *= 2
    prices = prices[(prices.ticker != "C") | (prices.date <= days[-3])]
    prices = scaled(prices, (prices.ticker == "D") & (prices.date == days[-1]), 7.3)
    night(book.from_frame(prices, settings(held)))
    value = 10 * (wide.A.iloc[-1] + wide.B.iloc[-1] + wide.C.iloc[-3] + wide.D.iloc[-2])
    assert book.value("select value from portfolios") == pytest.approx(value)
    assert {("shares_split", t) for t in "AB"} | {
        ("holding_out_of_date", t) for t in "CD"
    } <= concerns(book)
    assert book.value("select count(pnl) from risk where target > ?", days[-3]) == 0

    night(book.from_frame(prices, settings("holdings = { A = 40, B = 10 }\nas_of = 2024-06-28")))
    assert book.query("select shares from contributions order by ticker").shares.tolist() == [
        40,
        10,
    ]
    assert not any(code == "shares_split" for code, _ in concerns(book))


def test_a_split_that_is_not_listed_survives_a_correction_of_the_day_of_counting(book):
    prices, days, held = market(["A"], 120), trading_days(120), settings("holdings = { A = 10 }")
    misprinted = scaled(prices, prices.date == days[-3], 1.03)
    night(book.from_frame(misprinted[misprinted.date <= days[-3]], held))
    night(book.from_frame(scaled(prices, prices.ticker == "A", 1 / 4), held))
    assert book.value("select value from portfolios") == pytest.approx(10 * prices.close.iloc[-1])


def test_a_hold_on_what_may_be_a_split_warns_against_accepting_it(book):
    prices, days = market(["A"], 120), trading_days(120)
    night(
        book.from_frame(
            scaled(prices, prices.date == days[-1], 1 / 4), settings("holdings = { A = 1 }")
        )
    )
    assert "if that is a split, do not accept it" in book.value("select reason from tickers")


def test_a_file_of_holdings_and_its_faults(book):
    more = "".join(
        f'[portfolios.{name}]\nfile = "{name}.csv"\n' for name in ("typo", "blank", "gone")
    )
    files = {
        "book": "Positions\n\nSymbol;Side;Quantity\nA;Long;1.000,5\nA;Long;20\nB;Short;7\nTotal;;1\n",
        "typo": "ticker,shares\nA,1\nBB,2\n",
        "blank": "ticker,shares\nA,1\nB,\n",
    }
    for name, text in files.items():
        (book.root / f"{name}.csv").write_text(text, encoding="utf-8-sig")
    outcome = night(book.from_frame(market(["A", "B"], 80), settings('file = "book.csv"') + more))
    parts = book.query("select shares from contributions where portfolio = 'book' order by ticker")
    assert parts.shares.tolist() == [1020.5, -7]
    assert set(book.query(RISK).portfolio) == {"book"}
    assert ("holding_missing", "BB") in concerns(book)
    said = "\n".join(outcome.attention)
    assert "blank.csv, line 3" in said
    assert "gone.csv" in said


def test_a_sold_holding_is_fetched_until_its_result_is_known(book, yahoo, set_clock):
    prices, days = market(["AAA", "BBB"], 120), trading_days(120)
    for back, held in ((2, "BBB"), (1, "AAA")):
        set_clock(f"{days[-back]:%F} 19:00")
        yahoo.bars = dict(list(prices[prices.date <= days[-back]].groupby("ticker")))
        night(book.settings(settings(f"holdings = {{ {held.lower()} = 3 }}", 'tickers = ["AAA"]')))
    pnl = book.value("select pnl from risk where mode = 'live' and horizon = 1 order by origin")
    assert pnl == pytest.approx(3 * closes(prices).BBB.diff().iloc[-1], rel=1e-4)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "holds nothing"),
        ({"holdings": {"A": 1}, "file": "a.csv"}, "both holdings and file"),
        ({"holdings": {"A": "ten"}}, "A has 'ten'"),
        ({"holdings": {"A": float("nan")}}, "A has nan"),
        ({"holdings": ["A"]}, "AAPL = 100"),
        ({"holding": {"A": 1}}, "Did you mean holdings"),
        ({"holdings": {"A": 1}, "currency": "$"}, "not a currency's code"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(table, message):
    with pytest.raises(InputError, match=f"portfolios.book.*{message}"):
        parse({"portfolios": {"book": table}})
