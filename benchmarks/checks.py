"""How often the checks speak up on real prices, and how many planted faults they catch.

python -m benchmarks.checks
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bands_data import MARKETS, STOCKS
from tests.book import PRICES, Book
from tests.faults import scaled, with_values

BARS, AT = 150, 140
"""A fault is planted at bar AT of a stretch of so many bars of each stock."""


def tenfold_dividend(bars: pd.DataFrame) -> pd.DataFrame:
    """Quarterly dividends of 0.5%, of which the second is listed and applied as 5%."""
    paid = 0.005 * bars.close[AT - 1]
    bars = with_values(bars.assign(dividend=np.nan), AT - 63, dividend=paid)
    bars = scaled(bars, slice(0, AT - 64), 1 - paid / bars.close[AT - 64], ["adj_close"])
    bars = scaled(bars, slice(AT, None), 0.995)
    return with_values(scaled(bars, slice(0, AT - 1), 0.95, ["adj_close"]), AT, dividend=10 * paid)


FAULTS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "none": lambda bars: bars,
    "the newest adjusted close is 8% high": lambda bars: scaled(
        bars[: AT + 1], AT, 1.08, ["adj_close"]
    ),
    "the newest bar is 20% high": lambda bars: scaled(bars[: AT + 1], AT, 1.2),
    "an earlier bar is 20% high": lambda bars: scaled(bars, AT, 1.2),
    "an earlier bar is 10% low": lambda bars: scaled(bars, AT, 0.9),
    "three bars are 20% low": lambda bars: scaled(bars, slice(AT, AT + 2), 0.8),
    "a split of 4 for 3 is not listed": lambda bars: scaled(bars, slice(0, AT - 1), 4 / 3),
    "a dividend of 0.5% is given as 5%": tenfold_dividend,
}


def stretches() -> list[pd.DataFrame]:
    """A random stretch of each stock, with its adjusted prices as the prices."""
    rng, found = np.random.default_rng(0), []
    for _, bars in pd.read_parquet(STOCKS).sort_values("date").groupby("ticker"):
        if len(bars) > BARS:
            bars = bars[rng.integers(len(bars) - BARS) :][:BARS].reset_index(drop=True)
            bars[PRICES[:4]] = bars[PRICES[:4]].mul(bars.adj_close / bars.close, axis=0)
            found.append(bars)
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print("| prices | bars | returns left out by the checks |\n|---|---|---|")
        for path in sorted(MARKETS.glob("*.parquet")):
            book = Book(Path(folder, path.stem))
            book.cli("import", str(path))
            counts = "select count(*), count(*) - count(ret) - count(distinct ticker) from features"
            bars, left_out = book.query(counts).iloc[0]
            print(f"| `{path.name}` | {bars:,} | {left_out:,} |")

        print("\n| planted fault | stocks in which that day's return is left out |\n|---|---|")
        sound, book = stretches(), Book(Path(folder, "planted"))
        book.load(
            pd.concat(
                plant(bars).assign(ticker=f"F{number}N{place}", split=np.nan)
                for number, plant in enumerate(FAULTS.values())
                for place, bars in enumerate(sound)
            )
        )
        that_day = "row_number() over (partition by ticker order by date) = ?"
        found = book.query(f"select ticker, ret from features qualify {that_day}", AT + 1)
        for number, name in enumerate(FAULTS):
            caught = found.ret[found.ticker.str.startswith(f"F{number}N")].isna().mean()
            print(f"| {name} | {caught:.0%} |")


if __name__ == "__main__":
    main()
