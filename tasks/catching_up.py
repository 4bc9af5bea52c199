"""Runs that `serve` starts off its schedule: for a night that was missed, or for late bars."""

from typing import Any

from prefect.context import FlowRunContext
from prefect.states import Completed

from lagbook.store.nights import last_night
from lagbook.store.workspace import Workspace

CATCH_UP = "catch-up"
"""The tag of a run that `serve` starts for a night that was missed."""
LATE_BARS = "late-bars"
"""The tag of a run that `serve` starts between nights, for bars that had not come."""


def is_for_late_bars() -> bool:
    context = FlowRunContext.get()
    return bool(context and context.flow_run and LATE_BARS in context.flow_run.tags)


def already_caught_up(folder: str) -> Any:
    """A state that ends a late scheduled run, if a whole run has begun since it was due."""
    context = FlowRunContext.get()
    this, last = context and context.flow_run, last_night(Workspace(folder))
    if this and last and (this.auto_scheduled or CATCH_UP in this.tags):
        due = this.expected_start_time
        if due and due <= last:
            return Completed(name="Skipped", message="A later run has caught up already.")
    return None
