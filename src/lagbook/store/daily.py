"""Storing the checked bars with their features."""

from lagbook import sql
from lagbook.kernels.features import Features
from lagbook.store.connection import Connection, column, registered
from lagbook.store.design import ordered
from lagbook.variables import DERIVED

TICKERS_AT_ONCE = 1000


def insert_daily(con: Connection) -> None:
    """Add the `checked` bars of each ticker in `scope`, from its first changed day on."""
    con.execute(sql.read("features/bars"))
    count = len(column(con, "select ticker from changed_tickers"))
    for first in range(0, count, TICKERS_AT_ONCE):
        some = {"first": first, "end": first + TICKERS_AT_ONCE}
        rows = ordered(con.execute(sql.read("features/read"), some).fetchnumpy(), count)
        features = Features(rows.columns.__getitem__, rows.offsets)
        made = {name: features[name] for name in DERIVED}
        with registered(con, derived=made | {"series": rows.owners, "day": rows.day}):
            con.execute(sql.read("features/daily"))
    con.execute("drop table changed_bars; drop table changed_tickers")
