"""Coming back between nights for the bars that the schedule misses: funds', crypto's and FX's."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lagbook import clock
from lagbook.config import Config, load
from lagbook.hosting.schedule import due_after
from lagbook.store import fetching, schema
from lagbook.store.fetching import Awaited
from lagbook.store.nights import last_night
from lagbook.store.reading import reader
from lagbook.store.workspace import Workspace, settings_digest

log = logging.getLogger("lagbook")

TRIES = tuple(timedelta(hours=hours, minutes=1) for hours in (0, 0.5, 1.5, 3, 5, 8, 13))
"""How long after a bar is due each try for it comes."""
BARS_AWAITED = 3
"""A ticker that has missed so many bars in a row is left to the schedule."""
USEFUL_LEAD = timedelta(hours=6)
"""A night that begins nearer than this to the next close is too late to forecast it."""
SAME_NIGHT = timedelta(hours=12)
LONGEST_SLEEP_SECONDS = 300


@dataclass(frozen=True)
class Visit:
    at: datetime
    tickers: list[str] | None
    """None for all of them, when other tickers' models wait for a late one."""


def next_visit(workspace: Workspace, now: datetime, last: datetime | None = None) -> Visit | None:
    """When to come back and for what, by the published database and the `last` visit."""
    config, night = load(workspace.settings), last_night(workspace)
    if not config.source.online or night is None:
        return None
    schedule = config.settings.schedule
    if due_after(schedule, night, 1)[0] <= now:  # a whole night is on its way, or is failing
        return None
    with reader(workspace) as con:
        bars = fetching.awaited(con, BARS_AWAITED)
        same_settings = schema.get(con, "settings_digest") == settings_digest(workspace)
    if due_after(schedule, now, 5)[-1] - now > timedelta(weeks=1):
        # A schedule that skips weekdays on purpose wants only its own nights finished.
        bars = [bar for bar in bars if bar.due_at <= (night + SAME_NIGHT).timestamp()]
    awaited = [ticker for bar in bars for ticker in bar.tickers]
    # The last run knew the holdings and their rates too, unless the settings have changed since.
    needed = set(awaited if same_settings else config.needed(awaited))
    bars = [bar for bar in bars if needed.intersection(bar.tickers)]
    tries = [(at, bar.tickers) for bar in bars for at in _tries(bar, config, now, last)]
    if not tries:
        return None
    first = min(at for at, _ in tries)
    tickers = {ticker for at, some in tries if at == first for ticker in some} & needed
    return Visit(first, None if tickers & set(config.inputs) else sorted(tickers))


def _tries(
    bar: Awaited, config: Config, now: datetime, last: datetime | None
) -> Iterator[datetime]:
    """The tries that are still to make, and that no scheduled night would make in good time."""
    due, next_close, tried = (
        datetime.fromtimestamp(seconds or 0, UTC)
        for seconds in (bar.due_at, bar.next_close, bar.tried_at)
    )
    made = [moment for moment in (tried, last) if moment and moment <= now]
    for wait in TRIES:
        at = max(due + wait, now)
        if at < next_close and all(moment < due + wait for moment in made):
            next_night = due_after(config.settings.schedule, at, 1)[0]
            if next_night > next_close - USEFUL_LEAD:
                yield at


def keep_coming_back(workspace: Workspace, start: Callable[[list[str] | None], None]) -> None:
    """Call `start` with the tickers of each visit, for as long as the process lives."""
    last = None
    while True:
        now, sleep = clock.now(), float(LONGEST_SLEEP_SECONDS)
        try:
            if visit := next_visit(workspace, now, last):
                if visit.at <= now:
                    last = now
                    start(visit.tickers)
                else:
                    sleep = min(sleep, (visit.at - now).total_seconds())
        except Exception as error:  # the nights go on, and report whatever is wrong
            log.warning("Could not look for late bars: %s", error)
        time.sleep(sleep)
