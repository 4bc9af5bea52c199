"""The market's return on each day."""

from lagbook import sql
from lagbook.store.connection import Connection


def rebuild_market(con: Connection, benchmark: str | None, only: list[str] | None = None) -> None:
    """`only` are the tickers that were asked for, if the source was not asked for all."""
    con.execute("delete from internal.market_days")
    query = sql.read("features/market_days")
    con.execute(f"insert into internal.market_days {query}", {"benchmark": benchmark, "only": only})
