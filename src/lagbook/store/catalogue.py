"""The workspace's variables: the built-in ones, and the user's features and series."""

from collections.abc import Iterable
from dataclasses import astuple, replace

from lagbook.store.connection import Connection
from lagbook.variables import BUILT_IN, Catalogue, Entry, Known


def catalogue(con: Connection) -> Catalogue:
    return BUILT_IN.with_entries(own_entries(con))


def own_entries(con: Connection, step: str | None = None) -> list[Entry]:
    """Those that a step has added, or that any has."""
    query = "select * exclude (step) from internal.variables where step = coalesce(?, step)"
    rows = con.execute(f"{query} order by name", [step]).fetchall()
    return [
        replace(Entry(name, Known(known), *rest), awaits=tuple(awaits))
        for name, known, *rest, awaits in rows
    ]


def replace_entries(con: Connection, step: str, entries: Iterable[Entry]) -> None:
    """Make these the only entries that a step has added."""
    con.execute("delete from internal.variables where step = ?", [step])
    if rows := [(step, *astuple(entry)[:-1]) for entry in entries]:  # all of them are numeric
        marks = ", ".join("?" * len(rows[0]))
        con.executemany(f"insert into internal.variables values ({marks})", rows)
