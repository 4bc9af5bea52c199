"""What Prefect and the user are told about a run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext
from prefect.states import Completed

from lagbook.steps.notify import notify
from lagbook.steps.results import Outcome
from lagbook.store.runs import Run, start_run
from lagbook.store.workspace import Workspace

CATCH_UP = "catch-up"
"""The tag of a run that `serve` starts for a night that was missed."""


@contextmanager
def tracked(folder: str, command: str, *, whole: bool = False) -> Iterator[Run]:
    """A run that leaves a summary artifact, and sends one message if it needs a person."""
    workspace = Workspace(folder)
    try:
        with start_run(workspace, command) as run:
            yield run
            if whole:
                workspace.last_night.write_text(run.started_at.isoformat(), encoding="utf-8")
    except Exception as error:
        notify(workspace, f"{command} failed", str(error))
        _leave_artifact([f"{command} failed.", str(error)])
        raise


def _leave_artifact(lines: list[str]) -> None:
    as_text = (re.sub(r"([\\`*_\[\]<>&#|!~])", r"\\\1", line) for line in lines if line)
    create_markdown_artifact("\n\n".join(as_text), key="lagbook-summary", description="Summary")


def final_state(run: Run, outcome: Outcome) -> Any:
    if outcome.attention:
        notify(run.workspace, f"{run.command} needs attention", "\n".join(outcome.attention))
    _leave_artifact([outcome.summary, *outcome.attention, str(outcome.report or "")])
    name = "Partial" if outcome.status == "partial" else "Completed"
    return Completed(
        name=name, message="\n".join([outcome.summary, *outcome.attention]), data=outcome
    )


def last_night(workspace: Workspace) -> datetime | None:
    """When the last whole nightly run that finished had begun."""
    try:
        return datetime.fromisoformat(workspace.last_night.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None


def already_caught_up(folder: str) -> Any:
    """A state that ends a late scheduled run, if a whole run has begun since it was due."""
    context = FlowRunContext.get()
    this, last = context and context.flow_run, last_night(Workspace(folder))
    if this and last and (this.auto_scheduled or CATCH_UP in this.tags):
        due = this.expected_start_time
        if due and due <= last:
            return Completed(name="Skipped", message="A later run has caught up already.")
    return None


def notify_of_crash(flow: Any, flow_run: Any, state: Any) -> None:
    notify(Workspace(flow_run.parameters["workspace"]), "a run was stopped", state.message or "")
