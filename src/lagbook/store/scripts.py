"""Running a file of several SQL statements that share parameters."""

from typing import Any

from lagbook import sql
from lagbook.store.connection import Connection


def run_script(con: Connection, name: str, **parameters: object) -> list[tuple[Any, ...]]:
    """Give each statement the parameters that it names. Returns the last one's rows."""
    return run_statements(con, sql.read(name), **parameters)


def run_statements(con: Connection, script: str, **parameters: object) -> list[tuple[Any, ...]]:
    """The same, for a script that the caller has filled in."""
    for statement in con.extract_statements(script):
        con.execute(statement, {key: parameters[key] for key in statement.named_parameters})
    return con.fetchall()
