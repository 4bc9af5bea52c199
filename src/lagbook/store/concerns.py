"""The stored concerns. Each step keeps its own up to date."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple

from lagbook import sql
from lagbook.concerns import Concern
from lagbook.store.connection import Connection


def replace(
    con: Connection, step: str, concerns: Iterable[Concern], only: Sequence[str] | None = None
) -> None:
    """Put these in the place of the step's earlier concerns: all, or those about some tickers."""
    concerns = list(concerns)
    renewed = [concern.code for concern in concerns if concern.ticker is None]
    which = {"step": step, "only": only and list(only), "renewed": renewed}
    con.execute(sql.read("concerns/withdraw"), which)
    if rows := [astuple(concern) for concern in concerns]:
        con.execute(sql.read("concerns/raise"), [step, *map(list, zip(*rows, strict=True))])


def stored(con: Connection, only: Sequence[str] = ()) -> list[Concern]:
    """`only` leaves out those about other tickers."""
    rows = con.execute(sql.read("concerns/stored"), {"only": list(only)}).fetchall()
    return [Concern(*row) for row in rows]
