"""Commands that began and did not finish, which the published file cannot say.

Each has a file: empty while it runs or if it was killed, and else holding why it failed.
"""

from datetime import UTC, datetime
from pathlib import Path

from lagbook import clock
from lagbook.concerns import Concern
from lagbook.store.workspace import Workspace, write_whole

NIGHT = "night"
"""The name of a run of every ticker and model. Once one finishes, nothing is left undone."""


def _folder(workspace: Workspace) -> Path:
    return workspace.private / "unfinished"


def begin(workspace: Workspace, name: str) -> bool:
    """Gives whether an earlier command of that name is unfinished too."""
    path = _folder(workspace) / name
    if path.exists():
        return True
    path.parent.mkdir(exist_ok=True)
    path.touch()
    return False


def fail(workspace: Workspace, name: str, cause: str) -> None:
    _folder(workspace).mkdir(parents=True, exist_ok=True)
    write_whole(_folder(workspace) / name, f"failed at {clock.now():%Y-%m-%d %H:%M} UTC: {cause}")


def end(workspace: Workspace, name: str) -> None:
    for path in _folder(workspace).glob("*" if name == NIGHT else name):
        path.unlink(missing_ok=True)


def names(workspace: Workspace) -> list[str]:
    return sorted(path.name for path in _folder(workspace).glob("*") if path.name.isalpha())


def concerns(
    workspace: Workspace, *, ignoring: str = "", is_running: bool = False
) -> list[Concern]:
    """While a command is running, an empty file may be its own, and says nothing."""
    found = []
    for name in sorted(set(names(workspace)) - {ignoring}):
        path = _folder(workspace) / name
        try:
            failure, began = path.read_text(encoding="utf-8"), path.stat().st_mtime
        except FileNotFoundError:  # it has finished meanwhile
            continue
        what = "the last night" if name == NIGHT else f"the last `lagbook {name}`"
        if failure:
            detail = f"{what} {failure.rstrip('.')}"
            found.append(
                Concern(
                    "run_failed",
                    detail,
                    "Once that is mended, run `lagbook run`.",
                    severity="notice",
                )
            )
        elif not is_running:
            when = f"{datetime.fromtimestamp(began, UTC):%Y-%m-%d %H:%M} UTC"
            detail = f"{what} began at {when}, and was stopped part-way"
            found.append(Concern("run_stopped", detail, "Run `lagbook run`.", severity="notice"))
    return found
