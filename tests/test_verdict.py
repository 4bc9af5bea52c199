"""The scoreboard against a plain implementation, and the verdict's error rates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal, stats
from statsmodels.stats.multitest import multipletests

import lagbook
from lagbook.models.verdict import benjamini_hochberg, judge, loss_moments
from tests.book import market, trading_days, walk
from tests.night import night


def diebold_mariano(loss, horizon):
    days, centred = len(loss), loss - loss.mean()
    overlap = sum(centred[lag:] @ centred[:-lag] for lag in range(1, horizon)) / days
    statistic = loss.mean() / np.sqrt((centred @ centred / days + 2 * max(overlap, 0)) / days)
    statistic *= np.sqrt((days + 1 - 2 * horizon + horizon * (horizon - 1) / days) / days)
    return 2 * stats.t.sf(abs(statistic), days - 1), loss.mean() / statistic


@pytest.mark.parametrize("ticker", ["IBM", None])
@pytest.mark.parametrize("horizon", [1, 5])
def test_the_scoreboard_equals_pandas(demo, ticker, horizon):
    rows = demo.query(
        "from forecasts where model = 'ols' and horizon = $1 and ticker = coalesce($2, ticker)",
        horizon,
        ticker,
    )
    price = demo.query("from prices").set_index(["ticker", "date"]).adj_close
    start, end = (
        price.reindex(pd.MultiIndex.from_frame(rows[["ticker", day]])).to_numpy()
        for day in ("origin", "target")
    )
    rows = rows.assign(actual=np.log(end / start)).dropna(subset="actual")
    error = rows.actual - rows.ret
    loss = (error**2 - rows.actual**2).groupby(rows.origin).sum().to_numpy()
    p, standard_error = diebold_mariano(loss, horizon)
    margin = stats.t.ppf(0.975, len(loss) - 1) * standard_error * len(loss)
    miss = (rows.lo95 - rows.actual).clip(lower=0) + (rows.actual - rows.hi95).clip(lower=0)
    expected = {
        "n": len(rows),
        "rmse": np.sqrt((error**2).mean()),
        "mae": error.abs().mean(),
        "rmse_vs_naive": np.sqrt((error**2).sum() / (rows.actual**2).sum()),
        "ratio_high": np.sqrt(((error**2).sum() + margin) / (rows.actual**2).sum()),
        "hit_rate": (np.sign(rows.ret) == np.sign(rows.actual)).mean(),
        "cover80": rows.actual.between(rows.lo80, rows.hi80).mean(),
        "winkler95": (rows.hi95 - rows.lo95 + 2 / 0.05 * miss).mean(),
        "p": p,
    }
    board = demo.query(
        "from scoreboard where model = 'ols' and horizon = $1 and ticker is not distinct from $2",
        horizon,
        ticker,
    )
    assert_allclose(board[list(expected)].iloc[0], list(expected.values()), rtol=1e-9)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_benjamini_hochberg_equals_statsmodels(p):
    assert_allclose(
        benjamini_hochberg(np.array(p)), multipletests(p, method="fdr_bh")[1], atol=1e-15
    )


def nightly_verdicts(forecast, actual, horizons):
    """Each night's verdicts. The arrays are (models, horizons, days, tickers)."""
    by_ticker = (actual - forecast) ** 2 - actual**2
    loss = np.concatenate([by_ticker, by_ticker.sum(axis=3, keepdims=True)], axis=3).swapaxes(2, 3)
    _, horizon, ticker = np.indices(loss.shape[:3]).reshape(3, -1)
    board = {"horizon": horizons[horizon], "pooled": ticker == ticker.max(), "n": 1, "naive_mse": 1}
    for days in range(1, loss.shape[3] + 1):
        offsets = np.arange(len(ticker) + 1) * days
        moments = loss_moments(loss[..., :days].ravel(), offsets, board["horizon"])
        yield from judge(board, *moments)["verdict"]


