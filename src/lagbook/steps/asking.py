"""What to ask an online source for: which tickers first, and from which day."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from lagbook.store import fetching
from lagbook.store.fetching import FetchState
from lagbook.store.runs import Run

BATCH = 200
"""Tickers stored at a time, so that a run that is stopped keeps what came."""
DEFAULT_HISTORY = timedelta(days=3653)
OVERLAP = timedelta(days=14)
ASK_AGAIN_DAYS = 90
"""A gap, a bad bar or a fallback's bar this recent is asked for on every run."""
ROTATION_RUNS = 20
"""Each run reads one in so many histories whole. That takes no more requests than a few days do."""
ROTATION_REST = timedelta(days=7)
"""No history comes up in the rotation sooner than this after it was read."""


@dataclass(frozen=True)
class Ask:
    known: FetchState
    earliest: date
    """Where the whole history begins."""
    recent: date
    """Where a request begins that wants only the new and the doubtful bars."""
    whole: bool

    @property
    def start(self) -> date:
        return self.earliest if self.whole else self.recent

    @property
    def reaches_further(self) -> bool:
        """The source has never answered for days as early as these."""
        return self.known.fetched_from is None or self.earliest < self.known.fetched_from


def asks_in_turn(run: Run, tickers: Sequence[str], reload: bool) -> dict[str, Ask]:
    """Those that have waited longest come first, so that a source's limit starves none."""
    config, today = run.config, run.started_at.date()
    stand_ins = [config.fallback.name] if config.fallback else []
    stored = fetching.known(run.con, ASK_AGAIN_DAYS, stand_ins)
    asks = {
        t: _ask(stored.get(t, FetchState()), config.settings.start, today, reload) for t in tickers
    }

    def read_on(ticker: str) -> date:
        day = asks[ticker].known.read_whole_on
        return day if day and day <= today else date.min

    rested = [t for t, ask in asks.items() if not ask.whole and today - read_on(t) >= ROTATION_REST]
    for ticker in sorted(rested, key=read_on)[: math.ceil(len(asks) / ROTATION_RUNS)]:
        asks[ticker] = replace(asks[ticker], whole=True)

    def turn(ticker: str) -> tuple[int, bool, date]:
        known = asks[ticker].known
        return known.answered_run or 0, known.failed, known.last_date or date.min

    return {ticker: asks[ticker] for ticker in sorted(asks, key=turn)}


def batches(asks: Mapping[str, Ask]) -> Iterator[dict[str, Ask]]:
    ordered = list(asks.items())
    for at in range(0, len(ordered), BATCH):
        yield dict(ordered[at : at + BATCH])


def _ask(known: FetchState, start: date | None, today: date, reload: bool) -> Ask:
    """The clock and the stored dates may each be wrong, so neither alone sets a request's start."""
    start = start or max(today, known.last_date or today) - DEFAULT_HISTORY
    if not (known.first_date and known.last_date and known.sound_until):
        return Ask(known, start, start, whole=True)
    earliest = min(start, known.first_date)
    recent = min(min(known.last_date, today) - OVERLAP, known.sound_until)
    ask = Ask(known, earliest, recent, whole=reload or known.rereads > 0)
    return replace(ask, whole=True) if ask.reaches_further else ask
