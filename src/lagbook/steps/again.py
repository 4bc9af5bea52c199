"""The report or the published file again, from what is stored."""

from pathlib import Path

from lagbook import clock
from lagbook.config import load
from lagbook.store import publish
from lagbook.store.runs import record, start_run, timed
from lagbook.store.troubles import plain_errors
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace


def report_now(workspace: Workspace) -> Path:
    from lagbook.report import morning

    with start_run(workspace, "report") as run:
        with timed(run, "report"):
            path = morning.write(run)
        record(run, status="ok", finished_at=clock.now())
    return path


def publish_now(workspace: Workspace) -> str | None:
    """Publish the working database as it is. Gives the reason if that cannot be done."""
    load(workspace.settings)
    with plain_errors(), open_store(workspace, "publish") as store:
        return publish.publish(store)
