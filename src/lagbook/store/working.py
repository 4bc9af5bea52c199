"""The private working database: the truth, open to one process at a time."""

import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import duckdb
from filelock import FileLock, Timeout

from lagbook import clock
from lagbook.errors import LagbookError
from lagbook.sql import identifier
from lagbook.store import schema
from lagbook.store.connection import HELD, Connection, attach, connect, copy_keeping_locks
from lagbook.store.workspace import Workspace, replace_durably, wal_of

log = logging.getLogger("lagbook")

PATIENCE_SECONDS = 3600
GROWTH_BEFORE_COMPACTING = 1.6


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
        elif size > GROWTH_BEFORE_COMPACTING * int(baseline):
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
        if workspace.working.exists():
            _refuse_newer_formats(store.con, workspace)
        else:
            _create(workspace)
        store.attach()
        schema.upgrade(store.con, "The working database")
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
        except (*HELD, duckdb.SerializationException) as error:
            if path == workspace.published:
                return
            raise LagbookError(
                f"Cannot open {path}: {str(error).splitlines()[0]}\nClose whatever has it open. "
                "If it is damaged, delete it: it is rebuilt from lagbook.duckdb."
            ) from None
        schema.format_of(con, "stored", path.name)
        con.execute("detach stored")


def _create(workspace: Workspace) -> None:
    """A new working database, holding lagbook's rows from the last published one if there is one.

    The published file is copied without its .wal, which only an analyst can have written.
    """
    fresh, old = workspace.scratch / "fresh.duckdb", workspace.scratch / "old.duckdb"
    source = workspace.snapshot if workspace.snapshot.exists() else workspace.published
    with connect(spill=workspace.scratch / "spill") as con:
        attach(con, fresh, "lagbook")
        con.execute("use lagbook")
        if source.exists():
            copy_keeping_locks(source, old)
            try:
                attach(con, old, "old", read_only=True)
            except duckdb.Error:
                raise LagbookError(
                    f"{source} is not a database that can be read. Move it away to start afresh."
                ) from None
            if version := schema.format_of(con, "old", source.name):
                log.warning("The working database is missing; rebuilding it from %s.", source.name)
                schema.migrate(con, 0, version)
                con.execute("delete from internal.meta")
                for kind, *name in schema.objects(con, "lagbook"):
                    if kind == "table":
                        con.execute(
                            f"insert into {identifier(*name)} by name from old.{identifier(*name)}"
                        )
                con.execute("delete from internal.meta where key = 'views'")
        con.execute("checkpoint lagbook")
    with suppress(FileNotFoundError):
        wal_of(workspace.working).unlink()
    replace_durably(fresh, workspace.working)
