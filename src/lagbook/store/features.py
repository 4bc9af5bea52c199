"""Rebuilding the features of the bars that changed."""

from lagbook import sql
from lagbook.store import checks
from lagbook.store.connection import Connection


def rebuild(con: Connection) -> None:
    checks.run_checks(con)
    con.execute(
        f"""
        delete from internal.daily old using scope
        where old.ticker = scope.ticker and old.date >= dirty_from;
        insert into internal.daily by name from ({sql.read("features/daily")}) new
        semi join scope on new.ticker = scope.ticker and new.date >= scope.dirty_from;
        update internal.tickers set dirty_from = null
        """
    )
    checks.drop_working_tables(con)
