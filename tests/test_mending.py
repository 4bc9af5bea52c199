"""remove, retire, rename and import's options, on the day and on the nights after."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from tests.book import PRICES, QUICK, Book, log_returns, market, walk
from tests.nights import days, fetch_and_check, problems

A, B = walk("A", 80), walk("B", 80)
EVENING = "2024-06-28 18:30"


@pytest.fixture
def quiet(tmp_path):
    """A workspace that fits nothing, and so needs no Prefect."""
    return Book(tmp_path / "book")


def done(book, *arguments):
    result = book.cli(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def day(number):
    return f"{A.date[number]:%Y-%m-%d}"


def test_an_import_of_another_company_is_refused_until_it_replaces(quiet):
    quiet.load(A)
    refused = quiet.load(B[20:], "b.csv", "--ticker", "A")
    assert (refused.returncode, "`lagbook accept A`" in refused.stderr) == (3, True)
    assert_allclose(quiet.returns("A"), log_returns(A))
    replaced = quiet.load(B[20:], "b.csv", "--ticker", "A", "--replace")
    assert (replaced.returncode, "60 corrected, 20 removed" in replaced.stderr) == (0, True)
    assert_allclose(quiet.returns("A"), log_returns(B[20:]))
    then = "(select min(finished_at) from runs)"
    assert_allclose(quiet.query(f"from prices_as_of({then}) order by date").close, A.close)


def test_accepting_a_patch_keeps_the_rest_of_the_history(quiet):
    right = walk("A", 200)
    wrong = right.copy()
    wrong.loc[100:129, PRICES] = walk("B", 30)[PRICES].to_numpy()
    quiet.load(wrong)
    assert quiet.load(right[100:130]).returncode == 3
    done(quiet, "accept", "A")
    assert_allclose(quiet.returns("A"), log_returns(right))


def test_removed_bars_stay_out_through_a_split_until_undone_or_imported(quiet):
    fetch_and_check(quiet.from_frame(A[:-1]))
    done(quiet, "remove", "A", "--from", day(10), "--to", day(12))
    done(quiet, "remove", "A", "--from", day(40), "--to", day(40))
    split = A.assign(**{name: A[name] / 4 for name in PRICES})
    fetch_and_check(quiet.from_frame(split))
    assert days(quiet, "A") == list(A.date.drop([10, 11, 12, 40]))
    then = "(select min(finished_at) from runs)"
    assert_allclose(quiet.query(f"from prices_as_of({then}) order by date").close, A.close[:-1])
    done(quiet, "remove", "A", "--undo", "--to", day(20))
    quiet.load(split[40:41])
    assert_allclose(quiet.query("from features order by date").close, split.close)
    assert quiet.cli("remove", "A", "--undo").returncode == 2


def test_a_ticker_removed_whole_leaves_every_result_and_can_come_back(book):
    bars = market("AB", 150)
    book.from_frame(bars[bars.date < "2024-06-28"]).run()
    done(book, "remove", "A")
    for relation in ("prices", "features", "tickers", "outlook", "forecasts", "scores", "fits"):
        assert set(book.query(f"from {relation}").ticker) == {"B"}, relation
    assert book.from_frame(bars).run().exit_code == 0
    assert days(book, "A") == []
    done(book, "remove", "A", "--undo")
    assert book.run().exit_code == 0
    assert len(days(book, "A")) == 150
    assert set(book.query("from outlook").ticker) == {"A", "B"}


def test_a_retired_ticker_keeps_its_scores_and_is_not_waited_for(book):
    book.from_frame(pd.concat([walk("A", 150)[:-10], walk("B", 150)])).run()
    scores = "from scores where ticker = 'A' order by all"
    before = book.query(scores)
    done(book, "retire", "A")
    assert [c for c in book.run().concerns if c.ticker == "A"] == []
    assert set(book.query("from outlook").ticker) == {"B"}
    assert len(before) > 0
    assert_frame_equal(book.query(scores), before)
    done(book, "retire", "A", "--undo")
    assert book.value("select state from tickers where ticker = 'A'") == "stale"


def test_a_rename_gives_one_history_and_one_live_record(book, set_clock):
    bars = walk("FB", 260)
    fb, meta = bars[:-2], bars[100:].assign(ticker="META")
    set_clock("2024-06-26 18:30")
    book.from_frame(fb).run()
    set_clock("2024-06-27 18:30")
    book.from_frame(pd.concat([fb, meta[:-1]])).run()
    live = "select origin, model, horizon, ret from forecasts where mode = 'live' order by all"
    before = book.query(live)
    assert before.origin.nunique() == 2
    done(book, "rename", "FB", "META")
    assert_frame_equal(book.query(live), before)

    set_clock(EVENING)
    outcome = book.from_frame(pd.concat([fb, meta]), f'tickers = ["FB"]\n{QUICK}').run()
    assert problems(outcome) == []
    assert_allclose(book.returns("META"), log_returns(bars))
    assert book.query(live).origin.nunique() == 3
    with_tickers = book.query(
        "select table_schema || '.' || table_name as name from information_schema.columns "
        "where column_name = 'ticker' and table_catalog = current_database()"
    )
    left = " union all ".join(f"select ticker from {name}" for name in with_tickers.name)
    assert set(book.query(left).ticker.dropna()) == {"META"}
    assert not book.query("from forecasts").duplicated(["model", "origin", "horizon"]).any()


def test_a_mistaken_rename_is_refused_or_undone(quiet):
    fetch_and_check(quiet.from_frame(pd.concat([A[:40], B[50:], walk("C", 80)])))
    features = "from features order by ticker, date"
    before = quiet.query(features)
    refused = quiet.cli("rename", "A", "C")
    assert (refused.returncode, "another company" in refused.stderr) == (2, True)
    done(quiet, "rename", "A", "B")
    assert "renamed to B" in quiet.cli("retire", "A").stderr
    done(quiet, "rename", "B", "A")
    fetch_and_check(quiet)
    assert_frame_equal(quiet.query(features), before)


def test_an_import_names_its_columns_and_calendar(quiet):
    odd = A[["date", "close"]].rename(columns={"close": "X"}).assign(Y=1.0)
    quiet.load(odd, "a.csv", "--columns", "close=X", "--calendar", "weekdays")
    assert_allclose(quiet.query("from prices order by date").close, A.close)
    assert quiet.value("select calendar from tickers").startswith("weekdays")
    assert "XTKS" in quiet.cli("import", "a.csv", "--calendar", "XTKX").stderr


@pytest.mark.parametrize("listed_days", [80, 30, 3])
def test_a_reused_symbol_at_yahoo_waits_for_accept(quiet, yahoo, set_clock, listed_days):
    set_clock(EVENING)
    yahoo.bars["A"] = old = A[:-15] if listed_days == 3 else A[:-1]
    fetch_and_check(quiet.settings('tickers = ["A"]\nstart = 2010-01-01'))
    other = walk("B", 80, seed=1)[-listed_days:].assign(ticker="A")
    other.loc[other.index[0] + 10 :, PRICES] *= 1.1
    other[PRICES] *= A.close[75] / other.close.iloc[-3]
    yahoo.bars["A"] = other
    for _ in range(2):
        assert problems(fetch_and_check(quiet)) == [("refused", "A")]
    assert_allclose(quiet.returns("A"), log_returns(old), atol=1e-6)
    done(quiet, "accept", "A")
    assert problems(fetch_and_check(quiet)) == []
    assert_allclose(quiet.query("from prices order by date").close, other.close, rtol=1e-6)


def test_a_fetch_follows_a_rename_and_brings_no_removed_bar_back(quiet, yahoo, set_clock):
    set_clock(EVENING)
    yahoo.bars = {"FB": A[:-2]}
    fetch_and_check(quiet.settings('tickers = ["FB"]\nstart = 2010-01-01'))
    done(quiet, "remove", "fb", "--from", day(75), "--to", day(75))
    done(quiet, "rename", "fb", "meta")
    yahoo.bars = {"META": A}
    assert problems(fetch_and_check(quiet)) == []
    assert days(quiet, "META") == list(A.date.drop(75))
