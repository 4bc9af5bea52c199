"""When the whole night ran and when it is due, which together show a scheduler that has stopped."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from lagbook import clock
from lagbook.concerns import Concern
from lagbook.store.workspace import Workspace, write_whole

NIGHTS_REMEMBERED = 40
GRACE = timedelta(hours=6)
"""How long after it was due a night may still be running, or waiting for a laptop to wake."""
SAME_TIME_OF_DAY = timedelta(minutes=10)
DAY, WEEKEND, WEEK = timedelta(days=1), timedelta(days=3), timedelta(days=7)


def record_night(workspace: Workspace, started_at: datetime) -> None:
    """Note a whole night that has finished."""
    _write(workspace.nights, [*_nights(workspace), started_at][-NIGHTS_REMEMBERED:])


def record_due(workspace: Workspace, moments: Iterable[datetime]) -> None:
    """Note when `lagbook serve` will run the coming nights."""
    _write(workspace.due, moments)


def last_night(workspace: Workspace) -> datetime | None:
    """When the last whole night that finished had begun."""
    return max(_nights(workspace), default=None)


def schedule_concerns(workspace: Workspace) -> list[Concern]:
    """Whether a workspace that was served, or run at a fixed time of day, has missed its nights."""
    nights, now = _nights(workspace), clock.now()
    waited_for = [due for due in _read(workspace.due) if not nights or due > nights[-1]]
    due = min(waited_for, default=None) or _due_by_habit(nights)
    if due is None or now < due + GRACE:
        return []
    schedule = workspace.due if waited_for else workspace.nights
    return [
        Concern(
            "night_missed",
            f"a night was due by {due.astimezone(UTC):%Y-%m-%d %H:%M} UTC, and none has finished",
            "Check that `lagbook serve` or your cron job is still running. If you stopped it on "
            f"purpose, delete {schedule.relative_to(workspace.root).as_posix()}.",
        )
    ]


def _due_by_habit(nights: list[datetime]) -> datetime | None:
    """When the next night is due at the latest, if three or more began at one time of day."""
    for recent in reversed([night for night in nights if nights[-1] - night <= WEEK]):
        by_days_before = {
            round((recent - night) / DAY): night
            for night in nights
            if (recent - night + SAME_TIME_OF_DAY) % DAY <= 2 * SAME_TIME_OF_DAY
        }
        gaps = sorted(later - earlier for earlier, later in pairwise(by_days_before.values()))
        if len(gaps) >= 2:
            return nights[-1] + max(WEEKEND, gaps[len(gaps) // 2])
    return None


def _nights(workspace: Workspace) -> list[datetime]:
    """One that lies in the future was run under a wrong clock, and counts for nothing."""
    now = clock.now()
    return sorted(night for night in _read(workspace.nights) if night <= now)


def _read(path: Path) -> list[datetime]:
    try:
        lines = path.read_text(encoding="utf-8").split()
        return [datetime.fromisoformat(line).astimezone(UTC) for line in lines]
    except (FileNotFoundError, ValueError):
        return []


def _write(path: Path, moments: Iterable[datetime]) -> None:
    write_whole(path, "".join(f"{moment.isoformat()}\n" for moment in moments))
