"""A run: one command that holds the workspace's lock and writes, and its row in `runs`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version

import duckdb

from lagbook import clock
from lagbook.config import Config, load
from lagbook.errors import InputError
from lagbook.store.connection import Connection, value
from lagbook.store.troubles import plain_errors
from lagbook.store.working import Store, open_store
from lagbook.store.workspace import Workspace


@dataclass(frozen=True)
class Run:
    """What the steps of one command share. It does not change."""

    store: Store
    config: Config
    id: int
    command: str
    started_at: datetime

    @property
    def con(self) -> Connection:
        return self.store.con

    @property
    def workspace(self) -> Workspace:
        return self.store.workspace


def record(run: Run, **columns: object) -> None:
    """Set columns of the run's row."""
    assignments = ", ".join(f"{name} = ?" for name in columns)
    run.con.execute(
        f"update internal.runs set {assignments} where run_id = ?", [*columns.values(), run.id]
    )


@contextmanager
def timed(run: Run, step: str) -> Iterator[None]:
    """Add the block's seconds to the step's column of the run's row."""
    start = time.perf_counter()
    yield
    column = f"{step}_seconds"
    before = value(run.con, f"select {column} from internal.runs where run_id = ?", run.id)
    record(run, **{column: round((before or 0) + time.perf_counter() - start, 3)})


def _begin(store: Store, config: Config, command: str) -> Run:
    con = store.con
    number = value(con, "select coalesce(max(run_id), 0) + 1 from internal.runs")
    run = Run(store, config, number, command, clock.now())
    con.execute("update internal.runs set status = 'interrupted' where status = 'running'")
    con.execute(
        "insert into internal.runs (run_id, command, started_at, status, version, settings) "
        "values (?, ?, ?, 'running', ?, ?)",
        [run.id, command, run.started_at, version("lagbook"), config.settings.model_dump_json()],
    )
    return run


@contextmanager
def start_run(workspace: Workspace, command: str) -> Iterator[Run]:
    config = load(workspace.settings)
    with plain_errors(), open_store(workspace, command) as store:
        run = _begin(store, config, command)
        try:
            yield run
        except Exception as error:
            with suppress(duckdb.Error, OSError):
                if command == "run" or not isinstance(error, InputError):
                    note = (
                        f"`lagbook {command}` failed at {clock.now():%Y-%m-%d %H:%M} UTC: {error}"
                    )
                    workspace.failure.write_text(note, encoding="utf-8")
                record(run, status="failed", finished_at=clock.now(), message=str(error))
            raise
        if command == "run":
            workspace.failure.unlink(missing_ok=True)
