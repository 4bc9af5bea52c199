"""remove, retire, rename and import's options, on the day and on the nights after."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from tests.book import PRICES, QUICK, Book, log_returns, market, walk
from tests.fetching import days, fetch_and_check, problems
from tests.night import night

A, B = walk("A", 80), walk("B", 80)
EVENING = "2024-06-28 18:30"


@pytest.fixture
def folder(tmp_path):
    """A workspace that needs no Prefect."""
    return Book(tmp_path / "book")


def done(book, *arguments):
    result = book.cli(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def day(number):
    return f"{A.date[number]:%Y-%m-%d}"


def test_an_import_of_another_company_is_refused_until_it_replaces(folder):
    folder.load(A)
    refused = folder.load(B[20:], "b.csv", "--ticker", "A")
    assert (refused.returncode, "`lagbook accept A`" in refused.stderr) == (3, True)
    assert_allclose(folder.returns("A"), log_returns(A))
    replaced = folder.load(B[20:], "b.csv", "--ticker", "A", "--replace")
    assert (replaced.returncode, "60 corrected, 20 removed" in replaced.stderr) == (0, True)
    assert_allclose(folder.returns("A"), log_returns(B[20:]))
    then = "(select min(finished_at) from runs)"
    assert_allclose(folder.query(f"from prices_as_of({then}) order by date").close, A.close)


def test_accepting_a_patch_keeps_the_rest_of_the_history(folder):
    right = walk("A", 200)
    wrong = right.copy()
    wrong.loc[100:129, PRICES] = walk("B", 30)[PRICES].to_numpy()
    folder.load(wrong)
    assert folder.load(right[100:130]).returncode == 3
    done(folder, "accept", "A")
    assert_allclose(folder.returns("A"), log_returns(right))


def test_removed_bars_stay_out_through_a_split_until_undone_or_imported(folder):
    fetch_and_check(folder.from_frame(A[:-1]))
    done(folder, "remove", "A", "--from", day(10), "--to", day(12))
    done(folder, "remove", "A", "--from", day(40), "--to", day(40))
    split = A.assign(**{name: A[name] / 4 for name in PRICES})
    fetch_and_check(folder.from_frame(split))
    assert days(folder, "A") == list(A.date.drop([10, 11, 12, 40]))
    then = "(select min(finished_at) from runs)"
    assert_allclose(folder.query(f"from prices_as_of({then}) order by date").close, A.close[:-1])
    done(folder, "remove", "A", "--undo", "--to", day(20))
    assert folder.load(B.assign(ticker="A")).returncode == 3
    fetch_and_check(folder.from_frame(split[1:]))
    assert days(folder, "A") == list(A.date.drop(40))
    folder.load(split[40:41])
    assert_allclose(folder.query("from features order by date").close, split.close)
    assert folder.cli("remove", "A", "--undo").returncode == 2


def test_a_ticker_removed_whole_leaves_every_result_and_can_come_back(folder):
    bars = market("AB", 150)
    night(folder.from_frame(bars[bars.date < "2024-06-28"]))
    done(folder, "remove", "A")
    for relation in ("prices", "features", "tickers", "outlook", "forecasts", "scores", "fits"):
        assert set(folder.query(f"from {relation}").ticker) == {"B"}, relation
    assert night(folder.from_frame(bars)).exit_code == 0
    assert days(folder, "A") == []
    done(folder, "remove", "A", "--undo")
    assert night(folder).exit_code == 0
    assert len(days(folder, "A")) == 150
    assert set(folder.query("from outlook").ticker) == {"A", "B"}


def test_a_retired_ticker_keeps_its_scores_and_is_not_waited_for(folder):
    night(folder.from_frame(pd.concat([walk("A", 150)[:-10], walk("B", 150)])))
    scores = "from scores where ticker = 'A' order by all"
    before = folder.query(scores)
    done(folder, "retire", "A")
    assert [c for c in night(folder).concerns if c.ticker == "A"] == []
    assert set(folder.query("from outlook").ticker) == {"B"}
    assert len(before) > 0
    assert_frame_equal(folder.query(scores), before)
    done(folder, "retire", "A", "--undo")
    assert folder.value("select state from tickers where ticker = 'A'") == "stale"


def test_a_rename_gives_one_history_and_one_live_record(folder, set_clock):
    bars = walk("FB", 260)
    fb, meta = bars[:-2], bars[100:].assign(ticker="META")
    meta[PRICES] /= 4
    set_clock("2024-06-26 18:30")
    night(folder.from_frame(fb))
    set_clock("2024-06-27 18:30")
    night(folder.from_frame(pd.concat([fb, meta[:-1]])))
    live = "select origin, model, horizon, ret from forecasts where mode = 'live' order by all"
    before = folder.query(live)
    assert before.origin.nunique() == 2
    done(folder, "rename", "FB", "META")
    assert_frame_equal(folder.query(live), before)

    set_clock(EVENING)
    outcome = night(folder.from_frame(meta, f'tickers = ["FB"]\n{QUICK}'))
    assert problems(outcome) == []
    assert_allclose(folder.returns("META"), log_returns(bars))
    assert folder.query(live).origin.nunique() == 3
    scored = "select model, horizon, mode, {} from {} where ticker = 'META' {} order by all"
    assert_frame_equal(
        folder.query(scored.format("n", "scoreboard", "")),
        folder.query(scored.format("count(*) as n", "scores", "group by all")),
        check_dtype=False,
    )
    with_tickers = folder.query(
        "select table_schema || '.' || table_name as name from information_schema.columns "
        "where column_name = 'ticker' and table_catalog = current_database()"
    )
    left = " union all ".join(f"select ticker from {name}" for name in with_tickers.name)
    assert set(folder.query(left).ticker.dropna()) == {"META"}
    assert not folder.query("from forecasts").duplicated(["model", "origin", "horizon"]).any()


def test_a_renamed_benchmark_is_followed_and_a_renamed_peer_is_named(folder):
    peer = 'benchmark = "B"\n[models.m]\nkind = "ols"\nformula = "ret ~ lag(ret[C])"'
    fetch_and_check(folder.from_frame(market("ABC", 80), peer))
    done(folder, "rename", "B", "X")
    assert "Write Y there" in done(folder, "rename", "C", "Y").stderr
    assert_allclose(
        folder.query("from features where ticker = 'A' order by date").market, log_returns(B)
    )


def test_a_mistaken_rename_is_refused_or_undone(folder):
    fetch_and_check(folder.from_frame(pd.concat([A[:40], B[50:], walk("C", 80)])))
    features = "from features order by ticker, date"
    before = folder.query(features)
    refused = folder.cli("rename", "A", "C")
    assert (refused.returncode, "another company" in refused.stderr) == (2, True)
    done(folder, "rename", "A", "B")
    assert "renamed to B" in folder.cli("retire", "A").stderr
    done(folder, "rename", "B", "A")
    fetch_and_check(folder)
    assert_frame_equal(folder.query(features), before)


def test_an_import_names_its_columns_and_calendar(folder):
    odd = A[["date", "close"]].rename(columns={"close": "X"}).assign(Y=1.0)
    folder.load(odd, "a.csv", "--columns", "close=X", "--calendar", "weekdays")
    assert_allclose(folder.query("from prices order by date").close, A.close)
    assert folder.value("select calendar from tickers").startswith("weekdays")
    assert "XTKS" in folder.cli("import", "a.csv", "--calendar", "XTKX").stderr


@pytest.mark.parametrize("listed_days", [30, 3])
def test_a_reused_symbol_at_yahoo_waits_for_accept(folder, yahoo, set_clock, listed_days):
    set_clock(EVENING)
    yahoo.bars["A"] = old = A[:-15] if listed_days == 3 else A[:-1]
    fetch_and_check(folder.settings('tickers = ["A"]\nstart = 2010-01-01'))
    other = walk("B", 80, seed=1)[-listed_days:].assign(ticker="A")
    other.loc[other.index[0] + 10 :, PRICES] *= 1.1
    other[PRICES] *= A.close[75] / other.close.iloc[-3]
    yahoo.bars["A"] = other
    for _ in range(2):
        assert problems(fetch_and_check(folder)) == [("refused", "A")]
    assert_allclose(folder.returns("A"), log_returns(old), atol=1e-6)
    done(folder, "accept", "A")
    assert problems(fetch_and_check(folder)) == []
    assert_allclose(folder.query("from prices order by date").close, other.close, rtol=1e-6)


def test_a_fetch_follows_a_rename_and_brings_no_removed_bar_back(folder, yahoo, set_clock):
    set_clock(EVENING)
    yahoo.bars = {"FB": A[:-2]}
    fetch_and_check(folder.settings('tickers = ["FB"]\nstart = 2010-01-01'))
    done(folder, "remove", "fb", "--from", day(75), "--to", day(75))
    done(folder, "rename", "fb", "meta")
    yahoo.bars = {"META": A}
    assert problems(fetch_and_check(folder)) == []
    assert days(folder, "META") == list(A.date.drop(75))
