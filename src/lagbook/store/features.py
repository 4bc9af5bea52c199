"""Rebuilding the features of the bars that changed, and noting how they differ."""

from datetime import date

from lagbook import sql
from lagbook.store import checks, outcomes
from lagbook.store.connection import Connection
from lagbook.store.daily import insert_daily

NOISE = 2e-5
"""A feature that moves by less than this has not changed: sources round their adjusted closes."""


def rebuild(con: Connection) -> dict[str, date]:
    """Inside a transaction. Gives each ticker's first bar that is new, gone or different."""
    checks.run_checks(con)
    con.execute(sql.read("changes/set_aside"))
    insert_daily(con)
    outcomes.note_rescales(con)
    changed = con.execute(
        f"insert into internal.changes {sql.read('changes/features')} returning *", {"noise": NOISE}
    ).fetchall()
    con.execute("update internal.tickers set dirty_from = null")
    con.execute("drop table replaced; drop table outdated")
    checks.drop_working_tables(con)
    return {ticker: since for what, ticker, since in changed if what == "bars"}
