"""Replacing lagbook.duckdb with a copy of the working database, keeping what analysts made."""

import re
import shutil
from pathlib import Path

import duckdb

from lagbook.sql import identifier
from lagbook.store import schema
from lagbook.store.connection import Connection, attach, connect, copy_keeping_locks
from lagbook.store.working import Store, recover_leftover_wal
from lagbook.store.workspace import Workspace, replace_durably, wal_of

_RUNS = "select run_id, epoch_us(started_at) from {}.internal.runs"


class _Foreign(Exception):
    """The published file holds runs that the working database never made: a restored backup."""


def publish(store: Store) -> str | None:
    """Publish. If that cannot be done, leave a snapshot for lagbook's own readers and say why."""
    workspace = store.workspace
    store.compact_if_grown()
    ours = set(schema.objects(store.con, "lagbook"))
    history = set(store.con.execute(_RUNS.format("lagbook")).fetchall())
    copy = workspace.scratch / "next.duckdb"
    with store.detached():
        shutil.copyfile(workspace.working, copy)
        try:
            _swap_in(workspace, copy, ours, history)
        except (duckdb.Error, PermissionError, _Foreign) as error:
            if "No space left" in str(error):
                raise
            replace_durably(copy, workspace.snapshot)
            return _why_not(error)
    workspace.snapshot.unlink(missing_ok=True)
    for stale in workspace.private.glob("held-*"):
        stale.unlink(missing_ok=True)
    return None


def _swap_in(
    workspace: Workspace, copy: Path, ours: set[tuple[str, str, str]], history: set[tuple[int, int]]
) -> None:
    published, wal = workspace.published, wal_of(workspace.published)
    # A read-only connection is refused while a writer is attached, and keeps new writers out.
    with connect() as guard:
        if published.exists():
            attach(guard, published, "old", read_only=True)
            is_ours = schema.format_of(guard, "old", published.name) > 0
            if is_ours and not history.issuperset(guard.execute(_RUNS.format("old")).fetchall()):
                raise _Foreign
            replaced = schema.own_objects(guard, "old") if is_ours else set()
            if set(schema.objects(guard, "old")) - replaced:
                _carry_over(workspace, copy, replaced, ours)
            shutil.copymode(published, copy)
        try:
            # Left beside the new file, the old one's .wal would be replayed into it.
            if wal.exists():
                wal.replace(workspace.private / "leftover.wal")
            try:
                replace_durably(copy, published)
            except PermissionError:  # Windows cannot replace a file that is open, even by us
                guard.close()
                replace_durably(copy, published)
        finally:
            recover_leftover_wal(workspace)


def _carry_over(
    workspace: Workspace,
    copy: Path,
    replaced: set[tuple[str, ...]],
    ours: set[tuple[str, str, str]],
) -> None:
    """Make `copy` the published file with lagbook's objects renewed, and the rest untouched."""
    theirs = workspace.scratch / "theirs.duckdb"
    copy_keeping_locks(workspace.published, theirs)
    if wal_of(workspace.published).exists():
        copy_keeping_locks(wal_of(workspace.published), wal_of(theirs))
    with connect(spill=workspace.scratch / "spill") as con:
        attach(con, theirs, "theirs")
        _drop_ours(con, replaced, ours)
        attach(con, copy, "lagbook", read_only=True)
        con.execute("checkpoint theirs; copy from database lagbook to theirs; checkpoint theirs")
    theirs.replace(copy)


def _drop_ours(
    con: Connection, replaced: set[tuple[str, ...]], ours: set[tuple[str, str, str]]
) -> None:
    found = schema.objects(con, "theirs")
    taken = {(place, name.casefold()) for _, place, name in ours}
    names = {name.casefold() for _, _, name in found}
    for kind, place, name in found:
        path = identifier("theirs", place, name)
        if kind != "schema" and (kind, place, name) in replaced:
            con.execute(f"drop {kind} {path}")
        elif kind in ("table", "view") and (place, name.casefold()) in taken:
            while name.casefold() in names:  # an analyst's table has a name that lagbook needs
                name += "_yours"
            con.execute(f"alter {kind} {path} rename to {identifier(name)}")


def _why_not(error: Exception) -> str:
    if isinstance(error, _Foreign):
        return (
            "lagbook.duckdb was not updated: it holds runs that are not this workspace's. To go on "
            "from it, delete the folder .lagbook. To discard it, move it away and run "
            "`lagbook publish`."
        )
    cause = str(error).splitlines()[0]
    if holder := re.search(r"lock is held in (.*?\(PID \d+\))", cause):
        problem = f"{holder[1]} has it open for writing. Close that, or connect read-only"
    elif isinstance(error, duckdb.ResourceInUseException):
        problem = "this program has it open for writing. Close that connection"
    else:
        problem = f"{cause}. Close whatever has it open, or move it away if it is damaged"
    return (
        f"lagbook.duckdb was not updated: {problem}, then run `lagbook publish`. "
        "`lagbook sql` has the new rows."
    )
