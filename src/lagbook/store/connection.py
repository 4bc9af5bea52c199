"""DuckDB, set up the same way everywhere."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from lagbook.errors import InputError
from lagbook.sql import literal
from lagbook.store.workspace import wal_of

Connection = duckdb.DuckDBPyConnection

HELD = (duckdb.IOException, duckdb.ResourceInUseException)
"""What opening a file raises when another process, or this one, has it open for writing."""


def connect(spill: Path | None = None) -> Connection:
    """A private in-memory instance to attach files to, so no other connection shares them."""
    con = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "storage_compatibility_version": "v1.0.0",
        }
    )
    if spill:
        con.execute(f"set temp_directory = {literal(spill)}")
    con.execute("set enable_progress_bar = false")
    return con


def attach(con: Connection, path: Path, name: str, *, read_only: bool = False) -> None:
    if odd := {"?", "\\" if os.sep == "/" else "?"} & set(str(path)):
        raise InputError(
            f"DuckDB cannot work in a path with {odd.pop()} in it. Rename {path.parent}."
        )
    mode = "read_only" if read_only else "storage_version 'v1.0.0'"
    con.execute(f"attach {literal(path)} as {name} (type duckdb, {mode})")


def value(con: Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row, or None."""
    rows = con.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def column(con: Connection, query: str, *parameters: object) -> list[Any]:
    return [row[0] for row in con.execute(query, parameters).fetchall()]


def arrays(con: Connection, query: str, parameters: object = None) -> dict[str, Any]:
    """The columns of a query. A large result comes twice as fast as by `execute`, which streams."""
    return con.sql(query, params=parameters).fetchnumpy()


def nodes(tree: Any) -> Iterator[dict[str, Any]]:
    """Every node of a statement's parse tree, as `json_serialize_sql` gives it."""
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting.extend(item.values())
        elif isinstance(item, list):
            waiting.extend(item)


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    con.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):
            con.rollback()
        raise
    con.commit()


@contextmanager
def registered(con: Connection, **tables: Mapping[str, Any]) -> Iterator[None]:
    """Arrays, as relations for the length of the block. NaN reads as NULL."""
    for name, table in tables.items():
        con.register(name, table)
    try:
        yield
    finally:
        with suppress(duckdb.Error):
            for name in tables:
                con.unregister(name)


def copy_keeping_locks(source: Path, target: Path) -> None:
    """Copy in another process, since closing a file drops every lock that this one has on it."""
    code = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-IS", "-c", code, source, target], capture_output=True, text=True
    )
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2] or f"could not copy {source.name}")


def copy_database(source: Path, target: Path) -> None:
    """Copy a database with the changes that wait in its .wal."""
    copy_keeping_locks(source, target)
    wal_of(target).unlink(missing_ok=True)
    if wal_of(source).exists():
        copy_keeping_locks(wal_of(source), wal_of(target))
