"""What is remembered of each series and feature file between runs."""

from dataclasses import astuple, dataclass
from typing import Literal

from lagbook.store.catalogue import own_entries, replace_entries
from lagbook.store.connection import Connection
from lagbook.variables import Entry

Kind = Literal["series", "feature"]


@dataclass(frozen=True)
class Definition:
    kind: Kind
    name: str
    made_from: str | None = None
    """A hash of the inputs of its stored rows, if it has any."""
    checked_for: str | None = None
    """A hash of what the look-ahead check last saw."""
    fault: str | None = None
    """Why the last try failed, as a clause."""
    remedy: str | None = None

    @property
    def step(self) -> str:
        """What its entries are filed under in the catalogue."""
        return f"{self.kind} {self.name}"


def stored(con: Connection, kind: Kind) -> dict[str, Definition]:
    rows = con.execute("from internal.definitions where kind = ? order by name", [kind]).fetchall()
    return {row[1]: Definition(*row) for row in rows}


def entries(con: Connection, definition: Definition) -> list[Entry]:
    return own_entries(con, definition.step)


def save(con: Connection, definition: Definition, variables: list[Entry]) -> None:
    forget(con, definition)
    con.execute("insert into internal.definitions values (?, ?, ?, ?, ?, ?)", astuple(definition))
    replace_entries(con, definition.step, variables)


def forget(con: Connection, definition: Definition) -> None:
    key = [definition.kind, definition.name]
    con.execute("delete from internal.definitions where kind = ? and name = ?", key)
    replace_entries(con, definition.step, [])
