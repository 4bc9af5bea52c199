"""What age does to a workspace: `python -m benchmarks.ageing [PART...] [--tickers N...]`.

`ledger` times the same nights on a year of ledger and on nine. `waste` runs 100 nights in a row.
"""

import shutil
from pathlib import Path

import duckdb

from benchmarks import timing
from benchmarks.timing import FILES, FIRST_RUN, MODELS, NIGHTS, megabytes, save_stocks, timed
from lagbook.store.connection import attach, connect
from tests.book import Book, market
from tests.night import night

PORTFOLIO = "\n[portfolios.book]\nholdings = { A = 100, AAPL = 50, ABBV = -40 }\n"
DIVIDEND = f"if(number = 0 and date < '{NIGHTS[1]}', 0.995, 1)"
EVENTS = {
    "an ordinary night": {},
    "a dividend, and a ticker is late": {
        "adjust": DIVIDEND,
        "kept": f"number <> 2 or date < '{NIGHTS[1]}'",
    },
    "the late ticker catches up": {"adjust": DIVIDEND},
}


def fill_ledger(book: Book) -> None:
    """Make a backtest's ledger like that of nights: a fit at every origin, in the order of days.

    A backtest keeps a fit for each month. The other days get copies, scaled so that no two
    compress together.
    """
    working, packed = book.root / ".lagbook" / "work.duckdb", book.root / "packed.duckdb"
    with connect() as con:
        attach(con, working, "lagbook")
        con.execute("use lagbook")
        con.execute("create temp table days as select distinct origin from internal.forecasts")
        for table, numbers in {
            "fits": "r2 adj_r2 rss rmse sigma loglik aic bic ljung_box_p",
            "coefficients": "estimate std_error t p ci_low ci_high",
        }.items():
            scaled = ", ".join(f"{name} * (1 - jitter) as {name}" for name in numbers.split())
            con.execute(f"""
                insert into internal.{table} by name
                select newest.* replace (days.origin as origin, {scaled})
                from (from internal.{table} where origin = '{FIRST_RUN}') newest, (
                    select origin, hash(origin) % 99991 / 1e8 as jitter
                    from days anti join internal.{table} using (origin)
                ) days
            """)
        attach(con, packed, "packed")
        con.execute("copy from database lagbook to packed (schema)")
        for name, has_origin in con.execute("""
            select table_name, bool_or(column_name = 'origin')
            from duckdb_columns() semi join duckdb_tables() using (database_name, table_oid)
            where database_name = 'lagbook' group by all
        """).fetchall():
            order = "order by origin, rowid" * has_origin
            con.execute(f"insert into packed.internal.{name} from internal.{name} {order}")
        con.execute("delete from packed.internal.meta where key = 'compact_size'")
    packed.replace(working)
    for _ in range(2):  # so that the spare is of this ledger too
        timed(book.command("publish"))


def aged(folder: Path, tickers: int, models: str) -> dict[int, Book]:
    """Workspaces with the same prices, by their years of ledger."""
    young = save_stocks(Book(folder / "young"), tickers, FIRST_RUN)
    timed(young.settings(FILES + models + PORTFOLIO).command("run"))
    old = Book(shutil.copytree(young.root, folder / "old"))
    timed(old.command("backtest", "--from", "2015-03-05"))
    for book in (young, old):
        fill_ledger(book)
    return {1: young, 9: old}


def ledger(folder: Path, tickers: int, models: str) -> None:
    books = aged(folder, tickers, MODELS[models])
    print(f"\n{tickers:,} tickers, {models}.\n")
    print("| night | years | file | time | over a year's | its steps | each |\n" + "|---" * 7 + "|")
    for day, (event, edits) in zip(NIGHTS, EVENTS.items(), strict=True):
        seconds = {}
        for years, book in books.items():
            seconds[years], _ = timed(save_stocks(book, tickers, day, **edits).command("run"))
            steps = timing.steps(book)
            print(
                f"| {event} | {years} | {megabytes(book.published):,.0f} MB "
                f"| {seconds[years]:.2f} s | {seconds[years] / seconds[1]:.2f}× "
                f"| {sum(steps.values()):.2f} s | {timing.listed(steps)} |",
                flush=True,
            )
    for book in books.values():
        shutil.rmtree(book.root)


def waste(folder: Path, tickers: int, nights: int, settings: str = "") -> float:
    """The larger file's size over a compacted copy's, after nights with new bars and a dividend."""
    book, bars = Book(folder / "waste"), market([f"T{i}" for i in range(tickers)], 1500)
    for number, day in enumerate(bars.date.unique()[-nights - 1 :]):
        bars.loc[(bars.ticker == f"T{number % tickers}") & (bars.date < day), "adj_close"] *= 0.995
        night(book.from_frame(bars[bars.date <= day], settings))
    with duckdb.connect() as con:
        con.execute(f"attach '{book.published}' as old (read_only)")
        con.execute(f"attach '{folder / 'fresh.duckdb'}' (storage_version 'v1.0.0')")
        con.execute("copy from database old to fresh")
    return max(map(megabytes, book.root.rglob("*.duckdb"))) / megabytes(folder / "fresh.duckdb")


if __name__ == "__main__":
    asked = timing.options(__doc__, ["ledger", "ledger-defaults", "waste"], [500])
    with timing.workbench(own_server=False) as scratch:
        for part, models in zip(("ledger", "ledger-defaults"), MODELS, strict=True):
            for size in asked.tickers if part in asked.parts else ():
                ledger(scratch, size, models)
        if "waste" in asked.parts:
            ratio = waste(scratch, tickers=60, nights=100)
            print(f"\nAfter 100 nights of 60 tickers, a file is {ratio:.2f}× a compacted copy.")
