"""Reading what the checks found."""

from typing import NamedTuple

from lagbook import sql
from lagbook.store.connection import Connection


class Finding(NamedTuple):
    rule: str
    first_day: int
    last_day: int
    detail: str


def blanking(con: Connection, ticker: str) -> list[Finding]:
    """The findings that leave some of the ticker's features without a value."""
    rows = con.execute(sql.read("regress/blanking_findings"), [ticker]).fetchall()
    return [Finding(*row) for row in rows]
