"""Storing the checked bars with their features."""

from lagbook import sql
from lagbook.store.connection import Connection


def insert_daily(con: Connection) -> None:
    """Add the `checked` bars of each ticker in `scope`, from its first changed day on."""
    con.execute(
        f"insert into internal.daily by name with paired as ({sql.read('features/paired')}) "
        f"from ({sql.read('features/daily')}) new "
        "semi join scope on new.ticker = scope.ticker and new.date >= scope.dirty_from"
    )
    con.execute(sql.read("market/mark_stale"))
