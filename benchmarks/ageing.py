"""Many nights in a row, each with new bars and a dividend: `python -m benchmarks.ageing`."""

import os
import statistics
import tempfile
from pathlib import Path

import duckdb

from tests.book import Book, market


def age(folder: Path, tickers: int, nights: int, settings: str) -> tuple[float, list[float]]:
    """The larger database file's size over a compacted copy's, and each night's seconds."""
    book, bars = Book(folder / "book"), market([f"T{i}" for i in range(tickers)], 1500)
    for night, day in enumerate(bars.date.unique()[-nights - 1 :]):
        bars.loc[(bars.ticker == f"T{night % tickers}") & (bars.date < day), "adj_close"] *= 0.995
        book.from_frame(bars[bars.date <= day], settings).run()
    with duckdb.connect() as con:
        con.execute(f"attach '{book.published}' as old (read_only)")
        con.execute(f"attach '{folder / 'fresh.duckdb'}' (storage_version 'v1.0.0')")
        con.execute("copy from database old to fresh")
    largest = max(path.stat().st_size for path in book.root.rglob("*.duckdb"))
    seconds = book.query("select columns('_seconds') from runs order by run_id").sum(axis=1)
    return largest / (folder / "fresh.duckdb").stat().st_size, list(seconds[1:-1])


if __name__ == "__main__":
    from lagbook.hosting.server import OwnServer

    server = OwnServer.temporary()
    os.environ.update(server.ready().env)
    with tempfile.TemporaryDirectory() as scratch:
        ratio, seconds = age(Path(scratch), 60, 100, "")
    first, last = statistics.median(seconds[:10]), statistics.median(seconds[-10:])
    print(f"After 100 nights of 60 tickers, each file is at most {ratio:.2f}× a compacted copy.")
    print(f"A night's stages took {first:.2f} s at first and {last:.2f} s at the end.")
