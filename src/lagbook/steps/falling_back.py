"""Asking a second source for the bars that the first failed to give."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache

import numpy as np

from lagbook.concerns import Concern
from lagbook.config.sources import Source
from lagbook.sources import calendars
from lagbook.sources.source import Failure, connect
from lagbook.steps import asking
from lagbook.steps.downloading import stand_in
from lagbook.store import fetching
from lagbook.store.fetching import Attempt, FetchState
from lagbook.store.runs import Run


def fall_back(
    run: Run, source: Source, tickers: Sequence[str], failures: Mapping[str, Failure]
) -> tuple[int, list[Concern]]:
    """Gives the number of new bars, and what to tell. `failures` are the first source's."""
    client, first = connect(source, run.workspace.private), run.config.source
    if client.obstacle:
        return 0, [_failed(client.obstacle)]
    asks = asking.asks_in_turn(
        run, [ticker for ticker in tickers if client.serves(ticker)], reload=False
    )
    before = _missing_bars(run, list(asks))
    asks = {ticker: ask for ticker, ask in asks.items() if ticker in failures or before[ticker]}

    bars, unanswered, concerns = 0, set(), []
    for batch in asking.batches(asks):
        stored = stand_in(run, source, client, batch)
        bars += stored.bars
        unanswered |= {*stored.failures, *stored.refused}
        concerns += [_failed(failure, ticker) for ticker, failure in stored.failures.items()]

    after = _missing_bars(run, [ticker for ticker in asks if ticker not in unanswered])
    helped = [ticker for ticker, missing in after.items() if missing < max(before[ticker], 1)]
    remedy = f"Nothing is needed: {first.title}'s bars take their place once it has them."
    for ticker in helped:
        cause = failures[ticker].cause if ticker in failures else f"{first.title} lacked a bar"
        detail = f"{cause}, so {source.title} stood in"
        concerns.append(Concern("fallback", detail, remedy, ticker, severity="notice"))
    rescued = [Attempt(t, had_its_turn=failures[t].had_its_turn) for t in helped if t in failures]
    fetching.note_attempts(run, rescued)
    return bars, concerns


def _failed(failure: Failure, ticker: str | None = None) -> Concern:
    return Concern("fallback_failed", failure.cause, failure.remedy, ticker, severity="notice")


def _missing_bars(run: Run, tickers: Sequence[str]) -> dict[str, int]:
    """For each ticker, how many recent trading days have a bar that is late and not stored."""
    now, since = run.started_at, run.started_at.date() - asking.OVERLAP
    recent = np.arange(*calendars.as_days([since, now.date() + timedelta(days=1)]))
    known, stored = fetching.known(run.con), fetching.recent_days(run.con, tickers, since)

    @cache
    def late_days(name: str, late_after: int) -> np.ndarray:
        calendar = calendars.calendar(name, now.year - 1, now.year + 1)
        late = calendars.closed_by(name, recent, now - timedelta(seconds=late_after))
        return recent[late & calendar.is_open[calendar.at(recent)]]

    def missing(ticker: str, known: FetchState) -> int:
        if not (known.calendar and known.first_date):
            return len(recent)
        due = late_days(known.calendar, known.late_after)
        due = due[due >= calendars.as_days(known.first_date)]
        return len(np.setdiff1d(due, calendars.as_days(stored.get(ticker, []))))

    return {ticker: missing(ticker, known.get(ticker, FetchState())) for ticker in tickers}
