"""Read-only access that never gets in the way of a run."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from lagbook import sql
from lagbook.cache import cache_folder, is_writable
from lagbook.errors import InputError, LagbookError
from lagbook.store import schema, views
from lagbook.store.blocks import is_corruption
from lagbook.store.clashes import make_room
from lagbook.store.connection import (
    HELD,
    Connection,
    attach,
    connect,
    copy_database,
    copy_keeping_locks,
)
from lagbook.store.troubles import damage_explained
from lagbook.store.workspace import Workspace, wal_of


@contextmanager
def reader(workspace: Workspace) -> Iterator[Connection]:
    """The newest published rows, in this release's relations. A private copy stands in for
    lagbook.duckdb when that is behind, held by a writer, or written by an earlier release."""
    with damage_explained(), connect() as con:
        source = _attach_newest(con, workspace)
        if schema.format_of(con, "lagbook", source.name) and not schema.is_current(
            con, source.name
        ):
            con.execute("detach lagbook")
            _attach_copy(con, workspace, source, upgrade=True)
        con.execute("use lagbook")
        yield con


@contextmanager
def users_query() -> Iterator[None]:
    """DuckDB's complaints about a query, as the user's error and not ours."""
    try:
        yield
    except duckdb.Error as error:
        if is_corruption(error):
            raise
        if "read-only mode" in str(error):
            raise InputError(
                "Queries here are read-only. To add your own tables, open lagbook.duckdb in DuckDB."
            ) from None
        raise InputError(str(error).strip()) from None


def _attach_newest(con: Connection, workspace: Workspace) -> Path:
    if workspace.snapshot.exists():
        with suppress(*HELD):  # unless a publish has removed it since
            return _attached(con, workspace.snapshot)
    if not workspace.published.exists():
        remedy = "lagbook run" if workspace.settings.exists() else "lagbook init AAPL MSFT"
        remedy = "lagbook publish" if workspace.working.exists() else remedy
        raise InputError(
            f"There is no lagbook.duckdb in {workspace.root}. Run `{remedy}`, "
            "or name the workspace with -C DIR."
        )
    try:
        return _attached(con, workspace.published)
    except HELD:
        return _attach_copy(con, workspace, workspace.published, upgrade=False)


def _attach_copy(con: Connection, workspace: Workspace, source: Path, *, upgrade: bool) -> Path:
    """A write to the source can spoil a try."""
    for _ in range(3):
        try:
            return _attached(con, _private_copy(workspace, source, upgrade))
        except (*HELD, duckdb.DependencyException, FileNotFoundError) as error:
            cause = str(error).splitlines()[0]
    raise LagbookError(f"Cannot read lagbook.duckdb: {cause}\nRun `lagbook publish`.")


def _attached(con: Connection, path: Path) -> Path:
    attach(con, path, "lagbook", read_only=True)
    return path


def _private_copy(workspace: Workspace, source: Path, upgrade: bool) -> Path:
    """A copy, reused until its source changes. One torn by a write is not kept."""
    folder = workspace.private
    if not is_writable(folder):
        folder = cache_folder() / "copies" / hashlib.sha256(bytes(workspace.root)).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
    kind, files = ("upgraded", [source, wal_of(source)]) if upgrade else ("held", [source])

    def name() -> Path:
        stats = [path.stat() for path in files if path.exists()]
        state = [(stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats]
        release = [sql.migrations(), views.digest()] if upgrade else []
        digest = hashlib.sha256(repr([state, release]).encode()).hexdigest()
        return folder / f"copy-{kind}-{digest[:16]}.duckdb"

    copy = name()
    if copy.exists():
        return copy
    for stale in set(folder.glob(f"copy-{kind}-*.duckdb")) - {copy}:
        stale.unlink(missing_ok=True)
    with TemporaryDirectory(prefix="reading-", dir=folder) as scratch:
        partial = Path(scratch) / copy.name
        (_copy_upgraded if upgrade else copy_keeping_locks)(source, partial)
        if name() == copy:
            partial.replace(copy)
    return copy


def _copy_upgraded(source: Path, target: Path) -> None:
    copy_database(source, target)
    with connect(spill=target.with_name("spill")) as con:
        attach(con, target, "lagbook")
        con.execute("use lagbook")
        made = schema.recorded(con, "lagbook", schema.OWN)
        make_room(con, schema.still_own(made, schema.objects(con, "lagbook")), views.built_in())
        schema.upgrade(con, source.name)
        con.execute("checkpoint lagbook")
