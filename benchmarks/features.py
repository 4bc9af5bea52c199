"""What feature files cost: `python -m benchmarks.features [COPIES]` of the 500 stocks.

It builds three files, then again with nothing new, and then after one more day of prices.
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.bands_data import STOCKS
from lagbook.steps.check import check
from lagbook.steps.feature_files import build_features
from lagbook.steps.fetch import fetch
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace

OWN = "over (partition by ticker order by date rows"
FILES = {
    "momentum": f"sum(ret) {OWN} between 251 preceding and 21 preceding) as momentum from features",
    "spread": f"stddev(ret) {OWN} 19 preceding) as spread from features",
    "ranks": "rank() over (partition by date order by momentum) as place from momentum",
}


def main(copies: int = 1) -> None:
    stocks = pd.read_parquet(STOCKS)
    prices = pd.concat(
        stocks.assign(ticker=stocks.ticker.astype(str) + str(n)) for n in range(copies)
    )
    newest = prices.date == prices.date.max()
    print(f"{prices.ticker.nunique():,} tickers, {len(prices):,} bars\n")
    print("| night | wall | processor |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "lagbook.toml").write_text('source = "files"\nfiles = ["*.parquet"]\n')
        (root / "features").mkdir()
        for file, select in FILES.items():
            (root / "features" / f"{file}.sql").write_text(f"select ticker, date, {select}")
        nights = {"first": prices[~newest], "nothing new": None, "one more day": prices[newest]}
        for night, bars in nights.items():
            if bars is not None:
                bars.to_parquet(root / f"{night}.parquet", index=False)
            with start_run(Workspace(root), "fetch") as run:
                fetch(run)
                check(run)
                wall, processor = time.perf_counter(), time.process_time()
                build_features(run)
                wall, processor = time.perf_counter() - wall, time.process_time() - processor
                print(f"| {night} | {wall:.1f} s | {processor:.1f} s |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
