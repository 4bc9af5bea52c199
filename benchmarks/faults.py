"""Kill a night at random moments, and check that the next run finishes it.

python -m benchmarks.faults [KILLS]
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from pandas.testing import assert_frame_equal

from tests.book import LEDGER, PRICES, Book, market

RESULTS = (
    LEDGER,
    "from prices order by all",
    "from coefficient_history order by all",
    "from restatements select ticker, kind, date order by all",
)


def _started(book: Book) -> subprocess.Popen[bytes]:
    """A run that has just taken the lock."""
    holder = book.root / ".lagbook" / "holder.txt"
    holder.unlink()
    run = subprocess.Popen(
        book.command("run"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not holder.exists() and run.poll() is None:
        time.sleep(0.002)
    return run


def survive(folder: Path, kills: int, seed: int) -> int:
    """Gives the number of signals that landed while the run was at work."""
    bars = market([f"T{number}" for number in range(12)], 500)
    last_night = Book(folder / "last_night").from_frame(
        bars[bars.date < "2024-05-01"], "backtest = 60"
    )
    last_night.run()
    with duckdb.connect(last_night.published) as con:
        con.execute("create table mine as select 42 as answer")
    bars.loc[bars.ticker == "T0", PRICES] /= 2
    last_night.from_frame(bars, "backtest = 60")

    def tonight() -> Book:
        shutil.rmtree(folder / "tonight", ignore_errors=True)
        return Book(shutil.copytree(last_night.root, folder / "tonight"))

    book = tonight()
    run, began = _started(book), time.time()
    assert run.wait() == 0
    seconds = book.published.stat().st_mtime - began
    expected, whole = (
        [book.query(query) for query in RESULTS],
        (len(last_night.query(LEDGER)), len(book.query(LEDGER))),
    )

    chance, landed = random.Random(seed), 0
    for number in range(kills):
        book = tonight()
        run = _started(book)
        time.sleep((number + chance.random()) / kills * seconds)
        run.send_signal(signal.SIGINT if number % 4 == 3 else signal.SIGKILL)
        landed += run.wait() != 0
        with duckdb.connect(book.published, read_only=True) as con:
            assert con.execute("select count(*) from forecasts").fetchall()[0][0] in whole
        book.run()
        for query, undisturbed in zip(RESULTS, expected, strict=True):
            assert_frame_equal(book.query(query), undisturbed, check_exact=True)
        assert book.value("from mine") == 42
    return landed


if __name__ == "__main__":
    from lagbook.hosting.server import OwnServer

    server, kills = OwnServer.temporary(), int(sys.argv[1]) if len(sys.argv) > 1 else 50
    os.environ.update(server.ready().env)
    with tempfile.TemporaryDirectory() as scratch:
        landed = survive(Path(scratch), kills, seed=0)
    print(
        f"{landed} of {kills} signals landed mid-run; every next run gave the undisturbed ledger."
    )
