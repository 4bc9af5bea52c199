"""A night's scoring on one year of ledger and on nine: `python -m benchmarks.scoring [TICKERS]`."""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from lagbook import clock
from lagbook.steps import score
from tests.book import Book, market
from tests.night import night

NIGHTS = 3
MODELS = "".join(f'[models.ar{lags}]\nkind = "ar"\norder = {lags}\n' for lags in range(1, 6))
"""With naive, as many as score the return by default. Their kind does not matter to scoring."""


def scoring_seconds(folder: Path, tickers: int, origins: int) -> list[tuple[float, float]]:
    """The elapsed and the CPU seconds of each scoring: the first run's, and then some nights'."""
    seconds, scored = [], score.score

    def timed(run):
        started = time.perf_counter(), time.process_time()
        scored(run)
        seconds.append((time.perf_counter() - started[0], time.process_time() - started[1]))

    book, bars = Book(folder), market([f"T{i}" for i in range(tickers)], 2400)
    book.settings(f'source = "files"\nfiles = ["prices.parquet"]\nbacktest = {origins}\n{MODELS}')
    for day in bars.date.unique()[-NIGHTS - 1 :]:
        bars[bars.date <= day].to_parquet(folder / "prices.parquet")
        evening = day.tz_localize("America/New_York").replace(hour=18, minute=30).to_pydatetime()
        with (
            mock.patch.object(clock, "now", return_value=evening),
            mock.patch.object(score, "score", timed),
        ):
            night(book)
    return seconds


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    print(
        f"| ledger of {count} tickers | first scoring | a night's | its CPU time |\n|---|---|---|---|"
    )
    for name, days in (("one year", 250), ("nine years", 2250)):
        with tempfile.TemporaryDirectory() as scratch:
            first, *nights = scoring_seconds(Path(scratch), count, days)
        elapsed, busy = map(statistics.median, zip(*nights, strict=True))
        print(f"| {name} | {first[0]:.2f} s | {elapsed:.2f} s | {busy:.2f} s |")
