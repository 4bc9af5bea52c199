"""What is known of each ticker, apart from its bars."""

from datetime import date

from lagbook import sql
from lagbook.store.connection import Connection, column


def coverage(con: Connection) -> dict[str, tuple[date, date]]:
    """Each stored ticker's first and last day."""
    query = (
        "select ticker, first_date, last_date from internal.tickers where first_date is not null"
    )
    return {
        ticker: (first, last)
        for ticker, first, last in con.execute(f"{query} order by 1").fetchall()
    }


def retired(con: Connection) -> set[str]:
    return set(column(con, "select ticker from internal.tickers where retired"))


def update_states(con: Connection, needed: list[str], now: float | None) -> None:
    """`now` is in seconds since 1970. Without it, the newest bar in the data says what is due."""
    con.execute(sql.read("fetching/forget_unwanted"), [needed])
    con.execute(sql.read("checks/states"), {"needed": needed, "now": now})
