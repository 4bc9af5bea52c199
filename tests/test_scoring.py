"""Scores of any quantity, and stored sums that equal scoring from scratch."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from lagbook.steps import score
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import PRICES, Book, market, walk
from tests.night import night

MODELS = """backtest = 45
window = 60
horizons = [1, 3]
[models.ar]
kind = "ar"
order = 1
[models.volume]
kind = "ols"
formula = "log(volume) ~ lag(log(volume))"
"""
TABLES = ("scoreboard", "calibration", "breaches", "scores")


def evening(set_clock, day):
    set_clock(f"{day:%Y-%m-%d} 18:30")


def bouncing(ticker, days, seed=0):
    """A penny stock that hops between its bid and its ask."""
    bars = walk(ticker, days)
    price = 0.10 + 0.05 * np.random.default_rng(seed).integers(0, 2, days)
    return bars.assign(**dict.fromkeys(PRICES, price))


def assert_as_from_scratch(book):
    with start_run(Workspace(book.root), "backtest") as run:

        def read():
            return [run.con.execute(f"from main.{name} order by all").df() for name in TABLES]

        kept = read()
        for table in ("scored_specs", "scored_findings", "outcomes", "rebased_outcomes"):
            run.con.execute(f"delete from internal.{table}")
        run.con.execute("insert into internal.unscored values (null, null, '0001-01-01')")
        score.score(run)
        for name, ours, fresh in zip(TABLES, kept, read(), strict=True):
            assert len(fresh)
            assert_frame_equal(ours, fresh, rtol=1e-7, obj=name)


@pytest.mark.parametrize("seed", range(2))
def test_stored_sums_equal_scoring_from_scratch(tmp_path, set_clock, monkeypatch, seed):
    rng, book, settings = np.random.default_rng(seed), Book(tmp_path), MODELS
    world = pd.concat([market("ABCD", 200, seed), bouncing("P", 200)], ignore_index=True)
    days, today = world.date.unique(), 140
    if seed:
        monkeypatch.setattr(score, "ROWS_AT_ONCE", 100)
    events = ["old correction", "new correction", "split", "gap", "new model", "calm", "quiet"]
    for step, event in enumerate(["start", "quiet", *rng.permutation(events)]):
        own = world.ticker == rng.choice(list("ABCD"))
        if event.endswith("correction"):
            day = days[today - (30 if event.startswith("old") else 1)]
            world.loc[own & (world.date == day), PRICES] *= 1.02
        elif event == "split":
            world.loc[own, PRICES] /= 2
            world.loc[own, "volume"] *= 2
        elif event == "gap":
            world = world[~(own & (world.date == days[today - 12]))]
        elif event == "new model":
            settings += '[models.drift]\nkind = "drift"\n'
        elif event == "calm":  # the bounce turns out to have ended long ago
            late = (world.ticker == "P") & (world.date > days[today - 40])
            path = 0.12 * np.exp(rng.normal(0, 0.01, late.sum()).cumsum())
            world.loc[late, PRICES] = np.outer(path, np.ones(len(PRICES)))
        today += rng.integers(1, 7)
        evening(set_clock, days[today])
        night(book.from_frame(world[world.date <= days[today]], settings))
        if step in (5, 8):
            assert_as_from_scratch(book)
    assert book.value("select count(p) from scoreboard where horizon = 3") > 5


def test_a_level_is_scored_against_its_value_beside_its_yardstick(book):
    bars = market("ABC", 150)
    night(book.from_frame(bars, MODELS))
    rows = book.query("from scores where quantity = 'log(volume)' and horizon = 3")
    volume = bars.set_index(["ticker", "date"]).volume
    assert_allclose(rows.actual, np.log(volume[zip(rows.ticker, rows.target, strict=True)]))
    assert rows[["ret", "price", "abs_log_error"]].isna().all(axis=None)

    own, naive = (
        rows[rows.model == name].set_index(["ticker", "origin"]).sort_index()
        for name in ("volume", "naive")
    )
    expected = {
        "n": 3 * 42,
        "days": 42,
        "tickers": 3,
        "rmse": np.sqrt((own.error**2).mean()),
        "naive_rmse": np.sqrt((naive.error**2).mean()),
        "hit_rate": ((own.value - naive.value) * naive.error > 0).mean(),
        "cover80": own.actual.between(own.lo80, own.hi80).mean(),
        "winkler95": own.winkler95.mean(),
        "median_ratio": np.sqrt(
            (own.error**2).groupby("ticker").sum() / (naive.error**2).groupby("ticker").sum()
        ).median(),
    }
    board = book.query("from scoreboard where model = 'volume' and horizon = 3 and ticker is null")
    assert_allclose(board[list(expected)].iloc[0], list(expected.values()), rtol=1e-9)
    for relation in ("breaches", "calibration"):
        assert set(book.query(f"from {relation}").model) == {"naive", "ar"}
    assert book.value("select sum(n) from breaches where model = 'naive' and horizon = 1") == 3


def test_a_later_split_spoils_no_live_score(tmp_path, set_clock):
    settings = f'{MODELS}[models.price]\nkind = "ols"\nformula = "close ~ lag(close)"\n'
    bars, book = market("AB", 100), Book(tmp_path)
    days = bars.date.unique()
    for day in days[95:97]:
        evening(set_clock, day)
        night(book.from_frame(bars[bars.date <= day], settings))

    # A's shares split four for one, and the source also revises the newest volume that it had.
    split, of_a = bars.copy(), bars.ticker == "A"
    bars.loc[of_a & (bars.date == days[96]), "volume"] *= 1.3
    split.loc[of_a, PRICES] /= 4
    split.loc[of_a, "volume"] = 4 * bars.volume[of_a]
    evening(set_clock, days[99])
    night(book.from_frame(split, settings))

    for quantity, column, read in (("log(volume)", "volume", np.log), ("close", "close", np.abs)):
        for mode, basis in (("live", bars), ("backtest", split)):
            rows = book.query("from scores where quantity = ? and mode = ?", quantity, mode)
            values = basis.set_index(["ticker", "date"])[column]
            assert_allclose(rows.actual, read(values[zip(rows.ticker, rows.target, strict=True)]))
    live = "select n from scoreboard where ticker = 'A' and mode = 'live' and quantity <> 'ret'"
    assert list(book.query(live).n) == [2] * 8


def test_a_bouncing_price_is_named_and_left_out_of_the_pool(book):
    bars = pd.concat([market("ABC", 400), bouncing("P", 400), walk("ENDED", 400)[:-100]])
    night(book.from_frame(bars, 'backtest = 250\n[models.ar]\nkind = "ar"\norder = 3'))
    board = book.query("from scoreboard where model = 'ar' and horizon = 1")
    own, pooled = board[board.ticker == "P"].iloc[0], board[board.ticker.isna()].iloc[0]
    assert own.rmse_vs_naive < 0.85
    assert (own.q < 0.01, own.verdict, "bounces" in own.remark) == (True, "cannot tell", True)
    assert (pooled.tickers, pooled.bouncing, pooled.n, pooled.days) == (4, 1, 4 * 249, 249)
    assert (pooled.rmse_vs_naive > 0.99, pooled.verdict) == (True, "cannot tell")


def test_coverage_counts_one_version_of_the_bands(book):
    night(book.from_frame(market("AB", 150), MODELS))
    with start_run(Workspace(book.root), "backtest") as run:
        con = run.con
        con.execute(
            "update internal.bands set spec = '0ld', to_lo95 = 0, to_hi95 = 0 "
            "where origin < '2024-06-01'; delete from internal.scored_specs"
        )
        score.score(run)
        row = "model = 'ar' and horizon = 1"
        shown = f"select bands_spec, cover95, n from scoreboard where {row} and ticker is null"
        version, cover, n = con.execute(shown).fetchone()
        newest = con.execute(f"from scores where {row} and bands_spec <> '0ld'").df()
        counted = con.execute(f"select sum(n) from calibration where {row}").fetchone()[0]
    assert (version, counted, n) == (newest.bands_spec[0], len(newest), 88)
    assert cover == pytest.approx(newest.actual.between(newest.lo95, newest.hi95).mean())
