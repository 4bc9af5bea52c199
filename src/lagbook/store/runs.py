"""The record of a run, and the way every writing command ends."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path

import duckdb

from lagbook import clock
from lagbook.config import Config, load
from lagbook.errors import InputError, LagbookError
from lagbook.store.engine import Connection, value
from lagbook.store.health import concerns
from lagbook.store.publish import publish
from lagbook.store.working import Store, open_store
from lagbook.store.workspace import Workspace


@dataclass
class Outcome:
    """How a run went."""

    run_id: int
    status: str = "running"
    """`ok`, or `partial` if some tickers were not fetched or are held."""
    as_of: date | None = None
    bars: int = 0
    """New bars stored."""
    forecasts: int = 0
    """Forecasts added to the ledger."""
    attention: list[str] = field(default_factory=list)
    """What needs a person, a sentence each."""
    report: Path | None = None

    @property
    def summary(self) -> str:
        day = f" to {self.as_of}" if self.as_of else ""
        return f"Run {self.run_id}{day}: {self.bars:,} new bars, {self.forecasts:,} new forecasts."

    @property
    def exit_code(self) -> int:
        return 3 if self.status == "partial" else 0


class Run:
    """A command that holds the lock and writes."""

    def __init__(self, store: Store, config: Config, command: str) -> None:
        self.store, self.config, self.workspace = store, config, store.workspace
        self.started_at: datetime = clock.now()
        self.id: int = value(self.con, "select coalesce(max(run_id), 0) + 1 from internal.runs")
        self.outcome = Outcome(self.id)
        self.unpublished: str | None = None
        self.con.execute("update internal.runs set status = 'interrupted' where status = 'running'")
        self.con.execute(
            "insert into internal.runs (run_id, command, started_at, status, version, settings) "
            "values (?, ?, ?, 'running', ?, ?)",
            [
                self.id,
                command,
                self.started_at,
                version("lagbook"),
                config.settings.model_dump_json(),
            ],
        )

    @property
    def con(self) -> Connection:
        return self.store.con

    def record(self, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.con.execute(
            f"update internal.runs set {assignments} where run_id = ?", [*columns.values(), self.id]
        )

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.record(**{f"{name}_seconds": round(time.perf_counter() - start, 3)})

    def review(self, only: Sequence[str]) -> None:
        """Note what needs a person, among these tickers or else all."""
        found = concerns(self.con, only)
        self.outcome.attention += map(str, found)
        if any(concern.state in ("held", "not fetched") for concern in found):
            self.outcome.status = "partial"

    def finish(self) -> None:
        outcome = self.outcome
        outcome.status = "ok" if outcome.status == "running" else outcome.status
        self.record(
            finished_at=clock.now(),
            status=outcome.status,
            as_of=outcome.as_of,
            message="\n".join(outcome.attention) or None,
        )

    def publish(self) -> None:
        self.finish()
        with self.stage("publish"):
            self.unpublished = publish(self.store)
        if self.unpublished:
            self.outcome.attention.append(self.unpublished)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Trouble with the disk, as a short message."""
    try:
        yield
    except (
        OSError,
        duckdb.IOException,
        duckdb.FatalException,
        duckdb.TransactionException,
    ) as error:
        raise LagbookError(
            f"{str(error).splitlines()[0]}\nThe last published results are whole. "
            "Check the disk's free space and the folder's permissions, then run again."
        ) from error


@contextmanager
def start_run(workspace: Workspace, command: str) -> Iterator[Run]:
    config = load(workspace.settings)
    with plain_errors(), open_store(workspace, command) as store:
        run = Run(store, config, command)
        try:
            yield run
        except Exception as error:
            with suppress(duckdb.Error, OSError):
                if command == "run" or not isinstance(error, InputError):
                    note = (
                        f"`lagbook {command}` failed at {clock.now():%Y-%m-%d %H:%M} UTC: {error}"
                    )
                    workspace.failure.write_text(note, encoding="utf-8")
                run.record(status="failed", finished_at=clock.now(), message=str(error))
            raise
        if command == "run":
            workspace.failure.unlink(missing_ok=True)
