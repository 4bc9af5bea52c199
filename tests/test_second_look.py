"""Faults that last, and inputs whose right reading takes a second look."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import lagbook
from lagbook import clock
from lagbook.hosting.late_bars import next_visit
from lagbook.store.nights import record_night
from lagbook.store.workspace import Workspace
from tests.book import LEDGER, PRICES, Book, log_returns, trading_days, walk
from tests.faults import with_open_as_close
from tests.night import night

ONE_MODEL = 'backtest = 3\nhorizons = [1]\n[models.ar]\nkind = "ar"\norder = 1\n'


def test_a_false_bar_on_a_closed_day_is_left_out_while_the_source_gives_it(tmp_path):
    book, bars = Book(tmp_path), walk("AAA", 60)
    saturday = bars[bars.date == "2024-06-14"].assign(date=pd.Timestamp("2024-06-15"))
    saturday[PRICES] *= 1.09
    book.load(pd.concat([bars, saturday]))
    kept = book.returns("AAA").dropna()
    assert_allclose(kept, log_returns(bars)[kept.index], atol=1e-9)
    assert len(kept) == 58
    assert book.value("select rule from problems") == "spike"


def test_a_frame_of_yahoos_currency_bars_shows_no_skill():
    true = walk("EURUSD=X", trading_days(400, calendar="24/5"))
    shown, formula = with_open_as_close(true), "ret ~ lag(I((high + low) / (2 * close)))"
    with pytest.warns(UserWarning, match="EURUSD=X"):
        made = lagbook.backtest(shown, 100, kind="ols", formula=formula, horizons=[1])
    scores = made.scores
    assert_allclose(scores.actual, log_returns(true)[scores.target], atol=1e-12)
    assert made.scoreboard.rmse_vs_naive.min() > 0.97
    with pytest.warns(UserWarning, match="opening prices"):
        assert lagbook.regress(formula, shown).fits.r2.item() < 0.05


def test_a_reply_without_closes_takes_nothing_away(tmp_path, yahoo, set_clock):
    book, bars = Book(tmp_path).settings(f'tickers = ["AAA"]\n{ONE_MODEL}'), walk("AAA", 150)
    set_clock("2024-06-28 18:30")
    yahoo.bars["AAA"] = bars
    night(book)
    before = book.query(LEDGER)
    for spoilt in (bars.assign(adj_close=np.nan), bars.assign(**dict.fromkeys(PRICES, 0.0))):
        yahoo.bars["AAA"] = spoilt
        night(book)
        assert_frame_equal(book.query(LEDGER), before)
        assert_allclose(book.returns("AAA"), log_returns(bars), atol=1e-9)


def test_serve_comes_back_for_a_fund_that_is_only_held(tmp_path, yahoo, set_clock):
    held = "[portfolios.mine]\nholdings = { FUND = 1 }\n"
    book, fund = Book(tmp_path).settings(f'tickers = ["AAA"]\n{ONE_MODEL}{held}'), walk("FUND", 150)
    yahoo.bars = {"AAA": walk("AAA", 150)[:-1], "FUND": fund[:-2]}
    yahoo.about["FUND"] = {"kind": "MUTUALFUND"}
    set_clock("2024-06-27 18:30")
    night(book)
    record_night(Workspace(book.root), clock.now())
    assert next_visit(Workspace(book.root), clock.now()).tickers == ["FUND"]
    yahoo.bars["FUND"] = fund[:-1]
    set_clock("2024-06-27 19:01")
    night(book, ["FUND"])
    assert book.value("select price_date from contributions") == pd.Timestamp("2024-06-27")


def test_status_sees_files_that_stop_a_wrong_clock_and_a_bad_schedule(tmp_path, set_clock):
    book = Book(tmp_path).from_frame(walk("AAA", 100), ONE_MODEL)
    for day, codes in (("06-28", []), ("07-08", []), ("07-09", ["files_stopped"])):
        set_clock(f"2024-{day} 18:30")
        night(book)
        assert list(book.query("from concerns").code) == codes
    set_clock("2024-06-20 18:30")
    book.from_frame(walk("AAA", 100), f'{ONE_MODEL}[schedule]\ncron = "61 18 * * *"\n')
    printed = book.cli("status").stdout
    assert "AAA in the future" in printed
    assert "must be 59 or less" in printed
    record_night(Workspace(book.root), clock.now())
    book.published.unlink()
    assert "lagbook.duckdb is missing" in book.cli("status").stdout


def test_saved_files_whose_dates_or_closes_are_not_what_they_seem(tmp_path):
    book, bars = Book(tmp_path), walk("AAA", 80)
    opens = bars.close.shift().bfill()
    bars = bars.assign(open=opens, high=np.maximum(opens, bars.close) + 0.1)
    bars = bars.assign(low=np.minimum(opens, bars.close) - 0.1)
    ends = (bars.date + pd.Timedelta("23:59:59")).dt.tz_localize("America/New_York")
    late = bars.assign(date=ends.dt.as_unit("s").astype("int64"))
    late[["date", "close"]].to_csv(tmp_path / "late.csv", index=False)
    for name, first, last in (("usual", "open", "close"), ("swapped", "close", "open")):
        columns = bars[["date", first, "high", "low", last, "volume"]][::-1]
        columns.to_csv(tmp_path / f"{name}.csv", index=False, header=False)
    assert book.cli("import", *map(str, tmp_path.glob("*.csv"))).returncode == 0
    for ticker in ("LATE", "USUAL", "SWAPPED"):
        stored = book.query("select date, close from prices where ticker = ? order by 1", ticker)
        assert_frame_equal(stored, bars[["date", "close"]], check_dtype=False)

    own = bars.drop(70).reset_index()
    pairs = {"Date": bars.date, "AAA": bars.close, "Dates": own.date, "BBB": own.open * 2}
    pd.DataFrame(pairs).to_csv(tmp_path / "pairs.csv", index=False)
    done = book.cli("import", str(tmp_path / "pairs.csv"))
    assert (done.returncode, "line 72 has different dates" in done.stderr) == (2, True)
