"""No false return passes the checks, whether the bars come at once or night by night."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from lagbook.store import checks
from tests.book import PRICES, Book, log_returns, trading_days, walk
from tests.faults import FAULTS, heavily_traded, on_ticks, paying, scaled, with_open_as_close
from tests.shared import data


def sound(ticker, days=200, seed=0):
    return walk(ticker, days, seed).assign(dividend=np.nan, split=np.nan)


def findings(book, ticker):
    found = book.query(
        "select rule || ' ' || action as words from problems where ticker = ?", ticker
    )
    return set(found.words)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    book = Book(tmp_path_factory.mktemp("faulty"))
    book.load(pd.concat(make(sound(name), 120) for name, (make, *_) in FAULTS.items()))
    return book


@pytest.mark.parametrize("name", FAULTS)
def test_each_return_is_true_or_left_out(faulty, name):
    _, expected, lost = FAULTS[name]
    truth = log_returns(sound(name))
    assert findings(faulty, name) == expected
    truth.iloc[[120 + offset for offset in lost]] = np.nan
    assert_allclose(faulty.returns(name), truth, atol=1e-9)


def test_night_by_night_equals_all_at_once(tmp_path, seed=0):
    rng, makers = np.random.default_rng(seed), [make for make, *_ in FAULTS.values()]
    histories = [
        with_open_as_close(sound("EURUSD=X", trading_days(260, calendar="24/5"), seed)),
        on_ticks(sound("PENNY", 260, seed), slice(150, None), 5),
        sound("TOYOTA", trading_days(260, calendar="XTKS"), seed),
    ]
    for number in range(120):
        bars = sound(f"T{number}", 260, seed)
        for make in rng.choice(makers, 2):
            bars = make(bars, rng.integers(140, 228))
        histories.append(bars.drop(rng.integers(1, 259, 2)))
    bars = pd.concat(histories)
    nights = trading_days(260)[[*np.sort(rng.choice(range(140, 240), 7, replace=False)), -1]]
    pieces, whole = Book(tmp_path / "pieces"), Book(tmp_path / "whole")
    for first, last in zip([bars.date.min(), *nights], nights, strict=False):
        pieces.load(bars[bars.date.between(first - pd.Timedelta(days=9), last)])
    whole.load(bars)
    for relation in ("features", "problems", "tickers"):
        query = f"from {relation} order by all"
        assert_frame_equal(pieces.query(query), whole.query(query), rtol=1e-9)


def test_a_night_redoes_only_the_tickers_that_need_it(tmp_path, monkeypatch):
    book = Book(tmp_path)
    late = {name: FAULTS[name][0](sound(name), 190) for name in ("SOUND", "SPIKE", "LACKS")}
    late |= {"NEW": FAULTS["LACKS"][0](sound("NEW"), 199), "FX": with_open_as_close(sound("FX"))}
    bars = pd.concat(late.values())
    book.load(bars[bars.date < bars.date.max()])
    whole, drop = [], checks.drop_working_tables

    def look(con):
        whole.extend(con.execute("select ticker from scope where since = first_date").fetchall())
        drop(con)

    monkeypatch.setattr(checks, "drop_working_tables", look)
    book.load(bars[bars.date == bars.date.max()])
    assert whole == [("NEW",)]


def test_a_new_unit_is_held_until_it_has_lasted_or_is_accepted(tmp_path):
    book, bars = Book(tmp_path), pd.concat([sound("A"), sound("B")])
    wrong = scaled(bars, bars.index >= 195, 100)
    for newest in (195, 198):
        assert book.load(wrong[wrong.index <= newest]).returncode == 3
        assert findings(book, "A") == {"unit_flip held"}
        assert book.value("select max(close) from features") < 200
    book.cli("accept", "B")
    assert findings(book, "B") == {"unit_flip repaired"}
    assert book.load(wrong).returncode == 0
    for ticker in "AB":
        assert_allclose(book.returns(ticker), log_returns(sound(ticker)), atol=1e-9)


def test_a_close_under_its_low_holds_the_ticker(tmp_path):
    done = Book(tmp_path).load(scaled(sound("A"), 199, 0.72, ["close", "adj_close"]))
    assert done.returncode == 3
    assert "under the day's own low" in done.stderr


def test_a_wrong_newest_bar_is_held_and_leaves_no_false_return(tmp_path):
    errors = {"UP": (1.08, ["adj_close"]), "DOWN": (0.98, ["adj_close"]), "ALL": (1.2, PRICES)}
    book = Book(tmp_path)
    bars = pd.concat(scaled(sound(name), 198, *error) for name, error in errors.items())
    news = heavily_traded(scaled(sound("NEWS"), slice(198, None), 1.2), 198)
    paid = paying(sound("PAID"), 198, 0.04, listed=0, applied=0.04)
    paid["adj_close"] *= paid.close[199] / paid.adj_close[199]
    bars = pd.concat([bars, news, paid])
    assert book.load(bars[bars.index <= 198]).returncode == 3
    assert set(book.query("from tickers where state = 'held'").ticker) == set(errors)
    assert book.load(bars).returncode == 0
    for name in errors:
        assert_allclose(book.returns(name), log_returns(sound(name)).mask(sound(name).index >= 198))
    assert findings(book, "NEWS") == findings(book, "PAID") == set()


def test_a_dividend_in_closes_that_are_adjusted_already_is_not_applied_again(tmp_path):
    book, bars = Book(tmp_path), paying(sound("A"), 120, 0, listed=0.02)
    book.load(bars)
    assert findings(book, "A") == set()


def test_adjusted_files_that_share_no_day_have_no_return_at_the_seam(tmp_path):
    book, bars = Book(tmp_path), sound("A")[["ticker", "date", "close"]]
    book.load(scaled(bars, slice(None), 1.02, ["close"])[:100])
    book.load(bars[100:199])
    book.load(bars[199:])
    truth = log_returns(sound("A"))
    assert findings(book, "A") == {"seam excluded"}
    assert_allclose(book.returns("A"), truth.mask(np.arange(200) == 100), atol=1e-9)
    book.load(bars[95:105])
    assert findings(book, "A") == set()
    assert_allclose(book.returns("A"), truth, atol=1e-9)


def test_a_bouncing_stretch_is_named(tmp_path):
    book, bars = Book(tmp_path), sound("A")
    spring = bars.index[bars.date.between("2024-02-01", "2024-04-30")]
    book.load(on_ticks(bars, spring, 5))
    named = book.query("from problems where rule = 'tick_bounce'").iloc[0]
    assert (named.date, named.action) == (pd.Timestamp("2024-02-01"), "noted")
    assert "until 2024-04-30" in named.detail


def _vendor_file(path):
    bars = pd.read_csv(path).rename(columns={"Datetime": "Date"}).sort_values("Date")
    return bars.assign(Date=pd.to_datetime(bars.Date.str[:10])).dropna(subset="Close")


def test_yahoos_wrong_adjustments_come_out_as_their_twins(tmp_path):
    book, ours, twins = Book(tmp_path), [], {}
    for path in data("adjustment_errors").glob("*.csv"):
        if not path.stem.endswith("fixed"):
            ticker = path.stem.split("-1d")[0].replace("-", ".")
            twin = path if "no-bad" in path.stem else path.with_stem(f"{path.stem}-fixed")
            ours.append(_vendor_file(path).assign(Ticker=ticker))
            twins[ticker] = np.log(_vendor_file(twin).set_index("Date")["Adj Close"]).diff()
    book.load(pd.concat(ours))
    for ticker, twin in twins.items():
        assert (book.returns(ticker) - twin).abs().max() < 0.005, ticker
        if ticker != "CLC.L":  # its feed is stale on most days
            assert book.returns(ticker).count() >= 0.99 * twin.count(), ticker
    assert [findings(book, ticker) for ticker in ("EWG", "HSBK.IL", "KMR.L")] == [set()] * 3


def test_made_up_files(tmp_path):
    book, folder = Book(tmp_path), data("saved_files/made_up")
    names = ["dividend_100x", "dividend_missing_from_adj", "one_bar_split_twice.L"]
    book.cli("import", *(str(folder / f"{name}.csv") for name in [*names, "real_crash_no_range"]))
    largest = book.query("select ticker, max(abs(ret)) as move from features group by 1 order by 1")
    assert (largest.move[:3] < 0.02).all()
    assert largest.move[3] == pytest.approx(np.log(7571.31 / 4936.49))


def test_uncleaned_indian_prices_keep_no_move_of_several_times(tmp_path):
    book = Book(tmp_path)
    book.cli("import", str(data("markets/nse_uncleaned_2005_2020.parquet")))
    assert book.value("select max(abs(ret)) from features") < np.log(2.3)
    bouncing = set(book.query("from problems where rule = 'tick_bounce'").ticker)
    assert {"UVSL.NS", "SUJANAUNI.NS", "SMPL.NS", "VISESHINFO.NS"} <= bouncing


def test_real_crashes_stay(tmp_path):
    import duckdb

    path = data("markets/us_sp500_2014_2024.parquet")
    names = "'APA', 'PCG', 'OXY', 'TRGP', 'BLDR', 'NFLX', 'KDP', 'GEN', 'BKR', 'AMD', 'ENPH'"
    bars = duckdb.sql(f"from '{path}' where ticker in ({names}) order by ticker, date").df()
    book = Book(tmp_path)
    book.load(bars)
    assert set(book.query("select rule, action from problems").sum(axis=1)) == {"large_movenoted"}
    assert_allclose(book.query("from features order by ticker, date")[PRICES], bars[PRICES])
