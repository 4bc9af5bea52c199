"""Value at risk on random portfolios, and the outlook's volatility, against their peers."""

import argparse
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from arch import arch_model
from scipy.special import ndtri, stdtrit

from benchmarks.bands import GARCH, WARM_UP, table, years
from benchmarks.bands_data import STOCKS, load
from lagbook.models.bands import History, bands
from lagbook.models.base import Floats, Ints
from lagbook.models.risk import MEASURES, Book, simulate

LEVELS = np.array([0.01, 0.025])
PRICES = "select adj_close from read_parquet(?) where date < ?::date order by ticker, date"


def garch(ret: Floats, year: Ints, first_year: int) -> tuple[Floats, Floats]:
    """Each return's forecast variance and quantiles at LEVELS, from a fit made that January."""
    variance, quantiles = np.full(len(ret), np.nan), np.full((len(ret), len(LEVELS)), np.nan)
    for scored in np.unique(year[year >= first_year]):
        start, stop = np.searchsorted(year, [scored, scored + 1])
        model = arch_model(100 * ret[:stop], p=1, o=1, q=1, dist="t", rescale=False)
        fitted = model.fit(last_obs=start, disp="off", show_warning=False)
        ahead = fitted.forecast(start=start - 1).residual_variance.to_numpy()[:-1]
        mean, nu = fitted.params[["mu", "nu"]]
        variance[start:stop] = ahead[:, 0] / 100**2
        quantiles[start:stop] = (mean + np.sqrt(ahead * (1 - 2 / nu)) * stdtrit(nu, LEVELS)) / 100
    return variance, quantiles


def risk_metrics(ret: Floats) -> Floats:
    return pd.Series(ret**2).ewm(alpha=0.06).mean().shift().to_numpy()


def seasoned(history: History, first_year: int) -> Ints:
    """Tickers with bars to the last day, and enough earlier returns, most of them not zero."""
    found = []
    for ticker, (first, end) in enumerate(pairwise(history.offsets)):
        early = history.ret[first:end][years(history.day[first:end]) < first_year]
        if np.count_nonzero(np.nan_to_num(early)) >= max(WARM_UP - 50, len(early) / 2):
            found += [ticker] * int(history.day[end - 1] == history.day.max())
    return np.array(found)


