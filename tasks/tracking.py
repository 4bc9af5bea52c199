"""What Prefect and the user are told about a run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed

from lagbook.steps.notify import notify
from lagbook.steps.results import Outcome
from lagbook.store.nights import record_night
from lagbook.store.runs import Run, start_run
from lagbook.store.workspace import Workspace


@contextmanager
def tracked(folder: str, command: str, *, whole: bool = False) -> Iterator[Run]:
    """A run that leaves a summary artifact, and sends one message if it needs a person."""
    workspace = Workspace(folder)
    try:
        with start_run(workspace, command) as run:
            yield run
            if whole:
                record_night(workspace, run.started_at)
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


def notify_of_crash(flow: Any, flow_run: Any, state: Any) -> None:
    notify(Workspace(flow_run.parameters["workspace"]), "a run was stopped", state.message or "")
