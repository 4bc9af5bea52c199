"""Replacing lagbook.duckdb with a copy of the working database, keeping what analysts made."""

import os
import re
import shutil
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import duckdb

from lagbook import sql
from lagbook.concerns import Concern
from lagbook.errors import LagbookError
from lagbook.hashing import short_hash
from lagbook.store import blocks, carrying, clashes, concerns, rebuilding, schema, spare
from lagbook.store.connection import attach
from lagbook.store.schema import Object
from lagbook.store.working import CARRYING, REBUILDING, Store, recover_leftover_wal
from lagbook.store.workspace import Workspace, flush, replace_durably, wal_of

_RUNS = "select run_id, epoch_us(started_at) from {}.internal.runs"
_AS_PUBLISHED = "as_published"
_COARSEST_CLOCK_SECONDS = 2


class _Foreign(Exception):
    """The published file holds runs that the working database never made: a restored backup."""


class _Linked(Exception):
    """The published file is a link, whose target a new file in its place would leave behind."""


_OBSTACLES = (duckdb.Error, PermissionError, _Foreign, _Linked)


def publish(store: Store) -> Concern | None:
    """Publish. If that cannot be done, leave a snapshot for lagbook's own readers and say why.

    It may store concerns, about a damaged file or about an analyst's object that was in the way.
    """
    began, workspace = time.perf_counter(), store.workspace
    copy, obstacle = workspace.scratch / "next.duckdb", None
    store.compact_if_grown()
    ours = schema.record_own_objects(store.con)
    # Attaching it read-only is refused while a writer has it, and keeps new writers out.
    with ExitStack() as guard:
        guard.callback(store.con.execute, "detach database if exists old")
        try:
            theirs, found = _analysts_objects(store, ours)
            concerns.replace(store.con, CARRYING, found)
        except _OBSTACLES as error:
            obstacle = _why_not(error)
        _copy_working(store, copy)
        try:
            if not obstacle and theirs:
                carrying.merge(workspace, theirs, copy)
            _stamp(store, copy, began)
            if not obstacle:
                state = _state(copy, ours, theirs)
                _swap_in(workspace, copy, guard)
        except _OBSTACLES as error:
            obstacle = _why_not(error)
    if obstacle:
        replace_durably(copy, workspace.snapshot)
        return obstacle
    schema.put(store.con, _AS_PUBLISHED, state)
    workspace.snapshot.unlink(missing_ok=True)
    for stale in workspace.private.glob("copy-*"):
        stale.unlink(missing_ok=True)
    return None


def _analysts_objects(store: Store, ours: set[Object]) -> tuple[Path | None, list[Concern]]:
    """A file with what analysts made in the published one, if they made anything."""
    workspace, cells = store.workspace, partial(carrying.count_cells, store.con, "lagbook")
    if workspace.published.is_symlink():
        raise _Linked
    if not workspace.published.exists():
        return carrying.start_over(workspace, ours, cells())
    try:
        attach(store.con, workspace.published, "old", read_only=True)
        kept = workspace.yours if workspace.yours.exists() else None
        as_published = schema.get(store.con, _AS_PUBLISHED)
        is_untouched = _state(workspace.published, ours, kept) == as_published
        if is_untouched and not (kept and blocks.is_damaged(kept)):
            return kept, []
        found = schema.objects(store.con, "old")
    except duckdb.Error as error:
        if not blocks.is_corruption(error):
            raise
        return carrying.start_over(workspace, ours, cells())
    own = schema.still_own(_made_by_lagbook(store, ours), found)
    if own.issuperset(found) and not clashes.indexes(store.con, "old"):
        workspace.yours.unlink(missing_ok=True)
        return None, []
    return carrying.set_apart(workspace, workspace.published, own, ours, cells())


def _state(published: Path, ours: set[Object], theirs: Path | None) -> str:
    """What stays the same until someone writes to the file, or lagbook needs other names."""
    stat, has_wal = published.stat(), wal_of(published).exists()
    facts = stat.st_ino, stat.st_size, stat.st_mtime_ns, has_wal, sorted(ours), str(theirs)
    return short_hash(facts)


def _made_by_lagbook(store: Store, ours: set[Object]) -> set[Object]:
    """What the published file lists as lagbook's. If damage hides the list, today's must do."""
    try:
        if not schema.format_of(store.con, "old", store.workspace.published.name):
            return set()
        history = set(store.con.execute(_RUNS.format("lagbook")).fetchall())
        if not history.issuperset(store.con.execute(_RUNS.format("old")).fetchall()):
            raise _Foreign
        return schema.recorded(store.con, "old", schema.OWN)
    except duckdb.Error as error:
        if not blocks.is_corruption(error):
            raise
        return ours


def _copy_working(store: Store, copy: Path) -> None:
    """It is the copy that is checked, since that is what takes the good file's place."""
    workspace = store.workspace
    spare.take(workspace, copy)
    with store.detached():
        # A block that two files share has not been damaged since the working one was opened.
        if not blocks.is_damaged(copy, trusted=spare.make_equal(copy, workspace.working)):
            return
        mended = rebuilding.mend(workspace)
    if mended:
        concerns.replace(store.con, REBUILDING, [mended])
        with store.detached():
            spare.make_equal(copy, workspace.working)
    if not mended or blocks.is_damaged(copy):
        raise LagbookError(
            "The working database was damaged during this run, so lagbook.duckdb was left as it "
            "was. Check the disk, then run again: the working database will be rebuilt."
        )


def _stamp(store: Store, copy: Path, began: float) -> None:
    """Give the newest run the time that this took, in both files."""
    flush(copy)
    seconds = {"seconds": round(time.perf_counter() - began, 3)}
    attach(store.con, copy, "next")
    try:
        for database in ("next", "lagbook"):
            store.con.execute(sql.read("catalog/stamp_publish").format(database=database), seconds)
        store.con.execute("checkpoint next")
    finally:
        store.con.execute("detach next")
    # Whatever the file system's clock can tell apart, an analyst's write then changes this time.
    os.utime(copy, (time.time() - _COARSEST_CLOCK_SECONDS,) * 2)


def _swap_in(workspace: Workspace, copy: Path, guard: ExitStack) -> None:
    published, wal = workspace.published, wal_of(workspace.published)
    if published.exists():
        shutil.copymode(published, copy)
        spare.keep(workspace)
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


def _why_not(error: Exception) -> Concern:
    if "No space left" in str(error):  # a snapshot would not fit either
        raise error
    cause = str(error).partition("\n")[0].rstrip(".")
    then = ", then run `lagbook publish`. `lagbook sql` has the new rows."
    if isinstance(error, _Foreign):
        cause = "it holds runs that are not this workspace's"
        remedy = "To go on from it, delete the folder .lagbook. To discard it, move it away and "
        remedy += "run `lagbook publish`."
    elif isinstance(error, _Linked):
        cause = "it is a link to another file"
        remedy = f"Move that file here, and link to this one from there{then}"
    elif holder := re.search(r"lock is held in (.*?\(PID \d+\))", cause):
        cause = f"{holder[1]} has it open for writing"
        remedy = f"Close that, or connect read-only{then}"
    elif isinstance(error, duckdb.ResourceInUseException):
        cause, remedy = "this program has it open for writing", f"Close that connection{then}"
    else:
        remedy = f"Close whatever has it open, or move it away if it is damaged{then}"
    return Concern("not_published", f"lagbook.duckdb was not updated: {cause}", remedy)
