"""Getting a batch of tickers from an online source, and deciding how far to believe each reply."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from lagbook.config.sources import Source
from lagbook.sources import calendars
from lagbook.sources.source import Client, Download, Failure, Reply
from lagbook.steps.asking import Ask
from lagbook.store import fetching, prices
from lagbook.store.connection import Connection, transaction
from lagbook.store.fetching import Attempt, Difference, Facts, Reread
from lagbook.store.runs import Run

CHANGE = 0.01
"""A history that moves a stored return by more than this is read again on the next days."""
JUMP = 0.05
"""One that makes a stored return so much larger is not believed at once."""
REREADS = 3
LATE_START = timedelta(days=10)
"""No market is shut for longer, so a history that begins later than this may be cut short."""
SHORT_HISTORY = 125


@dataclass(frozen=True)
class BatchResult:
    """How a batch ended."""

    bars: int
    failures: dict[str, Failure]
    refused: tuple[str, ...]
    """Tickers whose download looks like another company's."""
    withheld: tuple[str, ...] = ()
    """Tickers whose changes to older bars wait to be confirmed."""


def download(
    run: Run, client: Client, asks: Mapping[str, Ask], advance: Callable[[int], None], reload: bool
) -> BatchResult:
    """Ask the workspace's source, and store what it gives. A `reload` withholds nothing."""
    con, source, today = run.con, run.config.source, run.started_at.date()
    replies: dict[str, Reply] = {}
    for ticker, reply in client.download({ticker: ask.start for ticker, ask in asks.items()}):
        replies[ticker] = reply
        advance(1)

    def again(tickers: Collection[str]) -> None:
        if tickers:
            replies.update(
                client.download({t: a.earliest for t, a in asks.items() if t in tickers})
            )
            _stage(con, replies)

    def differences() -> dict[str, Difference]:
        return fetching.differences(con, source.name, CHANGE, JUMP) if _came(replies) else {}

    restated = set(prices.restated(con)) if _stage(con, replies) else set()
    whole = {t for t, ask in asks.items() if ask.whole or ask.recent <= ask.earliest}
    again(restated - whole)
    whole |= restated
    changes = differences()
    if jumping := {ticker for ticker, change in changes.items() if change.adds_jump}:
        again(jumping)
        changes = differences()

    rereads = []
    for ticker in whole:
        ask, reply = asks[ticker], replies[ticker]
        if isinstance(reply, Download):
            rereads.append(_reread(ticker, ask, reply, changes.get(ticker), today, reload))
            if rereads[-1].withheld:
                recent = reply.bars[reply.bars["date"] >= pd.Timestamp(ask.recent)]
                replies[ticker] = replace(reply, bars=recent if len(recent) else reply.bars[-1:])
        elif ticker in restated:  # the next run goes straight to the whole history
            known = ask.known
            rereads.append(Reread(ticker, known.read_whole_on, known.rereads or 1, known.withheld))
    withheld = tuple(reread.ticker for reread in rereads if reread.withheld)
    if withheld:
        _stage(con, replies)

    failures = _failures(replies)
    with transaction(con):
        bars, refused = _merge(run, source, client, asks, replies)
        fetching.note_rereads(con, [r for r in rereads if r.ticker not in refused])
        fetching.note_attempts(run, [attempt(ticker, failures.get(ticker)) for ticker in asks])
    return BatchResult(bars, failures, refused, withheld)


def stand_in(run: Run, source: Source, client: Client, asks: Mapping[str, Ask]) -> BatchResult:
    """Ask the fallback, and store the days that are missing."""
    replies = dict(client.download({ticker: ask.recent for ticker, ask in asks.items()}))
    _stage(run.con, replies)
    with transaction(run.con):
        bars, refused = _merge(run, source, client, asks, replies)
    return BatchResult(bars, _failures(replies), refused)


def attempt(ticker: str, failure: Failure | None) -> Attempt:
    if failure is None:
        return Attempt(ticker)
    return Attempt(ticker, failure.cause, failure.remedy, failure.had_its_turn)


def _came(replies: Mapping[str, Reply]) -> dict[str, Download]:
    return {ticker: reply for ticker, reply in replies.items() if isinstance(reply, Download)}


def _failures(replies: Mapping[str, Reply]) -> dict[str, Failure]:
    return {ticker: reply for ticker, reply in replies.items() if isinstance(reply, Failure)}


def _stage(con: Connection, replies: Mapping[str, Reply]) -> bool:
    if came := _came(replies):
        prices.stage(con, pd.concat([download.bars for download in came.values()]))
        fetching.keep_good_bars(con)
    return bool(came)


def _reread(
    ticker: str, ask: Ask, reply: Download, change: Difference | None, today: date, reload: bool
) -> Reread:
    """What a whole history leaves to be confirmed. Two runs on one day confirm nothing."""
    known = ask.known
    left = max(known.rereads - (known.read_whole_on != today), 0)
    doubtful = change and change.adds_jump and change.last_changed < ask.recent and not reload
    if doubtful and not known.withheld:
        return Reread(ticker, today, REREADS, withheld=True)
    if doubtful and left:
        return Reread(ticker, today, left, withheld=True)
    return Reread(ticker, today, REREADS if change or _cut_short(ask, reply) else left, False)


def _cut_short(ask: Ask, reply: Download) -> bool:
    """Whether a history begins too late to be taken on one reply."""
    stored_from = ask.known.first_date
    if stored_from and reply.first > stored_from:
        return not ask.whole  # a reload that left the older bars on their old basis
    if reply.first == stored_from and not ask.reaches_further:
        return False
    traded_before = reply.listed is not None and reply.first > reply.listed + LATE_START
    late = reply.first > ask.earliest + LATE_START
    return late and (traded_before or len(reply.bars) < SHORT_HISTORY)


def _merge(
    run: Run, source: Source, client: Client, asks: Mapping[str, Ask], replies: Mapping[str, Reply]
) -> tuple[int, tuple[str, ...]]:
    """Store the staged replies. Gives the number of new bars, and the tickers refused."""
    came, fallback = _came(replies), source != run.config.source
    if not came:
        return 0, ()
    lacking = {} if fallback else fetching.lacking(run.con)
    covers = {t: span for t, days in lacking.items() if (span := _withdrawn(came[t], days))}
    merged = prices.merge(
        run, source.name, complete=client.lists_actions, covers=covers, fallback=fallback
    )
    facts = [
        Facts(
            ticker,
            reply.calendar,
            reply.currency,
            asks[ticker].start,
            int(reply.delay.usual.total_seconds()),
            int(reply.delay.longest.total_seconds()),
            *(reply.next_open or (None, None)),
        )
        for ticker, reply in came.items()
        if ticker not in merged.refused
    ]
    fetching.note_facts(run.con, facts, fallback=fallback)
    return merged.new, merged.refused


def _withdrawn(reply: Download, lacking: list[date]) -> tuple[date, date] | None:
    """The newest span in which the stored bars that a reply lacks were never real.

    Such a bar is on a day when the market was shut, and the reply has the trading days on either
    side. Any other may be a hole in the reply, and stays.
    """
    days, given = calendars.as_days(lacking), calendars.as_days(reply.bars["date"])
    calendar = calendars.calendar(reply.calendar, *calendars.years_for(days))
    neighbours = np.array([calendar.after(days, 0), calendar.after(days, 1)])
    stray = ~calendar.is_open[calendar.at(days)] & np.isin(neighbours, given).all(axis=0)
    if not stray.any():
        return None
    first = last = int(np.flatnonzero(stray)[-1])
    while first and stray[first - 1]:
        first -= 1
    return lacking[first], lacking[last]