def random_book(
    history: History, price: Floats, tickers: Ints, seed: int, short: bool, first_year: int
) -> Book:
    """Fixed shares of 3 to 30 tickers, of like worth when the scoring starts."""
    random = np.random.default_rng(seed)
    chosen = np.sort(random.permutation(tickers)[: random.integers(3, 31)])
    rows = np.concatenate([np.arange(*history.offsets[[i, i + 1]]) for i in chosen])
    offsets, *columns = vars(history).values()
    own = History(np.append(0, np.diff(offsets)[chosen].cumsum()), *(c[rows] for c in columns))
    closes = np.unique(own.closed_at)
    single = Book(own, price[rows], np.ones(len(chosen)), np.empty((len(chosen), 0)), closes)
    start = np.searchsorted(years(closes // 86_400), first_year)
    signs = np.where(np.arange(len(chosen)) % 2 & short, -1, 1)
    units = signs * random.uniform(0.2, 1, len(chosen)) / single.worth[start]
    return Book(own, price[rows], units, single.powers, closes)


def forecasts(book: Book, first_year: int) -> tuple[Floats, dict[str, Floats]]:
    """The next day's results from `first_year`, and each method's quantiles, over gross worth."""
    days = np.flatnonzero(np.isfinite(book.worth).all(axis=1))[:-1]
    value, gross = book.worth.sum(axis=1), np.abs(book.worth[days]).sum(axis=1)
    ret, year = (value[days + 1] - value[days]) / gross, years(book.closes_at[days] // 86_400)
    scored = year >= first_year
    measures = simulate(book, days[scored], np.array([1])).measures[:, 0]
    ours = dict(zip(MEASURES, measures.T, strict=True))
    gains = np.column_stack([-ours["var99"], ours["lo95"] - value[days[scored]]])
    past = pd.Series(ret).rolling(500, min_periods=250)
    peers = {
        GARCH: garch(ret, year, first_year)[1],
        "RiskMetrics, normal": np.sqrt(risk_metrics(ret))[:, None] * ndtri(LEVELS),
        "historical simulation, 500 days": np.array([past.quantile(p).shift() for p in LEVELS]).T,
    }
    made = {"lagbook": gains / gross[scored, None]}
    return ret[scored], made | {name: quantiles[scored] for name, quantiles in peers.items()}


def portfolios(history: History, price: Floats, first_year: int, count: int, seed: int) -> None:
    tickers, shorts = seasoned(history, first_year), np.arange(count) % 4 == 0
    results = [
        forecasts(random_book(history, price, tickers, seed + i, short, first_year), first_year)
        for i, short in enumerate(shorts)
    ]
    actual = np.concatenate([ret for ret, _ in results])[:, None]
    short = np.repeat(shorts, [len(ret) for ret, _ in results])
    misses = {
        name: actual - np.vstack([made[name] for _, made in results]) for name in results[0][1]
    }
    losses = {name: miss * (LEVELS - (miss < 0)) for name, miss in misses.items()}

    def line(label: str, name: str, at: np.ndarray | slice) -> list[str]:
        ratios = losses[name][at].mean(axis=0) / losses[GARCH][at].mean(axis=0)
        breaches = (misses[name][at] < 0).mean(axis=0)
        return [label, *(f"{r:.3f}" for r in ratios), *(f"{share:.2%}" for share in breaches)]

    lines = [line(name, name, slice(None)) for name in losses]
    lines += [line("lagbook, long only", "lagbook", ~short)]
    lines += [line("lagbook, long and short", "lagbook", short)]
    print(f"{count} portfolios, {shorts.sum()} of them long and short; {len(actual):,} days.\n")
    table(["method", "99%", "97.5%", "breaches at 99%", "breaches at 97.5%"], lines)


def volatility(history: History, first_year: int, every: int) -> None:
    """QLIKE as ln(variance) + return² / variance, which allows a return of zero."""
    tickers, rows, variances = seasoned(history, first_year)[::every], [], []
    for first, end in history.offsets[np.column_stack([tickers, tickers + 1])]:
        own = first + np.flatnonzero(~np.isnan(history.ret[first:end]))
        ret, year = history.ret[own], years(history.day[own - 1])
        both = np.column_stack([garch(ret, year, first_year)[0], risk_metrics(ret)])
        rows.append(own[year >= first_year] - 1)
        variances.append(both[year >= first_year])
    origins = np.concatenate(rows)
    made = bands(history, origins, np.array([1]))
    variance = np.column_stack([made.volatility**2 / made.days_a_year, np.vstack(variances)])
    loss = np.log(variance) + history.ret[origins + 1, None] ** 2 / variance
    over = loss - loss[:, [1]]
    parts = np.split(over, np.cumsum([len(own) for own in rows])[:-1])
    by_ticker = np.array([part.mean(axis=0) for part in parts])
    summaries = over.mean(axis=0), np.median(by_ticker, axis=0), (by_ticker < 0).mean(axis=0)
    lines = [
        [name, *map(format, (summary[i] for summary in summaries), ("+.3f", "+.3f", ".0%"))]
        for i, name in ((0, "lagbook"), (2, "RiskMetrics"))
    ]
    print(f"{len(tickers)} tickers, {len(origins):,} origins.\n")
    table(["volatility", f"QLIKE less {GARCH}'s", "median ticker", "tickers below it"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=STOCKS, help="Parquet bars")
    parser.add_argument("--first-year", type=int, default=2019)
    parser.add_argument("--before", default="9999-01-01", help="read no bar from this date on")
    parser.add_argument("--portfolios", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=5, help="score every nth ticker's volatility")
    args = parser.parse_args()
    history = load(args.file, args.before)
    price = duckdb.execute(PRICES, [str(args.file), args.before]).df()["adj_close"].to_numpy()
    portfolios(history, price, args.first_year, args.portfolios, args.seed)
    volatility(history, args.first_year, args.every)


if __name__ == "__main__":
    main()
