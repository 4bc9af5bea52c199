"""The workspace's variables: the built-in ones, and the user's features and series."""

from collections.abc import Iterable

from lagbook.store.connection import Connection
from lagbook.variables import BUILT_IN, Catalogue, Entry, Known


def catalogue(con: Connection) -> Catalogue:
    rows = con.execute("select * exclude (step) from internal.variables order by name").fetchall()
    return BUILT_IN.with_entries(Entry(name, Known(known), *rest) for name, known, *rest in rows)


def replace_entries(con: Connection, step: str, entries: Iterable[Entry]) -> None:
    """Make these the only entries that a step has added."""
    con.execute("delete from internal.variables where step = ?", [step])
    rows = [
        (step, e.name, e.known, e.sql, e.across_tickers, e.fingerprint, e.default) for e in entries
    ]
    if rows:
        con.executemany("insert into internal.variables values (?, ?, ?, ?, ?, ?, ?)", rows)
