"""Putting bars into the store and taking them out, with each ticker's span and basis kept right."""

from lagbook import sql
from lagbook.store.connection import Connection, value
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script


def add_missing_days(con: Connection, bars: str, *, chained: bool) -> int:
    """Store those rows of the query `bars` whose days are not stored. Gives their number.

    `chained` puts them on the basis of the stored bars, by the days that both hold.
    """
    con.execute(f"create or replace temp view offered as {bars}")
    missing = sql.read("loading/chained" if chained else "loading/missing")
    con.execute(f"create or replace temp view missing as {missing}")
    run_script(con, "loading/widen_spans")
    count = value(con, "insert into internal.bars by name from missing")
    con.execute("drop view missing; drop view offered")
    run_script(con, "loading/rebase")
    return int(count)


def take_out(run: Run) -> int:
    """Remove the bars in the temporary table `gone` (ticker, date), drop it, and count them."""
    con = run.con
    if count := value(con, "select count(*) from gone"):
        run_script(con, "loading/take_out", run=run.id, now=run.started_at)
        run_script(con, "loading/rebase")
    con.execute("drop table gone")
    return int(count)
