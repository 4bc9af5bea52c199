"""The private working database: the truth, open to one process at a time."""

import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import duckdb
from filelock import FileLock, Timeout

from lagbook import clock
from lagbook.errors import LagbookError
from lagbook.store import concerns, schema
from lagbook.store.connection import Connection, attach, connect, value
from lagbook.store.rebuilding import make_whole
from lagbook.store.workspace import Workspace, replace_durably, wal_of

log = logging.getLogger("lagbook")

PATIENCE_SECONDS = 3600
GROWTH_BEFORE_COMPACTING = 1.6
SMALL_FILE_BYTES = 16_000_000
"""Up to this size a file is not compacted, since the next checkpoint would undo the gain."""
REBUILDING, CARRYING = "rebuilding", "carrying"
"""The steps whose concerns are about the working file, and about the published one."""
_WAS_PUBLISHED = "select publish_seconds > 0 from internal.runs order by run_id desc limit 1"


class Store:
    """The open working database, attached as `lagbook`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.con = connect(spill=workspace.scratch / "spill")
        # Left alone, DuckDB keeps all that it has read, up to most of the machine's memory.
        usual, threads = self.con.execute(
            "select parse_formatted_bytes(current_setting('memory_limit')), "
            "current_setting('threads')"
        ).fetchall()[0]
        self.con.execute(f"set memory_limit = '{min(usual, (6 + threads) * 300_000_000)}B'")
        # The long columns of text have few values, so trying this method on them only takes time.
        self.con.execute("set disabled_compression_methods = 'fsst'")

    def attach(self) -> None:
        attach(self.con, self.workspace.working, "lagbook")
        self.con.execute("use lagbook; set checkpoint_threshold = '4GB'")

    @contextmanager
    def detached(self) -> Iterator[None]:
        """The file whole on disk and closed, so that it can be copied or replaced."""
        self.con.execute("checkpoint lagbook; use memory; detach lagbook")
        try:
            yield
        finally:
            self.attach()

    def compact_if_grown(self) -> None:
        """Rewrite the file whenever it has grown by a set factor, so waste stays below that."""
        working, fresh = self.workspace.working, self.workspace.scratch / "compact.duckdb"
        self.con.execute("checkpoint lagbook")
        size, baseline = working.stat().st_size, schema.get(self.con, "compact_size")
        if baseline is None:
            schema.put(self.con, "compact_size", size)
        elif size > max(GROWTH_BEFORE_COMPACTING * int(baseline), SMALL_FILE_BYTES):
            attach(self.con, fresh, "fresh")
            self.con.execute("copy from database lagbook to fresh; detach fresh")
            with self.detached():
                replace_durably(fresh, working)
            schema.put(self.con, "compact_size", working.stat().st_size)


@contextmanager
def open_store(workspace: Workspace, command: str) -> Iterator[Store]:
    """Take the workspace's lock, waiting if need be, and open its database at today's format."""
    with ExitStack() as stack:
        stack.enter_context(_locked(workspace, command))
        recover_leftover_wal(workspace)
        shutil.rmtree(workspace.scratch, ignore_errors=True)
        workspace.scratch.mkdir()
        stack.callback(shutil.rmtree, workspace.scratch, ignore_errors=True)
        store = Store(workspace)
        stack.callback(store.con.close)
        rebuilt = make_whole(workspace)
        _refuse_newer_formats(store.con, workspace)
        store.attach()
        schema.upgrade(store.con, "The working database")
        if value(store.con, _WAS_PUBLISHED):  # so these have been told
            for step in (REBUILDING, CARRYING):
                concerns.replace(store.con, step, [])
        if rebuilt:
            concerns.replace(store.con, REBUILDING, [rebuilt])
        yield store


@contextmanager
def _locked(workspace: Workspace, command: str) -> Iterator[None]:
    workspace.private.mkdir(exist_ok=True)
    lock, holder = (
        FileLock(workspace.private / "lock", thread_local=False),
        workspace.private / "holder.txt",
    )
    try:
        lock.acquire(timeout=0)
    except Timeout:
        time.sleep(0.2)  # for a holder that has only just taken the lock to sign it
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another lagbook"
        log.warning("Waiting for %s to finish.", who)
        try:
            lock.acquire(timeout=PATIENCE_SECONDS)
        except Timeout:
            raise LagbookError(f"Gave up waiting for {who}. Stop it, or try later.") from None
    try:
        since = f"{clock.now():%Y-%m-%d %H:%M} UTC"
        holder.write_text(
            f"`lagbook {command}` (process {os.getpid()}, since {since})", encoding="utf-8"
        )
        yield
    finally:
        lock.release()


def recover_leftover_wal(workspace: Workspace) -> None:
    """Give an analyst's .wal back, if a publish set it aside and stopped before its file was in."""
    aside, wal = workspace.private / "leftover.wal", wal_of(workspace.published)
    if aside.exists() and (workspace.scratch / "next.duckdb").exists() and not wal.exists():
        aside.replace(wal)
    aside.unlink(missing_ok=True)


def _refuse_newer_formats(con: Connection, workspace: Workspace) -> None:
    """Look without writing. A published file that cannot be opened is for `publish` to report."""
    for path in (workspace.working, workspace.published):
        try:
            attach(con, path, "stored", read_only=True)
            schema.format_of(con, "stored", path.name)
        except duckdb.Error as error:
            if path == workspace.published:
                return
            raise LagbookError(
                f"Cannot open {path}: {str(error).splitlines()[0]}\nClose whatever has it open. "
                "If nothing has, delete it: it is rebuilt from lagbook.duckdb."
            ) from None
        finally:
            con.execute("detach database if exists stored")
