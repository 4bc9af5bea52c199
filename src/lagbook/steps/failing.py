"""Making a run that failed known: in a message, in `status`, and at the top of latest.html."""

from contextlib import suppress

from lagbook.config.secrets import redact
from lagbook.steps.notify import notify
from lagbook.store import unfinished
from lagbook.store.runs import Run
from lagbook.store.workspace import Workspace


def announce_failure(workspace: Workspace, title: str, cause: str, *, is_night: bool) -> None:
    """It opens no database and reads no settings but `notify`, since either may be the cause."""
    from lagbook.report.banner import show_failures

    if is_night and workspace.settings.exists() and workspace.private.exists():
        with suppress(OSError):
            unfinished.fail(workspace, unfinished.NIGHT, redact(cause))
            show_failures(workspace, unfinished.concerns(workspace))
    notify(workspace, title, cause)


def announce_night(run: Run) -> None:
    """A night that is killed can tell nobody, so the page is told when it begins."""
    from lagbook.report.banner import show_night_begun

    with suppress(OSError):
        failures = unfinished.concerns(run.workspace, is_running=True)
        show_night_begun(run.workspace, run.started_at, failures)
