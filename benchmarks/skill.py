"""The default volatility and volume models against exponential means, one day ahead."""

import argparse
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import lagbook
from benchmarks.bands_data import STOCKS
from lagbook.config.defaults import DEFAULT_MODELS

SPANS = (6, 10, 20, 40)
BARS = """
select ticker, date::timestamp as date, open, high, low, close, adj_close, volume
from read_parquet(?) where date < ?::date order by ticker, date
"""
COLUMNS = (
    "model", "tickers", "forecasts", "over the best mean", "its span", "tickers below it",
    "over the yardstick", "verdict", "95% band covers",
)  # fmt: skip


def logs(values: pd.Series) -> pd.Series:
    return np.log(values.where(values > 0))


def log_volatility(bars: pd.DataFrame) -> pd.Series:
    ret = logs(bars.adj_close).groupby(bars.ticker).diff()
    intraday = logs(bars.close) - logs(bars.open)
    spread = (logs(bars.high) - logs(bars.low)).where(bars.high >= bars.low)
    within = (spread**2 / 2 - (2 * np.log(2) - 1) * intraday**2).clip(lower=0)
    return np.log(np.sqrt((ret - intraday) ** 2 + within).fillna(ret.abs()).clip(lower=1e-4))


def line(name: str, bars: pd.DataFrame, target: pd.Series, first: pd.Timestamp) -> list[str]:
    """One model's row of the table. The exponential means and the errors are pandas' work."""
    origins = int((bars.date >= first).groupby(bars.ticker).sum().max())
    made = lagbook.backtest(bars, origins, horizons=[1], **DEFAULT_MODELS[name])
    if made.forecasts.empty:
        return [name, "0", "0", *[""] * (len(COLUMNS) - 3)]
    own = target.groupby(bars.ticker)
    rows = pd.DataFrame({"ticker": bars.ticker, "origin": bars.date, "due": own.shift(-1)})
    for span in SPANS:
        rows[span] = own.ewm(span=span, adjust=False, ignore_na=True).mean().droplevel(0)
    rows = rows[rows.origin >= first].merge(made.forecasts[["ticker", "origin", "value"]]).dropna()
    losses = rows[["value", *SPANS]].sub(rows.due, axis=0) ** 2
    span = losses[list(SPANS)].mean().idxmin()
    by_ticker = losses.groupby(rows.ticker).mean()
    board = made.scoreboard
    pooled = board[board.ticker.isna() & (board.model != "naive")].iloc[0]
    return [
        name,
        f"{len(by_ticker):,}",
        f"{len(rows):,}",
        f"{np.sqrt(losses['value'].mean() / losses[span].mean()):.3f}",
        str(span),
        f"{(by_ticker['value'] < by_ticker[span]).mean():.0%}",
        f"{pooled.rmse_vs_naive:.3f}",
        pooled.verdict,
        f"{pooled.cover95:.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=STOCKS, help="Parquet bars")
    parser.add_argument("--first-year", type=int, default=2019)
    parser.add_argument("--before", default="9999-01-01", help="read no bar from this date on")
    parser.add_argument("--closes-alone", action="store_true", help="hide the rest of each bar")
    args = parser.parse_args()
    bars = duckdb.execute(BARS, [str(args.file), args.before]).df()
    bars["volume"] = bars.volume.astype(float)
    if args.closes_alone:
        bars[["open", "high", "low", "volume"]] = np.nan
    first = pd.Timestamp(args.first_year, 1, 1)
    if not (bars.date >= first).any():
        raise SystemExit(f"No bar is from {args.first_year} or later. Give --first-year.")
    targets = {"volatility": log_volatility(bars), "volume": logs(bars.volume)}
    lines = [line(name, bars, target, first) for name, target in targets.items()]
    for cells in (COLUMNS, ["---"] * len(COLUMNS), *lines):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
