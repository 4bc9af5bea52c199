"""Rebuilding the features of the bars that changed."""

from lagbook.store import checks
from lagbook.store.connection import Connection
from lagbook.store.daily import insert_daily


def rebuild(con: Connection) -> None:
    checks.run_checks(con)
    con.execute(
        """
        delete from internal.daily old using scope
        where old.ticker = scope.ticker and old.date >= dirty_from;
        """
    )
    insert_daily(con)
    con.execute("update internal.tickers set dirty_from = null")
    checks.drop_working_tables(con)
