"""Linear backtests beside other libraries: `python -m benchmarks.linear`.

CPU time on the last 1,260 returns of every stock that has them.
"""

import time
from collections.abc import Callable
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import Lasso, Ridge
from statsmodels.regression.rolling import RollingOLS

import lagbook
from benchmarks.bands_data import STOCKS
from lagbook.models.base import Floats

ROWS, PEER_SERIES = 1260, 8
RIDGE, LASSO = 0.1, 1e-3


def cpu(work: Callable[[], object]) -> float:
    """The better of two runs, after one to warm up."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:])


def lagged(ret: Floats, lags: int) -> tuple[Floats, Floats]:
    rows = sliding_window_view(ret, lags + 1)
    return rows[:, -1], rows[:, -2::-1]


def scikit_learn(model: Ridge | Lasso, returns: Floats, origins: int, window: int) -> None:
    """Only the fits are timed against ours: no forecast is made."""
    for ret in returns:
        y, x = lagged(ret, 50)
        z = (x - x.mean(axis=0)) / x.std(axis=0)
        for end in range(len(y) - origins, len(y)):
            model.fit(z[max(end - window, 0) : end], y[max(end - window, 0) : end])


def rolling_ols(returns: Floats, origins: int, window: int) -> None:
    for ret in returns:
        y, x = lagged(ret, 4)
        x = np.column_stack([np.ones(len(y)), x])
        last = slice(-origins - window + 1, None)
        RollingOLS(y[last], x[last], window=window).fit(params_only=True)


def rolling_lin_reg(prices: pl.DataFrame, window: int) -> None:
    """From prices, as ours is. It gives coefficients, and no forecasts, errors or dates."""
    lags = {f"lag{k}": pl.col("ret").shift(k).over("ticker") for k in range(1, 5)}
    rows = prices.with_columns(ret=pl.col("adj_close").log().diff().over("ticker"))
    fit = polars_ds.rolling_lin_reg(*lags, target="ret", window_size=window, add_bias=True)
    rows.with_columns(**lags).drop_nulls().select(fit.over("ticker"))


def main() -> None:
    prices = duckdb.sql(
        f"from '{STOCKS}' qualify count(*) over (partition by ticker) > {ROWS} "
        f"and row_number() over (partition by ticker order by date desc) <= {ROWS + 1} "
        "order by ticker, date"
    ).df()
    count = prices.ticker.nunique()
    returns = np.diff(np.log(prices.adj_close.to_numpy().reshape(count, -1)))[:PEER_SERIES]
    ar, ols = {"kind": "ar", "order": 50}, {"kind": "ols", "formula": "ret ~ lags(ret, 4)"}
    cases = [
        ("ridge AR(50)", 1000, ar | {"penalty": RIDGE}, partial(scikit_learn, Ridge(2000 * RIDGE))),
        (
            "lasso AR(50)",
            1000,
            ar | {"penalty": LASSO, "method": "lasso"},
            partial(scikit_learn, Lasso(LASSO)),
        ),
        ("OLS, 5 terms", 1000, ols, rolling_ols),
        ("OLS, 5 terms", 250, ols, rolling_ols),
        ("OLS, the default formula", 1000, {"kind": "ols"}, rolling_ols),
    ]
    print(
        f"| work, {count} tickers | origins | lagbook, µs an origin | peer | ratio |\n|---|---|---|---|---|"
    )
    for name, window, model, peer in cases:
        origins = 1250 - window
        backtest = partial(lagbook.backtest, prices, origins, window=window, horizons=[1], **model)
        ours, theirs = (
            cpu(backtest) / count,
            cpu(partial(peer, returns, origins, window)) / PEER_SERIES,
        )
        if "lasso" in name:
            slopes = (backtest().coefficients.query("position > 0").estimate != 0).sum() / count
            name += f", {slopes:.0f} slopes left"
        print(
            f"| {name} | {origins} | {1e6 * ours / origins:.1f} | {1e6 * theirs / origins:.1f} | {theirs / ours:.1f}× |"
        )

    closes = pl.from_pandas(prices[["ticker", "date", "adj_close"]])
    for window in (1000, 250):
        origins = 1250 - window
        ours = cpu(partial(lagbook.backtest, prices, origins, window=window, horizons=[1], **ols))
        theirs, each = cpu(partial(rolling_lin_reg, closes, window)), 1e6 / count / origins
        print(
            f"| OLS, 5 terms, against polars-ds | {origins} | {each * ours:.1f} | {each * theirs:.1f} | {theirs / ours:.1f}× |"
        )

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 21))).add_prefix("x")
    formula = "x20 ~ " + " + ".join(frame.columns[:20])
    print(
        f"\nAll subsets of 20 terms: {cpu(lambda: lagbook.regress(formula, frame, subsets=True)):.2f} s"
    )


if __name__ == "__main__":
    main()
