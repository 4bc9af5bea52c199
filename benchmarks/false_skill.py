"""How often a year without skill shows a `better`: `python -m benchmarks.false_skill [YEARS]`."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

import lagbook
from lagbook.models.grouping import joined, picked, totals
from lagbook.models.scoreboard import POOLED, scoreboard
from lagbook.models.scoring import TICKER_SUM, Pairs, day_sums, ticker_sums
from lagbook.models.tables import Table
from tests.book import trading_days

STOCKS, PENNIES, DAYS, ORIGINS = 17, 3, 760, 255
TICKERS = [f"T{number:02}" for number in range(STOCKS + PENNIES)]
MODELS = ({"kind": "drift"}, {"kind": "ar", "order": 1}, {"kind": "ar", "order": 5, "penalty": 1})


def log_prices(rng: np.random.Generator) -> np.ndarray:
    """(days, tickers) Random walks with heavy tails, storms and unequal volatilities.

    The last few are penny stocks, quoted at the tick above or below their worth.
    """
    count = len(TICKERS)
    shocks = rng.standard_t(3, (DAYS, 1)) + rng.standard_t(3, (DAYS, count))
    storms = pd.DataFrame(rng.normal(0, 3, (DAYS, count))).ewm(halflife=20, adjust=False).mean()
    worth = (0.005 * rng.lognormal(0, 0.7, count) * np.exp(storms.clip(-1, 1)) * shocks).cumsum()
    prices = worth.to_numpy(copy=True)
    ticks = np.ceil(4 * np.exp(prices[:, STOCKS:])) + rng.integers(0, 2, (DAYS, PENNIES))
    prices[:, STOCKS:] = np.log(0.05 * ticks)
    return prices


def pairs_of(prices: np.ndarray, bounces_found: bool) -> Pairs:
    """The MODELS' forecasts of the last year."""
    days = trading_days(DAYS).rename("date")
    frame = pd.DataFrame(np.exp(prices), days, TICKERS)
    frame = frame.melt(ignore_index=False, var_name="ticker", value_name="adj_close").reset_index()
    spread = pd.DataFrame(prices).diff().abs().ewm(halflife=20).mean().to_numpy()
    parts = []
    for number, model in enumerate(MODELS):
        rows = lagbook.backtest(frame, ORIGINS, **model).scores
        series, origin = pd.Index(TICKERS).get_indexer(rows.ticker), days.get_indexer(rows.origin)
        parts.append(
            {name: rows[name].to_numpy() for name in ("horizon", "value", "actual")}
            | {"series": series, "origin": origin, "target": days.get_indexer(rows.target)}
            | {"model": np.full(len(rows), number), "spread": spread[origin, series]}
            | {"naive": np.zeros(len(rows)), "is_live": np.ones(len(rows), bool)}
            | {"bounces": (series >= STOCKS) & bounces_found}
        )
    return joined(parts)


def boards(pairs: Pairs, every: int) -> Iterator[Table]:
    """The scoreboard as it stood every so many nights."""
    look = (pairs["target"].max() - pairs["target"]) // every
    by_look = ticker_sums(pairs | {"look": look}, ("look", *TICKER_SUM))
    by_day, looks = day_sums(pairs), by_look.pop("look")
    so_far = picked(by_look, looks < 0)
    for ago in range(look.max(), -1, -1):
        so_far = totals(joined([so_far, picked(by_look, looks == ago)]), TICKER_SUM)
        days = picked(by_day, by_day["target"] <= so_far["last_target"].max())
        yield scoreboard(so_far, days, ["ret"] * len(MODELS), TICKERS)


def is_fooled(seed: int, bounces_found: bool, every: int = 1) -> bool:
    """Whether any look says `better`. If the checks miss the bounces, only pooled rows count."""
    pairs = pairs_of(log_prices(np.random.default_rng(seed)), bounces_found)
    return any(
        ((board["verdict"] == "better") & (bounces_found | (board["series"] == POOLED))).any()
        for board in boards(pairs, every)
    )


if __name__ == "__main__":
    years = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    for found, rows in ((True, "any row"), (False, "a pooled row, with the bounces not found")):
        fooled = sum(is_fooled(seed, found) for seed in range(years))
        print(f"{fooled} of {years} years of nightly looks showed a `better` in {rows}.")
