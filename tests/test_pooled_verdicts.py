"""No handful of tickers decides a pooled row, and real skill still shows."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import false_skill
from lagbook.models.grouping import joined
from lagbook.models.scoreboard import POOLED, scoreboard
from lagbook.models.scoring import day_sums, ticker_sums
from tests.night import night
from tests.shared import data

TICKERS = [f"T{number}" for number in range(40)]


def pairs(skill, size=1.0, model=0, days=300, seed=0):
    """Each ticker's outcomes are `skill` times a signal, which is forecast, plus noise."""
    signal, noise = np.random.default_rng(seed).normal(size=(2, len(TICKERS), days))
    skill, size = (np.broadcast_to(each, len(TICKERS))[:, None] for each in (skill, size))
    series, origin = np.indices(signal.shape)
    value = size * np.where(skill, skill, 0.01) * signal
    columns = {"series": series, "origin": origin, "target": origin + 1, "value": value}
    columns |= {"actual": size * (skill * signal + noise), "spread": size, "naive": 0.0}
    columns |= {"model": model, "horizon": 1, "is_live": False, "bounces": False}
    return {name: np.broadcast_to(each, signal.shape).ravel() for name, each in columns.items()}


def board(rows, quantities=("ret",)):
    return pd.DataFrame(scoreboard(ticker_sums(rows), day_sums(rows), quantities, TICKERS))


def pooled(rows):
    return board(rows).query(f"series == {POOLED}").iloc[0]


def test_skill_in_a_few_tickers_earns_no_pooled_better():
    row = pooled(pairs(np.where(np.arange(40) < 3, 1.0, 0)))
    assert (row.q < 0.001, row.verdict) == (True, "cannot tell")
    assert row.remark.startswith("The gain is not clear without")
    assert all(name in row.remark for name in TICKERS[:3])


def test_a_little_skill_in_every_ticker_earns_it():
    assert pooled(pairs(0.12)).verdict == "better"


def test_a_wild_ticker_counts_as_one_that_moves_four_times_the_median():
    skill, is_first = np.where(np.arange(40) == 0, 0.1, 0.3), np.arange(40) == 0
    wild, tame = (pairs(skill, np.where(is_first, size, 1.0)) for size in (100, 4))
    row, error = pooled(wild), tame["actual"] - tame["value"]
    assert row.mse / row.naive_mse == pytest.approx((error**2).sum() / (tame["actual"] ** 2).sum())
    assert row.remark.startswith("Weighted, since 1 ticker")


def test_skill_at_another_quantity_changes_no_verdict_of_the_return():
    weak, strong = pairs(0.2), pairs(1.0, 1e9, model=1, seed=1)
    both = board(joined([strong, weak]), ["ret", "volume"]).query("model == 0")
    np.testing.assert_allclose(both.q, board(weak).q, rtol=1e-12)
    assert (board(joined([strong, weak]), ["ret", "ret"]).query("model == 0").q < both.q).any()


@pytest.mark.parametrize("bounces_found", [True, False])
def test_dirty_years_without_skill_rarely_show_a_better(bounces_found):
    assert np.mean([false_skill.is_fooled(seed, bounces_found, 10) for seed in range(20)]) <= 0.05


def test_indian_penny_stocks_give_no_model_skill(book):
    path = data("markets/nse_uncleaned_2005_2020.parquet")
    night(book.settings(f'source = "files"\nfiles = ["{path}"]\n[models.ar]\nkind = "ar"'))
    row = book.query("from scoreboard where model = 'ar' and horizon = 1 and ticker is null").iloc[
        0
    ]
    assert (row.verdict, row.days <= 250, row.bouncing > 3) == ("cannot tell", True, True)
    assert row.rmse_vs_naive == pytest.approx(row.median_ratio, abs=0.01)
