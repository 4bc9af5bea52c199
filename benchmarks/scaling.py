"""How each kind of work grows: `python -m benchmarks.scaling [PART...] [--tickers N...]`.

Each part is added to a workspace that has one small model, and `plain` adds nothing. The times are
those of a command's steps together, without its start-up.
"""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import lagbook
from benchmarks import timing
from benchmarks.timing import FILES, FIRST_RUN, NIGHTS, save_stocks, timed
from tests.book import Book

PLAIN = '\nbacktest = 20\n[models.ar]\nkind = "ar"\n'
FORMULA = "ret ~ lags(ret, 5) + lag(rel_volume)"
ADDED = {
    "plain": "",
    "feature": '[models.mine]\nkind = "ols"\nformula = "ret ~ lag(momentum_rank)"',
    "series": """
        [series.fear]
        file = "fear.csv"
        known = "15:00 America/New_York"
        [models.mine]
        kind = "ols"
        formula = "ret ~ lag(fear)"
    """,
    "plug-in": '[models.mine]\nkind = "mine:Median"',
    "pooled": f'[models.mine]\nkind = "ridge"\nformula = "{FORMULA}"\npooled = true',
    "portfolio": '[portfolios.all]\nfile = "holdings.csv"',
}
MOMENTUM = """
with momenta as (
    select ticker, date, sum(ret) over (partition by ticker order by date rows 251 preceding) as rise
    from features
)
select ticker, date, percent_rank() over (partition by date order by rise) as momentum_rank
from momenta
"""
CLASSES = '''
import numpy as np


class Median:
    def forecast(self, history, horizons):
        return [history["ret"].median() * h for h in horizons]


class Heavy:
    """The median of medians of resampled windows, in pure Python."""

    def forecast(self, history, horizons):
        returns, draw = history["ret"].tolist(), np.random.default_rng(0).integers
        samples = draw(len(returns), size=(500, len(returns))).tolist()
        medians = [sorted(returns[i] for i in sample)[len(returns) // 2] for sample in samples]
        return [float(np.median(medians)) * h for h in horizons]
'''
Timings = Iterator[tuple[str, float]]


def steps(book: Book, *arguments: str) -> float:
    timed(book.command(*arguments))
    return sum(timing.steps(book).values())


def plain_workspace(root: Path, tickers: int) -> Book:
    """With the files that the parts name."""
    book = save_stocks(Book(root).settings(FILES + PLAIN), tickers, FIRST_RUN)
    (root / "models").mkdir()
    (root / "models" / "mine.py").write_text(CLASSES)
    days = pd.bdate_range("2014-01-01", NIGHTS[-1], name="date")
    pd.Series(np.sin(np.arange(len(days))), days, name="value").to_csv(root / "fear.csv")
    held = f"select distinct ticker, 10 as shares from '{root / 'prices.parquet'}'"
    duckdb.sql(held).write_csv(str(root / "holdings.csv"))
    timed(book.command("run"))
    return book


def added(book: Book, tickers: int, part: str) -> Timings:
    if part == "feature":
        (book.root / "features").mkdir()
        (book.root / "features" / "momentum.sql").write_text(MOMENTUM)
    yield "its first run", steps(book.settings(FILES + PLAIN + ADDED[part]), "run")
    yield "a night", steps(save_stocks(book, tickers, NIGHTS[0]), "run")


def remove(book: Book, tickers: int) -> Timings:
    yield "the command", steps(book, "remove", "A", "--from", "2024-02-20", "--to", "2024-02-21")
    yield "the night after", steps(save_stocks(book, tickers, NIGHTS[0]), "run")


def correction(book: Book, tickers: int) -> Timings:
    corrected = "if(number = 0 and date = '2024-02-20', 1.02, 1)"
    yield "a night with one", steps(save_stocks(book, tickers, NIGHTS[0], corrected), "run")


class Median:
    def forecast(self, history: pd.DataFrame, horizons: list[int]) -> list[float]:
        return [history["ret"].median() * h for h in horizons]


def in_python(book: Book, tickers: int) -> Timings:
    prices = pd.read_parquet(book.root / "prices.parquet")
    for name, settings in {
        "a plug-in": {"kind": Median},
        "a pooled fit": {"kind": "ridge", "formula": FORMULA, "pooled": True},
    }.items():
        lagbook.backtest(prices[prices.ticker == "A"], 1, **settings)
        start = time.perf_counter()
        lagbook.backtest(prices, 20, **settings)
        yield f"`lagbook.backtest` of {name}", time.perf_counter() - start


def on_dask(folder: Path, tickers: int) -> None:
    """The run is held to one core, so that the cluster's workers stand for other machines."""
    from distributed import LocalCluster

    plain = plain_workspace(folder / "heavy", tickers)
    heavy = f'{PLAIN}[models.mine]\nkind = "mine:Heavy"'
    print(f"\n| a heavy plug-in, {tickers} tickers | fitting |\n|---|---|")

    def fit(where: str, setting: str, *held: str) -> None:
        book = Book(shutil.copytree(plain.root, folder / where)).settings(FILES + setting + heavy)
        timed([*held, *book.command("run")])
        print(f"| {where} | {timing.steps(book)['fit']:.2f} s |", flush=True)

    one_core = "taskset", "--cpu-list", "0"
    fit("one core", "", *one_core)
    with LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        where = f"one core, with {len(cluster.workers)} Dask workers"
        fit(where, f'dask = "{cluster.scheduler_address}"', *one_core)
    fit("every core, without Dask", "")


def main() -> None:
    others = {"remove": remove, "correction": correction, "python": in_python}
    asked = timing.options(__doc__, [*ADDED, *others, "dask"], [5, 500, 5000])
    parts = [part for part in asked.parts if part != "dask"]
    with timing.workbench(own_server=True) as folder:
        print("| tickers | part | work | time |\n|---|---|---|---|")
        for size in asked.tickers if parts else ():
            plain = plain_workspace(folder / "plain", size)
            for part in parts:
                book = Book(shutil.copytree(plain.root, folder / "part"))
                found = added(book, size, part) if part in ADDED else others[part](book, size)
                for work, seconds in found:
                    print(f"| {size:,} | {part} | {work} | {seconds:.2f} s |", flush=True)
                shutil.rmtree(book.root)
            shutil.rmtree(plain.root)
        if "dask" in asked.parts:
            on_dask(folder, min(max(asked.tickers), 50))


if __name__ == "__main__":
    main()
