"""Whole commands, by wall time: `python -m benchmarks.commands [PART...] [--tickers N...]`.

The unit is an empty Prefect flow on Prefect's temporary server, timed in the same run.
"""

import re
import shutil
import time
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks import timing
from benchmarks.bands_data import STOCKS
from benchmarks.timing import (
    FILES,
    FIRST_RUN,
    MODELS,
    NIGHTS,
    megabytes,
    python,
    save_stocks,
    timed,
    typical,
)
from tests.book import Book, market
from tests.fake_yahoo import FakeYahoo
from tests.shared import ROOT

EMPTY_FLOW = "from prefect import flow\nflow(lambda: None, name='empty')()"
LAST_DAY = NIGHTS[-1]


def row(work: str, seconds: float, peer: float, of: str = "units", note: str = "") -> None:
    print(f"| {work} | {seconds:.2f} s | {seconds / peer:.2f} {of} | {note} |", flush=True)


def nights(folder: Path, tickers: int, models: str, unit: float) -> None:
    """A first run, and the middle one of three nights."""
    book = Book(folder / "nights").settings(FILES + MODELS[models])

    def run(day: str) -> tuple[float, float, dict[str, float]]:
        return *timed(save_stocks(book, tickers, day).command("run")), timing.steps(book)

    def show(work: str, seconds: float, peak: float, steps: dict[str, float]) -> None:
        sizes = f"{peak:.1f} GB of memory; file {megabytes(book.published):,.0f} MB; "
        sizes += f"report {megabytes(book.root / 'reports' / 'latest.html'):.1f} MB"
        row(f"{work}, {tickers:,} tickers, {models}", seconds, unit, note=sizes)
        row("its steps together", sum(steps.values()), unit, note=timing.listed(steps))

    show("the first run", *run(FIRST_RUN))
    show("a night", *sorted(map(run, NIGHTS), key=lambda night: night[0])[1])
    shutil.rmtree(book.root)


def quick(folder: Path) -> None:
    book = save_stocks(Book(folder / "quick").settings(FILES), 500, LAST_DAY)
    timed(book.command("run"))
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
                line = python(bare) if command == "bare" else book.command(command, str(file))
                times.append(timed(line)[0])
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


def main() -> None:
    asked = timing.options(
        __doc__, ["nights", "defaults", "quick", "import", "others"], [500, 5000]
    )
    with timing.workbench(own_server=False) as folder:
        unit = typical(python(EMPTY_FLOW), 3)
        print(f"One unit is {unit:.2f} s.\n\n| work | time | ratio | |\n|---|---|---|---|")
        for size in asked.tickers:
            for part, models in zip(("nights", "defaults"), MODELS, strict=True):
                if part in asked.parts:
                    nights(folder, size, models, unit)
        if "quick" in asked.parts:
            quick(folder)
        if "import" in asked.parts:
            importing(folder)
        if "others" in asked.parts:
            others(folder, unit)


if __name__ == "__main__":
    main()
