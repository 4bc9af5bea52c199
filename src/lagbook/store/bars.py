"""Putting bars into the store and taking them out, with each ticker's span and basis kept right."""

from datetime import date

from lagbook import sql
from lagbook.store.connection import Connection, value
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script

LINKED = "(price_link <> 1 or adj_link <> 1 or volume_link <> 1)"
"""SQL: a stored bar is on another basis than its ticker's newest."""


def usual_end(con: Connection) -> date:
    """The day on which most tickers' stored bars end."""
    last: date | None = value(con, "select mode(last_date) from internal.tickers")
    return last or date.min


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
    _rebase(con)
    return int(count)


def take_out(run: Run) -> int:
    """Remove the bars in the temporary table `gone` (ticker, date), drop it, and count them."""
    con = run.con
    if count := value(con, "select count(*) from gone"):
        run_script(con, "loading/take_out", run=run.id, now=run.started_at)
        _rebase(con)
    con.execute("drop table gone")
    return int(count)


def _rebase(con: Connection) -> None:
    if value(con, f"select true from internal.bars where {LINKED} limit 1"):
        run_script(con, "loading/rebase")
