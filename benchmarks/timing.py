"""What the benchmarks of whole commands share: their prices, their clock and their table."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import psutil

from benchmarks.bands_data import STOCKS
from tests.book import Book

FILES = 'source = "files"\nfiles = ["prices.parquet"]\n'
MODELS = {
    "the seven models of 0.1": """
        [models]
        drift = { kind = "drift" }
        ar = { kind = "ar" }
        ridge_ar = { kind = "ar", order = 50, penalty = "auto" }
        ols = { kind = "ols" }
        arima = { kind = "arima" }
        beta = { kind = "ols", formula = "ret ~ market" }
    """,
    "the default models": "",
}
FIRST_RUN, NIGHTS = "2024-03-05", ("2024-03-06", "2024-03-07", "2024-03-08")


def options(about: str | None, parts: Sequence[str], sizes: Sequence[int]) -> argparse.Namespace:
    """The `parts` to run, and the numbers of `tickers` to run them on."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--tickers", type=int, nargs="+", default=sizes)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part named {unknown.pop()}")
    given.parts = given.parts or parts
    return given


@contextmanager
def workbench(*, own_server: bool) -> Iterator[Path]:
    """A scratch folder, with the kernels compiled.

    With `own_server`, the commands share a Prefect server. Otherwise each starts a temporary one.
    """
    from lagbook.hosting.server import OwnServer

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.pop("PREFECT_API_URL", None)
        os.environ.update(
            DO_NOT_TRACK="1",
            PREFECT_SERVER_ANALYTICS_ENABLED="false",
            PREFECT_HOME=str(folder / "prefect"),
        )
        if own_server:
            server = OwnServer.temporary()
            os.environ.update(server.ready().env)
        timed(Book(folder / "compile").command("demo"))
        yield folder


def timed(command: list[str], **env: str) -> tuple[float, float]:
    """Seconds, and the peak GB of the process and its children together."""
    start, peaks, done = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(
        command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peaks.append(sum(p.memory_info().rss for p in (parent, *parent.children(True))))

    threading.Thread(target=watch).start()
    printed, _ = process.communicate()
    done.set()
    assert process.returncode == 0, f"{command}\n{printed[-2000:]}"
    return time.perf_counter() - start, max(peaks) / 1e9


def typical(command: list[str], runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        return time.perf_counter() - start

    return statistics.median([once() for _ in range(runs + 1)][1:])


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def steps(book: Book) -> dict[str, float]:
    """The seconds of each step of the newest run."""
    newest = "select coalesce(columns('(.*)_seconds'), 0) as '\\1' from runs order by run_id desc"
    return dict(book.query(newest).iloc[0])


def listed(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {x:.2f}" for name, x in seconds.items())


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def save_stocks(
    book: Book, tickers: int, last: str, factor: str = "1", kept: str = "true", adjust: str = "1"
) -> Book:
    """So many of the 500 stocks, or of them and copies with noise added to each bar.

    The last three are SQL, in which `number` counts the tickers from 0: what to multiply a bar's
    prices by, which bars to keep, and what to multiply the adjusted close by as well.
    """
    duckdb.execute(
        f"""
        copy (
            with stocks as (
                select *, dense_rank() over (order by ticker) - 1 as place from '{STOCKS}'
            )
            select * exclude (copy, place, number, noise) replace (
                ticker || if(copy = 0, '', '_' || copy) as ticker,
                round(open * noise, 6) as open, round(high * noise, 6) as high,
                round(low * noise, 6) as low, round(close * noise, 6) as close,
                round(adj_close * noise * ({adjust}), 6) as adj_close
            )
            from (
                select *, 500 * copy + place as number,
                    ({factor}) * if(copy = 0, 1, 0.995 + hash(ticker, date, copy) % 1000 / 1e5) as noise
                from stocks, range({-(-tickers // 500)}) copies(copy)
            )
            where number < {tickers} and date <= '{last}' and ({kept})
            order by 1, date
        ) to '{book.root / "prices.parquet"}'
        """
    )
    return book