@pytest.mark.parametrize("shrink", [1, 1e-3], ids=["as fitted", "too timid to lose"])
def test_a_year_of_nightly_looks_rarely_finds_a_better_among_random_walks(shrink):
    workspaces, tickers, origins, horizons = 100, 4, 255, np.array([1, 5])
    rng = np.random.default_rng(2)
    shocks = rng.standard_t(5, (800, workspaces, 1)) + rng.standard_t(5, (800, workspaces, tickers))
    log_price = 0.007 * shocks.cumsum(axis=0).reshape(800, -1)
    wide = pd.DataFrame(np.exp(log_price), index=trading_days(800).rename("date"))
    prices = wide.melt(ignore_index=False, var_name="ticker", value_name="adj_close").reset_index()
    models = [
        {"kind": "drift"},
        {"kind": "ar", "order": 1},
        {"kind": "ar", "order": 5, "penalty": 1},
    ]
    forecast = np.array(
        [lagbook.backtest(prices, origins, **model).forecasts.ret for model in models]
    )
    forecast = (
        shrink
        * forecast.reshape(3, workspaces, tickers, origins, 2).transpose(1, 0, 4, 3, 2)[
            :, :, :, :-5
        ]
    )
    actual = np.array([np.roll(log_price, -h, axis=0) - log_price for h in horizons])[
        :, -origins:-5
    ]
    actual = actual.reshape(2, -1, workspaces, tickers).transpose(2, 0, 1, 3)
    fooled = [
        "better" in nightly_verdicts(*pair, horizons) for pair in zip(forecast, actual, strict=True)
    ]
    assert np.mean(fooled) <= 0.05


def test_a_planted_autoregression_earns_better(book):
    rng = np.random.default_rng(0)
    planted = [
        walk(f"T{i}", 1000, ret=signal.lfilter([1], [1, -0.5], rng.normal(0, 0.01, 1000)))
        for i in range(40)
    ]
    book.from_frame(pd.concat(planted), "backtest = 500").run()
    board = book.query("from scoreboard where model = 'ar' and horizon = 1")
    assert (board.verdict == "better").mean() >= 0.9
    assert "beat the random walk" in (book.root / "reports" / "latest.html").read_text()


def test_a_model_that_only_adds_noise_earns_worse(book):
    night(book.from_frame(market("ABC", 400), '[models.last]\nkind = "drift"\nwindow = 1'))
    assert set(book.query("from scoreboard where model = 'last' and horizon = 1").verdict) == {
        "worse"
    }


def test_the_views_answer_their_questions(book, set_clock):
    bars = market("ABC", 400)
    bars.loc[399, ["close", "adj_close", "high"]] *= 1.12
    for day in bars.date.unique()[-2:]:
        set_clock(f"{day:%Y-%m-%d} 18:30")
        night(book.from_frame(bars[bars.date <= day], '[models.ar]\nkind = "ar"\norder = 1'))
    broke = book.query("from breaches where model = 'naive' and horizon = 1").iloc[0]
    assert (broke["mode"], broke.n, broke.breaches, list(broke.above)) == ("live", 3, 1, ["A"])
    assert broke.expected == pytest.approx(0.15)
    regimes = book.query(
        "from calibration where model = 'ar' and horizon = 1 and mode = 'backtest'"
    )
    both = book.query("from live_vs_backtest where ticker is null and model = 'ar'").iloc[0]
    assert (regimes.n.sum(), both.live_n) == (both.backtest_n, 3)
    assert_allclose(np.average(regimes.cover95, weights=regimes.n), both.backtest_cover95)
    move = book.query("from coefficient_moves where ticker = 'A' and term = 'ar1'").iloc[0]
    history = book.query("from coefficient_history where ticker = 'A' and term = 'ar1'").set_index(
        "origin"
    )
    assert move.earlier_origin == pd.Timestamp("2024-05-01")
    assert_allclose(
        move.errors_moved,
        (history.estimate["2024-06-28"] - history.estimate["2024-05-01"])
        / history.std_error["2024-06-28"],
    )
