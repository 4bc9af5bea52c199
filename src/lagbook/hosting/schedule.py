"""The schedule, as Prefect reads it. No other cron library has a say, so none can disagree."""

import asyncio
from datetime import datetime, timedelta

from prefect import schedules

from lagbook.config import Schedule
from lagbook.errors import InputError

_EXAMPLE = '"30 18 * * 1-5" is 18:30 on weekdays.'


def for_prefect(schedule: Schedule) -> schedules.Schedule:
    try:
        return schedules.Cron(schedule.cron, timezone=schedule.timezone)
    except ValueError:
        raise InputError(
            f"lagbook.toml: schedule.cron: Prefect cannot run {schedule.cron!r}. {_EXAMPLE}"
        ) from None


def due_after(schedule: Schedule, moment: datetime, count: int) -> list[datetime]:
    """The next times at which Prefect's server will start the night."""
    from prefect.server.schemas.schedules import CronSchedule

    for_prefect(schedule)
    try:
        served = CronSchedule(cron=schedule.cron, timezone=schedule.timezone)
        return list(asyncio.run(served.get_dates(count, moment + timedelta(seconds=1))))
    except ValueError:
        raise InputError(
            f"lagbook.toml: schedule: {schedule.cron!r} in {schedule.timezone} never comes due. "
            + _EXAMPLE
        ) from None
