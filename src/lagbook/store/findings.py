"""Reading what the checks found."""

from typing import NamedTuple

from lagbook import sql
from lagbook.store.connection import Connection


class Finding(NamedTuple):
    rule: str
    first_day: int
    last_day: int
    detail: str
    blanks: bool
    """Whether it leaves some feature without a value."""
    holds: bool
    doubts_move: bool


def of_ticker(con: Connection, ticker: str) -> list[Finding]:
    rows = con.execute(sql.read("regress/findings"), [ticker]).fetchall()
    return [Finding(*row) for row in rows]
