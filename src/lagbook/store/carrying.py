"""Carrying what analysts made in lagbook.duckdb over to the file that replaces it."""

from contextlib import suppress
from pathlib import Path

import duckdb

from lagbook.concerns import Concern, listed
from lagbook.sql import identifier
from lagbook.store import blocks, schema
from lagbook.store.clashes import make_room
from lagbook.store.connection import Connection, attach, connect, copy_database
from lagbook.store.rebuilding import CHECK_THE_DISK
from lagbook.store.schema import Object
from lagbook.store.workspace import Workspace, replace_durably


def set_apart(
    workspace: Workspace, source: Path, own: set[Object], needed: set[Object], cells: int
) -> tuple[Path, list[Concern]]:
    """A file of the analysts' objects in `source`. `own` are lagbook's there, and `needed` will be.

    If they hold fewer than `cells` values, it is the small copy that is kept against damage.
    """
    theirs, small = workspace.scratch / "theirs.duckdb", workspace.scratch / "small.duckdb"
    copy_database(source, theirs)
    is_damaged = blocks.is_damaged(theirs)
    with connect(spill=workspace.scratch / "spill") as con:
        attach(con, theirs, "lagbook")  # the name by which their views may know it
        con.execute("use lagbook")
        concerns = make_room(con, own, needed)
        for kind, place, name in own.intersection(schema.objects(con, "lagbook")):
            if kind != "schema":
                con.execute(f"drop {kind} {identifier(place, name)}")
        if is_damaged:
            concerns.append(_repair(con, workspace))
        if count_cells(con, "lagbook") < cells and _copies_whole(con, small):
            con.execute("pragma disable_checkpoint_on_shutdown")
            replace_durably(small, workspace.yours)
            return workspace.yours, concerns
        con.execute("checkpoint lagbook")
    workspace.yours.unlink(missing_ok=True)
    return theirs, concerns


def count_cells(con: Connection, database: str) -> int:
    return sum(rows * columns for _, _, rows, columns in blocks.tables(con, database))


def merge(workspace: Workspace, theirs: Path, ours: Path) -> None:
    """Make `ours` hold both files' objects. The larger file stays as it is, and takes the other."""
    source, target = (theirs, ours) if theirs == workspace.yours else (ours, theirs)
    with connect(spill=workspace.scratch / "spill") as con:
        attach(con, source, "source", read_only=True)
        attach(con, target, "target")
        con.execute("copy from database source to target; checkpoint target")
    target.replace(ours)


def start_over(
    workspace: Workspace, needed: set[Object], cells: int
) -> tuple[Path | None, list[Concern]]:
    """For a published file that is gone, or too damaged to open: the objects as last published."""
    theirs, concerns, fate = None, list[Concern](), "could not be read"
    if workspace.yours.exists() and not blocks.is_damaged(workspace.yours):
        theirs, concerns = set_apart(workspace, workspace.yours, set(), needed, cells)
        fate = "are back as they were at the last publish"
    if workspace.published.exists():
        concerns.append(_replaced(workspace, f"Any tables of yours in it {fate}"))
    elif theirs:
        detail = f"lagbook.duckdb was gone, and was made again. Your tables {fate}"
        concerns.append(Concern("database_rebuilt", detail, severity="notice"))
    return theirs, concerns


def _copies_whole(con: Connection, path: Path) -> bool:
    """DuckDB cannot copy every database: not a table that refers to itself, for one."""
    attach(con, path, "small")
    with suppress(duckdb.Error):
        con.execute("copy from database lagbook to small; checkpoint small; detach small")
        return True
    return False


def _repair(con: Connection, workspace: Workspace) -> Concern:
    """Put each damaged table back as last published, or else keep the rows that can be read."""
    if workspace.yours.exists():
        with suppress(duckdb.Error):
            attach(con, workspace.yours, "earlier", read_only=True)
    restored, partial = [], []
    for place, name, rows, _ in blocks.tables(con, "lagbook"):
        table = identifier(place, name)
        if blocks.is_readable(con, table):
            continue
        if blocks.is_readable(con, f"earlier.{table}"):
            con.execute(f"create or replace table {table} as from earlier.{table}")
            restored.append(name)
        else:  # under another name, so that no query takes a part for the whole
            saved = identifier(place, f"{name}_salvaged")
            con.execute(f"create table {saved} as from {table} limit 0")
            blocks.copy_readable_rows(con, table, saved, 0, rows)
            con.execute(f"drop table {table}")
            partial.append(f"{name}_salvaged")
    con.execute("detach database if exists earlier")
    fates = [f"Back as at the last publish: {listed(restored)}"] if restored else []
    fates += [f"The rows that could be read are in {listed(partial)}"] if partial else []
    if fates:
        return _replaced(workspace, ". ".join(fates))
    detail = "lagbook.duckdb was damaged, and was replaced. Your tables were whole"
    return Concern("database_rebuilt", detail, CHECK_THE_DISK)


def _replaced(workspace: Workspace, fate: str) -> Concern:
    """Keep the damaged file, and say so."""
    kept = workspace.root / f"lagbook.damaged-{int(workspace.published.stat().st_mtime)}.duckdb"
    copy_database(workspace.published, kept)
    return Concern(
        "database_rebuilt",
        f"lagbook.duckdb was damaged, and was replaced. {fate}",
        f"The damaged file is kept as {kept.name}. {CHECK_THE_DISK}",
    )
