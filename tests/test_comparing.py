"""Two models on the same rows, and the scores of a frame's backtest."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import lagbook
from tests.book import Book, market
from tests.night import night

VOLUME = "log(volume) ~ lag(log(volume))"
MODELS = f"""backtest = 60
[models.ar]
kind = "ar"
order = 1
[models.drift]
kind = "drift"
tickers = ["A", "B"]
[models.volume]
kind = "ols"
formula = "{VOLUME}"
[models.beta]
kind = "ols"
formula = "ret ~ market"
"""
BARS = market("ABC", 200).drop(index=[180]).reset_index(drop=True)
FIGURES = ["n", "days", "rmse", "ratio_low", "ratio_high", "median_ratio", "p"]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """A workspace in which `ar` has had two specs."""
    book = Book(tmp_path_factory.mktemp("scored"))
    night(book.from_frame(BARS, MODELS.replace("order = 1", "order = 4")))
    night(book.from_frame(BARS, MODELS))
    return book


def board_of(book, model):
    return book.query("from scoreboard where model = ? order by ticker nulls first, horizon", model)


@pytest.mark.parametrize("model", ["ar", "volume"])
def test_a_comparison_with_naive_is_the_scoreboard(scored, model):
    compared, board = lagbook.compare(model, "naive", scored.root), board_of(scored, model)
    assert_allclose(compared[[*FIGURES, "other_rmse"]], board[[*FIGURES, "naive_rmse"]], rtol=1e-9)


def test_two_models_are_compared_on_the_rows_that_both_have(scored):
    errors = scored.query(
        "from scores semi join (from models where is_current) using (model, spec) "
        "where horizon = 5 and model in ('ar', 'drift')"
    ).pivot(index=["ticker", "origin"], columns="model", values="error")
    rmse = np.sqrt((errors.dropna() ** 2).mean())
    row = json.loads(scored.cli("compare", "ar", "drift", "--json").stdout)[1]
    assert (row["ticker"], row["horizon"], row["tickers"]) == (None, 5, 2)
    assert row["n"] == len(errors.dropna()) < len(errors)
    assert row["ratio"] == pytest.approx(rmse.ar / rmse.drift)
    assert f"{row['ratio']:.3f}" in scored.cli("compare", "ar", "drift").stdout


def test_two_specs_of_one_model_are_compared(scored):
    new, old = scored.query("from models where model = 'ar' order by is_current desc").spec
    by_sql = scored.value(
        "select sqrt(avg(error ^ 2) / avg(other_error ^ 2)) from paired_scores "
        "where spec = ? and other_spec = ? and horizon = 1",
        new,
        old,
    )
    for name in (old, f"ar:{old}"):
        assert lagbook.compare("ar", name, scored.root).ratio[0] == pytest.approx(by_sql)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("ar", "volume"), "same quantity"),
        (("ar", "drfit"), "drift"),
        (("ar", "ar"), "are the same"),
        (("beta", "ar"), "does not forecast"),
    ],
)
def test_a_comparison_that_means_nothing_is_refused(scored, names, message):
    with pytest.raises(lagbook.InputError, match=message):
        lagbook.compare(*names, scored.root)


@pytest.mark.parametrize(
    ("model", "settings"),
    [("ar", {"kind": "ar", "order": 1}), ("volume", {"kind": "ols", "formula": VOLUME})],
)
def test_a_frames_backtest_scores_as_the_night_does(scored, model, settings):
    results = pickle.loads(pickle.dumps(lagbook.backtest(BARS, 60, **settings)))
    figures = [*FIGURES, "rmse_vs_naive", "hit_rate", *(["cover80"] if model == "volume" else [])]
    assert_allclose(results.scoreboard[figures], board_of(scored, model)[figures], rtol=1e-6)
    columns = ["ticker", "origin", "horizon", "actual", "error"]
    stored = scored.query(
        "from scores semi join (from models where is_current) using (model, spec) "
        "where model = ? order by ticker, origin, horizon",
        model,
    )
    assert_frame_equal(results.scores[columns], stored[columns], check_dtype=False, rtol=1e-6)
    assert results.forecasts.actual.isna().sum() == len(results.forecasts) - len(stored) > 0


def test_a_backtest_with_nothing_due_has_empty_scores():
    for results in (
        lagbook.fit(BARS, kind="ar"),
        lagbook.backtest(BARS, 5, kind="ols", formula="ret ~ market"),
        lagbook.backtest(BARS[:20], 5, kind="ols", formula=VOLUME),
    ):
        assert (len(results.scores), len(results.scoreboard)) == (0, 0)
    undated = lagbook.backtest(pd.Series(BARS.adj_close[:100]), 10, kind="drift", horizons=[2])
    assert list(undated.scoreboard.n) == [8, 8]
