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
from lagbook.config.secrets import redact
from lagbook.errors import InputError
from lagbook.store import names, schema, unfinished
from lagbook.store.connection import Connection, value
from lagbook.store.troubles import plain_errors
from lagbook.store.working import Store, open_store
from lagbook.store.workspace import Workspace, settings_digest


@dataclass(frozen=True)
class Run:
    """What the steps of one command share. It does not change."""

    store: Store
    config: Config
    id: int
    command: str
    started_at: datetime
    whole: bool
    """Whether it is a night of every ticker and model."""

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


def add(run: Run, column: str, amount: float) -> None:
    """Add to a column of the run's row."""
    before = value(run.con, f"select {column} from internal.runs where run_id = ?", run.id)
    record(run, **{column: round((before or 0) + amount, 3)})


@contextmanager
def timed(run: Run, step: str) -> Iterator[None]:
    """Add the block's seconds to the step's column of the run's row."""
    start = time.perf_counter()
    yield
    add(run, f"{step}_seconds", time.perf_counter() - start)


def _begin(store: Store, config: Config, command: str, whole: bool) -> Run:
    con = store.con
    number = value(con, "select coalesce(max(run_id), 0) + 1 from internal.runs")
    run = Run(store, config, number, command, clock.now(), whole)
    con.execute("update internal.runs set status = 'interrupted' where status = 'running'")
    con.execute(
        "insert into internal.runs (run_id, command, started_at, status, version, settings) "
        "values (?, ?, ?, 'running', ?, ?)",
        [
            run.id,
            command,
            run.started_at,
            version("lagbook"),
            redact(config.settings.model_dump_json()),
        ],
    )
    return run


def record_end(run: Run, status: str, message: str, **columns: object) -> None:
    record(run, finished_at=clock.now(), status=status, message=redact(message) or None, **columns)


@contextmanager
def start_run(workspace: Workspace, command: str, *, whole: bool = False) -> Iterator[Run]:
    """Take the lock and open a row of `runs`."""
    digest = settings_digest(workspace)
    config, name = load(workspace.settings), unfinished.NIGHT if whole else command
    with plain_errors(), open_store(workspace, command) as store:
        run = _begin(store, names.with_present_names(config, store.con), command, whole)
        schema.put(store.con, "settings_digest", digest)
        was_marked = unfinished.begin(workspace, name)
        try:
            yield run
        except Exception as error:
            with suppress(duckdb.Error, OSError):
                # A command that refuses what was typed has left nothing undone.
                if whole or not isinstance(error, InputError):
                    unfinished.fail(workspace, name, redact(str(error)))
                elif not was_marked:
                    unfinished.end(workspace, name)
                record_end(run, "failed", str(error))
            raise
        unfinished.end(workspace, name)
