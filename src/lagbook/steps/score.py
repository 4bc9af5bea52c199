"""Scoring the forecasts that have come due, and rebuilding the scoreboard.

Each ticker's errors are stored as sums up to a recent day, and all the tickers' as sums for each
day. A night reads only the scores since then. A change that reaches further back has its ticker
added up again, and the days from that change on.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lagbook.models.base import Bools, Ints
from lagbook.models.grouping import joined, picked, totals
from lagbook.models.scoreboard import calibration, scoreboard
from lagbook.models.scoring import TICKER_SUM, day_sums, ticker_sums
from lagbook.models.tables import Table
from lagbook.steps.outcomes import update_outcomes
from lagbook.steps.results import Scored
from lagbook.store import scores
from lagbook.store.catalogue import catalogue
from lagbook.store.connection import transaction
from lagbook.store.ledger import NEVER
from lagbook.store.runs import Run
from lagbook.variables import Catalogue

UNSETTLED_DAYS = 7
"""Sources correct their newest bars most often, so the stored sums stop this far short of them."""
ROWS_AT_ONCE = 2_000_000
_OVERLAPPED, _SETTLED, _RECENT = range(3)


@dataclass(frozen=True)
class _Work:
    """What is to be read for some specs."""

    models: Sequence[int]
    settled: int
    """The last target that their stored sums hold."""
    first: int
    """From this target on, every ticker is read."""
    redone: Bools
    """The tickers whose stored sums are stale, and which are read from the start."""


def score(run: Run) -> Scored:
    con, horizons = run.con, run.config.settings.horizons
    with transaction(con):
        if not scores.is_up_to_date(con, horizons):
            update_outcomes(con)
            if span := scores.span(con):
                _update_board(scores.Sums(con), catalogue(con), *span, horizons)
            else:
                scores.clear(con, horizons)
        return Scored(scores.board_rows(con))


def _update_board(
    store: scores.Sums, variables: Catalogue, oldest: int, newest: int, horizons: Sequence[int]
) -> None:
    settled = newest - UNSETTLED_DAYS
    is_stale = np.ones((len(store.specs), len(store.tickers)), bool)
    parts = []
    for work in _planned(store, oldest, newest, len(horizons)):
        is_stale[work.models] = work.redone
        days = []
        for series, first, last in _stretches(work, oldest, newest, len(horizons)):
            pairs = store.pairs(work.models, series, first, last)
            target = pairs["target"]
            is_new = (target >= first) & ((target > work.settled) | work.redone[pairs["series"]])
            pairs["part"] = np.where(
                is_new, np.where(target > settled, _RECENT, _SETTLED), _OVERLAPPED
            )
            parts.append(ticker_sums(pairs, (*TICKER_SUM, "part")))
            if first >= work.first:
                sums = day_sums(pairs)
                days.append(picked(sums, sums["target"] >= first))
        store.replace_days(work.models, work.first, days)

    stored = store.by_ticker()
    stored = picked(stored, ~is_stale[stored["model"], stored["series"]])
    found = joined([stored | {"part": np.full(len(stored["n"]), _SETTLED)}, *parts])
    part = found.pop("part")
    by_ticker = totals(picked(found, part != _OVERLAPPED), TICKER_SUM)

    def shown(sums: Table) -> Table:
        return picked(sums, np.isin(sums["horizon"], horizons))

    quantities = [spec.quantity for spec in store.specs]
    board = scoreboard(
        shown(by_ticker), shown(store.by_day()), quantities, store.tickers, variables
    )
    kept = totals(picked(found, part == _SETTLED), TICKER_SUM)
    store.save(settled, horizons, kept, board, calibration(by_ticker))


def _planned(store: scores.Sums, oldest: int, newest: int, horizons: int) -> Iterator[_Work]:
    """Specs that have the same work to do share it, unless there is much of it."""
    alike = defaultdict(list)
    for model, (spec, since) in enumerate(zip(store.specs, store.changed_from(), strict=True)):
        settled = spec.settled
        if settled is None or settled > newest - UNSETTLED_DAYS:
            settled, since = -NEVER, np.full_like(since, -NEVER)
        first = min(int(since.min()), settled + 1)
        alike[settled, first, (since <= settled).tobytes()].append(model)
    for (settled, first, redone), models in alike.items():
        rows = len(models) * len(store.tickers) * horizons * (newest - max(first, oldest))
        for some in [models] if rows <= ROWS_AT_ONCE else [[model] for model in models]:
            yield _Work(some, settled, first, np.frombuffer(redone, bool))


def _stretches(
    work: _Work, oldest: int, newest: int, horizons: int
) -> Iterator[tuple[Ints, int, int]]:
    """The tickers to read and their first and last targets, in pieces that fit in memory."""
    everyone = np.arange(len(work.redone))
    for series, first, last in (
        (everyone[work.redone], oldest, min(work.first - 1, newest)),
        (everyone, max(work.first, oldest), newest),
    ):
        if len(series):
            days = max(ROWS_AT_ONCE // (len(work.models) * len(series) * horizons), 30)
            for start in range(first, last + 1, days):
                yield series, start, min(start + days - 1, last)
