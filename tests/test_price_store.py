"""Whatever the history of downloads and edits, the features are those of the final prices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from lagbook.steps.check import check
from lagbook.store import prices, removals, renames
from lagbook.store.connection import transaction
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import PRICES, Book, log_returns, walk

FEATURES = "from features order by ticker, date"


def opened(path):
    return start_run(Workspace(Book(path).settings('source = "files"').root), "import")


def store(run, bars, source="files", **how):
    prices.stage(run.con, bars.assign(dividend=np.nan, split=np.nan))
    with transaction(run.con):
        return prices.merge(run, source, **how)


def scale(bars, rows, factor, fields=PRICES):
    bars.loc[rows, fields] *= factor


@pytest.mark.parametrize("seed", range(2))
def test_any_history_of_edits_ends_like_a_fresh_workspace(tmp_path, seed):
    rng = np.random.default_rng(seed)
    truth = {name: walk(name, 160, seed) for name in "AB"}
    known, gone, now_named = dict.fromkeys(truth, 60), {"A": set(), "B": set()}, {}
    edits = ["extend", "split", "dividend", "correct", "wrong newest", "remove", "rename", "undo"]
    with opened(tmp_path / "edited") as run:
        store(run, pd.concat(bars[:60] for bars in truth.values()))
        for step, edit in enumerate(rng.permutation(edits * 2)):
            ticker = str(rng.choice(list(truth)))
            bars, end, name = truth[ticker], known[ticker], now_named.get(ticker, ticker)
            at, since = int(rng.integers(5, end - 15)), end - int(rng.integers(8, 12))
            if edit == "split":
                scale(bars, bars.index, 0.5)
                scale(bars, bars.index, 2, ["volume"])
            elif edit == "dividend":
                scale(bars, bars.index <= end, 0.98, ["adj_close"])
            elif edit == "correct":
                scale(bars, range(at, at + int(rng.integers(1, 4))), 1.02)
                since = 0
            elif edit == "wrong newest":
                wrong = bars[since:end].copy()
                scale(wrong, wrong.index[-int(rng.integers(1, 4)) :], 100)
                store(run, wrong)
            with transaction(run.con):
                if edit == "remove":
                    removals.remove(run, name, bars.date[at].date(), bars.date[at + 1].date())
                    gone[ticker] |= {at, at + 1}
                elif edit == "undo":
                    assert removals.restore(run, name, None, None) == len(gone[ticker])
                    gone[ticker], since = set(), 0
                elif edit == "rename":
                    now_named[ticker] = f"{ticker}{step}"
                    renames.rename(run, name, now_named[ticker])
            if step % 2:
                check(run)
            known[ticker] += 4
            assert store(run, bars[since : end + 4]).refused == ()
        check(run)
        edited = run.con.execute(FEATURES).df()
    with opened(tmp_path / "fresh") as run:
        final = [
            bars[: known[t]].drop(list(gone[t])).assign(ticker=now_named.get(t, t))
            for t, bars in truth.items()
        ]
        store(run, pd.concat(final))
        check(run)
        assert_frame_equal(edited, run.con.execute(FEATURES).df(), rtol=1e-9)


@pytest.mark.parametrize("split", [1, 4])
def test_a_fallback_chains_on_and_the_first_sources_return_corrects_nothing(tmp_path, split):
    bars = walk("A", 60)
    later = bars.copy()
    scale(later, later.index, 1 / split)
    second = later.round(dict.fromkeys(PRICES, 2))
    scale(second, second.index, 0.9, ["adj_close"])
    returns = "select ret from features order by date"
    with opened(tmp_path) as run:
        store(run, bars[:55], "yahoo")
        assert store(run, second[45:58], "alpaca", fallback=True) == prices.Merged(new=3)
        check(run)
        assert_allclose(run.con.execute(returns).df().ret, log_returns(bars[:58]), atol=5e-4)
        assert store(run, later[45:], "yahoo") == prices.Merged(new=2)
        check(run)
        assert_allclose(run.con.execute(returns).df().ret, log_returns(bars), atol=1e-12)
        assert run.con.execute("select distinct source from prices").fetchall() == [("yahoo",)]

        assert store(run, second[30:], "alpaca") == prices.Merged()
        check(run)
        assert_allclose(run.con.execute(returns).df().ret, log_returns(bars), atol=5e-4)
        assert run.con.execute("from restatements where kind <> 'rescale'").fetchall() == []


def test_a_bar_goes_when_a_reply_covers_its_day_without_it(tmp_path):
    bars = walk("A", 20)
    with opened(tmp_path) as run:
        store(run, bars, "yahoo")
        covers = {"A": (bars.date[10].date(), bars.date[19].date())}
        assert store(run, bars.drop([5, 15]), "yahoo", covers=covers) == prices.Merged(removed=1)
        kept = run.con.execute("select date from prices order by 1").df().date
        assert list(kept) == list(bars.date.drop(15))


@pytest.mark.parametrize("field", ["split", "dividend"])
def test_an_action_that_only_moves_to_another_day_is_a_correction(tmp_path, field):
    bars = walk("A", 40).assign(dividend=np.nan, split=np.nan)
    with opened(tmp_path) as run:
        for row in (30, 31):
            prices.stage(run.con, bars.assign(**{field: np.where(bars.index == row, 2, np.nan)}))
            with transaction(run.con):
                prices.merge(run, "yahoo", complete=True)
        stored = run.con.execute(f"select date from prices where {field} = 2").fetchall()
    assert stored == [(bars.date[31].date(),)]
