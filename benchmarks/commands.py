"""Whole commands, by wall time: `python -m benchmarks.commands [PART...]`.

The unit is an empty Prefect flow on Prefect's temporary server, timed in the same run.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pandas as pd
import psutil

from benchmarks.bands_data import STOCKS
from tests.book import Book, market
from tests.fake_yahoo import FakeYahoo
from tests.shared import ROOT

EMPTY_FLOW = "from prefect import flow\nflow(lambda: None, name='empty')()"
QUIET = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
LAST_DAY = "2024-03-08"


def timed(command: list[str], **env: str) -> tuple[float, float]:
    """Seconds, and the peak GB of the process and its children together."""
    start, peaks, done = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(
        command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peaks.append(sum(p.memory_info().rss for p in (parent, *parent.children(True))))

    threading.Thread(target=watch).start()
    code = process.wait()
    done.set()
    assert code == 0, command
    return time.perf_counter() - start, max(peaks) / 1e9


def typical(command: list[str], runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        return time.perf_counter() - start

    return statistics.median([once() for _ in range(runs + 1)][1:])


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def row(work: str, seconds: float, peer: float, of: str = "units", note: str = "") -> None:
    print(f"| {work} | {seconds:.2f} s | {seconds / peer:.2f} {of} | {note} |", flush=True)


def save_stocks(book: Book, copies: int, last: str) -> Book:
    """The 500 stocks, and copies of them with noise added to each bar."""
    duckdb.execute(
        f"""
        copy (
            select * exclude (copy, noise) replace (
                ticker || if(copy = 0, '', '_' || copy) as ticker,
                open * noise as open, high * noise as high, low * noise as low,
                close * noise as close, adj_close * noise as adj_close
            )
            from (
                select *, if(copy = 0, 1, 0.995 + hash(ticker, date, copy) % 1000 / 1e5) as noise
                from '{STOCKS}', range({copies}) copies(copy) where date <= '{last}'
            )
            order by 1, date
        ) to '{book.root / "prices.parquet"}'
        """
    )
    return book.settings('source = "files"\nfiles = ["prices.parquet"]')


def nights(folder: Path, copies: int, unit: float) -> Book:
    book = save_stocks(Book(folder / f"stocks{copies}"), copies, "2024-03-05")
    seconds, peak = timed(book.command("run"))
    row(f"the first run, {500 * copies:,} tickers", seconds, unit, note=f"{peak:.1f} GB")
    results = [
        timed(save_stocks(book, copies, f"2024-03-0{day}").command("run")) for day in (6, 7, 8)
    ]
    seconds, peak = sorted(results)[1]
    size = (book.root / "reports" / "latest.html").stat().st_size / 1e6
    row(
        f"a night, {500 * copies:,} tickers",
        seconds,
        unit,
        note=f"{peak:.1f} GB; report {size:.1f} MB",
    )
    stages = book.query("select columns('(.*)_seconds') as '\\1' from runs where run_id = 3").iloc[
        0
    ]
    print(
        f"| its stages, in seconds | | | {', '.join(f'{name} {x:.2f}' for name, x in stages.items())} |"
    )
    return book


def quick(book: Book) -> None:
    bare, heavy = typical(python("import duckdb"), 15), typical(python("import statsmodels.api"), 5)
    for arguments in (["--help"], ["status"], ["sql", "from runs"]):
        row(f"`{arguments[0]}`", typical(book.command(*arguments), 15), bare, "× `import duckdb`")
    for name, formula in (
        ("returns", "ret[AAPL] ~ ret[MSFT]"),
        ("price levels", "close[AAPL] ~ close[MSFT]"),
    ):
        row(
            f"`regress` on {name}",
            typical(book.command("regress", formula), 5),
            heavy,
            "× `import statsmodels.api`",
        )
    slowest = 0.0
    for query in re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "database.md").read_text(), re.S):
        start = time.perf_counter()
        book.query(query)
        slowest = max(slowest, time.perf_counter() - start)
    print(f"| the slowest documented query | {slowest:.2f} s | | |")


def importing(folder: Path) -> None:
    csv = folder / "stocks.csv"
    duckdb.execute(f"copy (from '{STOCKS}') to '{csv}'")
    market("A", 5).to_csv(folder / "tiny.csv", index=False)

    def beyond_start_up(command: str) -> float:
        def best(file: Path) -> float:
            times = []
            for _ in range(3):
                shutil.rmtree(folder / "import", ignore_errors=True)
                book = Book(folder / "import")
                bare = f"import duckdb; duckdb.connect('{book.published}').execute(\"create table t as from read_csv('{file}')\")"
                times.append(
                    timed(python(bare) if command == "bare" else book.command(command, str(file)))[
                        0
                    ]
                )
            return min(times)

        return best(csv) - best(folder / "tiny.csv")

    row(
        "`import` of 1.25 million bars, start-up aside",
        beyond_start_up("import"),
        beyond_start_up("bare"),
        "× `read_csv`",
    )


def others(folder: Path, unit: float) -> None:
    demo = Book(folder / "demo")
    cold = timed(demo.command("demo"), NUMBA_CACHE_DIR=str(folder / "numba"))[0]
    warm = timed(Book(folder / "warm").command("demo"))[0]
    row("`demo`", warm, unit)
    row("the first-ever compile adds", cold - warm, unit)
    long = Book(folder / "long").from_frame(
        market("ABCDE", pd.bdate_range(end=LAST_DAY, periods=13_000)), ""
    )
    row("the first run, 5 tickers of 50 years", timed(long.command("run"))[0], unit)

    with FakeYahoo(folder) as yahoo:
        yahoo.bars = dict(
            list(duckdb.sql(f"from '{STOCKS}' order by ticker, date").df().groupby("ticker"))
        )
        book = Book(folder / "yahoo").settings(f"tickers = {list(yahoo.bars)}\nstart = 2014-01-01")
        for name in ("ten years", "a night"):
            row(
                f"`fetch` from a loopback server, 500 tickers, {name}",
                timed(book.command("fetch"), **yahoo.env)[0],
                unit,
            )

    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        book = save_stocks(Book(folder / "dask"), 1, LAST_DAY)
        book.settings(
            f'source = "files"\nfiles = ["prices.parquet"]\ndask = "{cluster.scheduler_address}"'
        )
        row("the first run, 500 tickers, on two Dask workers", timed(book.command("run"))[0], unit)


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.pop("PREFECT_API_URL", None)
        os.environ.update(QUIET, PREFECT_HOME=str(folder / "prefect"))
        unit = typical(python(EMPTY_FLOW), 3)
        timed(Book(folder / "compile").command("demo"))
        print(f"One unit is {unit:.2f} s.\n\n| work | time | ratio | |\n|---|---|---|---|")
        if "500" in parts:
            quick(nights(folder, 1, unit))
        if "5000" in parts:
            nights(folder, 10, unit)
        if "import" in parts:
            importing(folder)
        if "others" in parts:
            others(folder, unit)


if __name__ == "__main__":
    main(sys.argv[1:] or ["500", "5000", "import", "others"])
