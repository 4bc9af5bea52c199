"""The report or the published file again, from what is stored."""

import logging
from collections.abc import Callable

from lagbook.concerns import sentences
from lagbook.config import load
from lagbook.steps import publish
from lagbook.steps.results import Outcome, Reported
from lagbook.steps.review import review
from lagbook.store import concerns
from lagbook.store import publish as publishing
from lagbook.store.runs import Run, record_end
from lagbook.store.troubles import plain_errors
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace


def report_again(run: Run, report: Callable[[Run], Reported] = publish.report) -> Outcome:
    if not run.workspace.snapshot.exists():
        concerns.replace(run.con, "publish", [])
    review(run)
    path = report(run).path
    record_end(run, "ok", "")
    return Outcome(run.id, report=path)


def publish_again(workspace: Workspace) -> str | None:
    """Publish the working database as it is. Gives the reason if that cannot be done."""
    load(workspace.settings)
    with plain_errors(), open_store(workspace, "publish") as store:
        earlier = [each for each in concerns.stored(store.con) if each.code == "not_published"]
        if earlier:
            concerns.replace(store.con, "publish", [])
        if (obstacle := publishing.publish(store)) and earlier:
            concerns.replace(store.con, "publish", earlier)
        about_the_files = ("database_rebuilt", "object_set_aside")
        for line in sentences(c for c in concerns.stored(store.con) if c.code in about_the_files):
            logging.getLogger("lagbook").warning("%s", line)
        return f"{obstacle.detail}. {obstacle.remedy}" if obstacle else None
