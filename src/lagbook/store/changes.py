"""What has changed, so that each step redoes that much and no more."""

from collections.abc import Mapping
from datetime import date

from lagbook.store.connection import Connection


def unchecked(con: Connection) -> dict[str, date]:
    """Each ticker's first bar that has changed since the checks last ran."""
    query = "select ticker, dirty_from from internal.tickers where dirty_from is not null"
    return dict(con.execute(query).fetchall())


def record(con: Connection, variable: str, since: Mapping[str | None, date]) -> None:
    """Note that a variable's values differ from some day on, for each ticker or (None) for all."""
    con.execute(
        "insert into internal.changes select ?, unnest(?::varchar[]), unnest(?::date[])",
        [variable, list(since), list(since.values())],
    )
