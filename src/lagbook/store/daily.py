"""Storing the checked bars, from which the view `daily` works out the features."""

from lagbook import sql
from lagbook.store.connection import Connection


def insert_daily(con: Connection) -> None:
    """Add the `checked` bars of each ticker in `scope`, from its first changed day on."""
    con.execute(
        f"insert into internal.checked_bars by name from ({sql.read('features/paired')}) new "
        "semi join scope on new.ticker = scope.ticker and new.date >= scope.dirty_from"
    )
    con.execute(sql.read("market/mark_stale"))
