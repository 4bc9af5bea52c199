"""The relations that users query, made from sql/views/ with their comments."""

import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter

from lagbook import sql
from lagbook.sql import identifier, literal
from lagbook.store.connection import Connection, column

MACRO = "prices_as_of"
_FOLDERS = {"main": "views", "internal": "views/internal"}


def public_views() -> list[str]:
    return sorted({path.stem for path in sql.FOLDER.glob("views/*.sql")} - {MACRO})


def built_in() -> set[tuple[str, str, str]]:
    """The kind, schema and name of each view and macro that this release makes."""
    return {
        ("macro table" if path.stem == MACRO else "view", schema, path.stem)
        for schema, folder in _FOLDERS.items()
        for path in sql.FOLDER.glob(f"{folder}/*.sql")
    }


@cache
def digest() -> str:
    """Changes whenever a view or a comment does."""
    files = sorted([*sql.FOLDER.glob("views/**/*.sql"), *sql.FOLDER.glob("columns/*.toml")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def create_views(con: Connection) -> None:
    """Each is made after the views that it reads, which it names with their schema."""
    queries = {
        f"{schema}.{path.stem}": sql.read(f"{folder}/{path.stem}")
        for schema, folder in _FOLDERS.items()
        for path in sorted(sql.FOLDER.glob(f"{folder}/*.sql"))
    }
    reads = {
        name: [found for found in re.findall(r"(?:main|internal)\.\w+", query) if found in queries]
        for name, query in queries.items()
    }
    for name in TopologicalSorter(reads).static_order():
        about = literal(queries[name].partition("\n")[0].removeprefix("-- "))
        if name == f"main.{MACRO}":
            con.execute(f"create macro {MACRO}(moment) as table {queries[name]}")
            con.execute(f"comment on macro table {MACRO} is {about}")
            continue
        con.execute(f"create view {name} as {queries[name]}")
        if name.startswith("main."):
            con.execute(f"comment on view {name} is {about}")
            _comment_columns(con, name.removeprefix("main."))


def _comment_columns(con: Connection, view: str) -> None:
    meanings = sql.meanings(view)
    for field in column(con, f"describe main.{view}"):
        con.execute(
            f"comment on column {identifier('main', view, field)} is {literal(meanings[field])}"
        )
