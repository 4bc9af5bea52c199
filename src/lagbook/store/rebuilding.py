"""Making the working database when it is missing or damaged, from the last published copy."""

import logging
from contextlib import suppress
from pathlib import Path

import duckdb

from lagbook import sql
from lagbook.concerns import Concern, listed
from lagbook.errors import LagbookError
from lagbook.sql import identifier
from lagbook.store import blocks, schema
from lagbook.store.connection import Connection, attach, connect, copy_database, copy_keeping_locks
from lagbook.store.workspace import Workspace, replace_durably, wal_of

log = logging.getLogger("lagbook")

CHECK_THE_DISK = "Check the disk, and keep a backup of lagbook.duckdb."


def make_whole(workspace: Workspace) -> Concern | None:
    """Leave a working database with no damage in it. Says what that took."""
    if not workspace.working.exists():
        lost = _build(workspace, damaged=None)
        return _rebuilt(f"lagbook.duckdb was damaged. {_without(lost)}") if lost else None
    if not blocks.is_damaged(workspace.working):
        return None
    if mended := mend(workspace):
        return mended
    kept = workspace.private / "damaged.duckdb"
    copy_database(workspace.working, kept)
    lost = _build(workspace, damaged=kept)
    outcome = _without(lost) if lost else "All that had been published is whole"
    return _rebuilt(
        f"the working database was damaged, and was rebuilt from the last good rows. {outcome}",
        "The damaged file is kept as .lagbook/damaged.duckdb. ",
    )


def mend(workspace: Workspace) -> Concern | None:
    """Repair the working file from the published one's blocks, if that can be done exactly."""
    if copy := _copy_of_published(workspace):
        blocks.mend(workspace.working, copy)
        copy.unlink()
    if blocks.is_damaged(workspace.working):
        return None
    return _rebuilt(
        "the working database was damaged, and was mended from the published one. Nothing was lost"
    )


def _rebuilt(detail: str, remedy: str = "") -> Concern:
    return Concern("database_rebuilt", detail, remedy + CHECK_THE_DISK)


def _without(lost: list[str]) -> str:
    return f"Some rows of {listed(lost)} could not be saved, unless you restore a backup"


def _copy_of_published(workspace: Workspace) -> Path | None:
    """Without its .wal, which only an analyst can have written."""
    source = workspace.snapshot if workspace.snapshot.exists() else workspace.published
    if not source.exists():
        return None
    copy = workspace.scratch / source.name
    copy_keeping_locks(source, copy)
    return copy


def _build(workspace: Workspace, damaged: Path | None) -> list[str]:
    """Make a new working database with lagbook's rows. Gives the tables that lost some."""
    fresh, lost = workspace.scratch / "fresh.duckdb", []
    files = [path for path in (_copy_of_published(workspace), damaged) if path]
    with connect(spill=workspace.scratch / "spill") as con:
        attach(con, fresh, "lagbook")
        con.execute("use lagbook")
        versions = {}
        for name, path in zip(("first", "second"), files, strict=False):
            with suppress(duckdb.Error):
                attach(con, path, f"{name}_source", read_only=True)
                versions[f"{name}_source"] = schema.format_of(con, f"{name}_source", path.name)
        if files and not versions:
            places = (workspace.published, workspace.snapshot, workspace.working)
            unreadable = listed([str(path) for path in places if path.exists()])
            raise LagbookError(
                f"No database here can be read: {unreadable}. "
                "Restore a backup, or move them away to start afresh."
            )
        if version := next(filter(None, versions.values()), 0):
            log.warning("Rebuilding the working database from what was published.")
            lost = _fill(con, version, [name for name in versions if versions[name] == version])
        con.execute("checkpoint lagbook")
    wal_of(workspace.working).unlink(missing_ok=True)
    replace_durably(fresh, workspace.working)
    return lost


def _fill(con: Connection, version: int, sources: list[str]) -> list[str]:
    """Take each table from the first source where it is whole, or else what rows can be read."""
    schema.migrate(con, 0, version)
    first, lost = sources[0], []
    own, built_in = (schema.recorded(con, first, key) for key in (schema.OWN, schema.BUILT_IN))
    made = set(schema.objects(con, "lagbook"))
    for place, name, rows, _ in blocks.tables(con, first):
        if ("table", place, name) not in own | made:
            continue
        table = identifier(place, name)
        con.execute(f"create table if not exists {table} as from {first}.{table} limit 0")
        con.execute(f"delete from {table}")
        if whole := next((s for s in sources if blocks.is_readable(con, f"{s}.{table}")), None):
            con.execute(f"insert into {table} by name from {whole}.{table}")
        else:
            blocks.copy_readable_rows(con, f"{first}.{table}", table, 0, rows)
            lost.append(name)
    schema.put(con, "views", "")
    schema.upgrade(con, "The working database")
    waiting = [
        statement
        for place, name, statement, _ in con.execute(
            sql.read("catalog/views"), {"database": first}
        ).fetchall()
        if built_in and ("view", place, name) in own - built_in
    ]
    for statement in waiting * len(waiting):  # each round makes those whose own views exist
        with suppress(duckdb.Error):
            con.execute(statement)
    return lost
