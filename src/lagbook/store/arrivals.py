"""The temporary table `arrived`: the bars of files that were read together, and not yet stored."""

from collections.abc import Iterable, Sequence
from datetime import date

from lagbook.sql import literal
from lagbook.store.connection import Connection

READ_INTO = "just_read"
"""The temporary table that the reader fills with one file."""


def add(con: Connection, file: str, files: Iterable[str], *, is_first: bool) -> None:
    """Move the file that was just read, which is one of `files`, to `arrived`."""
    if is_first:  # which spares one large file a copy, as the enum spares it a text in every row
        con.execute(f"""
            drop table if exists arrived;
            alter table {READ_INTO} rename to arrived;
            alter table arrived add column file enum({", ".join(map(literal, files))})
                default {literal(file)}
        """)
    else:
        con.execute(f"insert into arrived select *, {literal(file)} from {READ_INTO}")
        con.execute(f"drop table {READ_INTO}")


def just_read_since(con: Connection, day: date) -> list[tuple[str, date]]:
    return con.execute(f"select ticker, date from {READ_INTO} where date >= ?", [day]).fetchall()


def leave_out(con: Connection, bars: Sequence[tuple[str, date]]) -> date:
    """Delete bars of the file that was just read. Gives its last day that is left."""
    con.execute(
        f"delete from {READ_INTO} where (ticker, date) in (select unnest(?), unnest(?))",
        list(map(list, zip(*bars, strict=True))),
    )
    last: date = con.execute(f"select max(date) from {READ_INTO}").fetchall()[0][0]
    return last


def stage(con: Connection, files: Sequence[str] | None) -> None:
    """Make some files' bars `incoming`. None takes them all, and leaves no `arrived`."""
    if files is None:
        con.execute("alter table arrived rename to incoming")
    else:
        con.execute(
            "create temp table incoming as from arrived where file in (select unnest(?))", [files]
        )


def discard(con: Connection) -> None:
    con.execute(f"drop table if exists arrived; drop table if exists {READ_INTO}")
