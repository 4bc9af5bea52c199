"""Read-only access that never gets in the way of a run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from lagbook.errors import InputError, LagbookError
from lagbook.store import schema
from lagbook.store.connection import HELD, Connection, attach, connect, copy_keeping_locks
from lagbook.store.workspace import Workspace


@contextmanager
def reader(workspace: Workspace) -> Iterator[Connection]:
    """The newest published rows: lagbook.duckdb, or a private copy if that is behind or held."""
    with connect() as con:
        _attach_newest(con, workspace)
        schema.format_of(con, "lagbook", workspace.published.name)
        con.execute("use lagbook")
        yield con


@contextmanager
def users_query() -> Iterator[None]:
    """DuckDB's complaints about a query, as the user's error and not ours."""
    try:
        yield
    except duckdb.Error as error:
        if "read-only mode" in str(error):
            raise InputError(
                "Queries here are read-only. To add your own tables, open lagbook.duckdb in DuckDB."
            ) from None
        raise InputError(str(error).strip()) from None


def _attach_newest(con: Connection, workspace: Workspace) -> None:
    if workspace.snapshot.exists():
        with suppress(*HELD):  # unless a publish has removed it since
            return attach(con, workspace.snapshot, "lagbook", read_only=True)
    if not workspace.published.exists():
        remedy = "lagbook run" if workspace.settings.exists() else "lagbook init AAPL MSFT"
        remedy = "lagbook publish" if workspace.working.exists() else remedy
        raise InputError(
            f"There is no lagbook.duckdb in {workspace.root}. Run `{remedy}`, "
            "or name the workspace with -C DIR."
        )
    try:
        return attach(con, workspace.published, "lagbook", read_only=True)
    except HELD as error:
        cause = str(error).splitlines()[0]
    for _ in range(3):
        with suppress(*HELD, FileNotFoundError):
            return attach(con, _copy_of_held(workspace), "lagbook", read_only=True)
    raise LagbookError(f"Cannot read lagbook.duckdb: {cause}\nRun `lagbook publish`.")


def _copy_of_held(workspace: Workspace) -> Path:
    """A copy of the published file, reused until that changes. One torn by a write is not kept."""

    def name() -> Path:
        stat = workspace.published.stat()
        return workspace.private / f"held-{stat.st_ino}-{stat.st_mtime_ns}.duckdb"

    copy = name()
    if not copy.exists():
        workspace.private.mkdir(exist_ok=True)
        for stale in workspace.private.glob("held-*.duckdb"):
            stale.unlink(missing_ok=True)
        partial = copy.with_suffix(f".{os.getpid()}")
        copy_keeping_locks(workspace.published, partial)
        if name() == copy:
            partial.replace(copy)
        partial.unlink(missing_ok=True)
    return copy
