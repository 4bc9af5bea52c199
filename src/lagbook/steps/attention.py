"""The one list of what needs a person now: the stored concerns, and what has happened since."""

from filelock import FileLock, Timeout

from lagbook import clock
from lagbook.concerns import UNFINISHED, Concern, command
from lagbook.errors import InputError
from lagbook.store import concerns, schema, unfinished
from lagbook.store.connection import Connection
from lagbook.store.nights import schedule_concerns
from lagbook.store.workspace import Workspace, settings_digest


def current_concerns(workspace: Workspace, con: Connection | None) -> list[Concern]:
    """`con` has the published results, if there are any."""
    stored = concerns.stored(con) if con else []
    found = [
        *_settings_concerns(workspace, schema.get(con, "settings_digest") if con else None),
        *unfinished.concerns(workspace, is_running=is_running(workspace)),
        *schedule_concerns(workspace),
        *(_future_bars(con) if con else ()),
        *(concern for concern in stored if concern.code not in UNFINISHED),
    ]
    if workspace.snapshot.exists():
        remedy = "Close what holds it, then run `lagbook publish`."
        found.append(Concern("not_published", "lagbook.duckdb is behind", remedy))
    return found


def is_running(workspace: Workspace) -> bool:
    """Whether a command is at work in the workspace."""
    if not unfinished.names(workspace):
        return False
    try:
        with FileLock(workspace.private / "lock").acquire(timeout=0):
            return False
    except Timeout:
        return True


def _future_bars(con: Connection) -> list[Concern]:
    """Some markets are a day ahead of Greenwich."""
    query = "select ticker, last_date from main.tickers where state <> 'unused'"
    today = clock.now().date()
    return [
        Concern(
            "in_the_future",
            f"the newest bar is of {day}",
            f"Check the clock. If it is right, run {command(f'remove --from {day}', ticker)}.",
            ticker,
            severity="notice",
        )
        for ticker, day in con.execute(query).fetchall()
        if day and (day - today).days > 1
    ]


def _settings_concerns(workspace: Workspace, last_used: str | None) -> list[Concern]:
    """Reading the settings is slow, so those that the last run read are taken to be sound."""
    if last_used and settings_digest(workspace) == last_used:
        return []
    from lagbook.config import load

    try:
        load(workspace.settings)
    except InputError as error:
        return [
            Concern("bad_settings", str(error).rstrip("."), "No night can run until it is mended.")
        ]
    return []
