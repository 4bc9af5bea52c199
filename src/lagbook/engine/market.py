"""The market's return as each calendar sees it, and when it has yet to come."""

from operator import attrgetter
from typing import Literal

import numpy as np

from lagbook.engine.inputs import Inputs
from lagbook.engine.joins import find, taken
from lagbook.kernels.hours import Hours
from lagbook.models.base import Bools, Ints
from lagbook.store.market import Member


def by_calendar(inputs: Inputs, role: Literal["in_market", "modelled"]) -> dict[str, list[Member]]:
    def group() -> dict[str, list[Member]]:
        groups: dict[str, list[Member]] = {}
        for member in filter(attrgetter(role), inputs.members.values()):
            groups.setdefault(member.calendar, []).append(member)
        return groups

    return inputs.once(("by calendar", role), group)


def totals(inputs: Inputs, own: Hours, days: Ints, as_known: bool) -> Ints:
    """(2, days) the sum of the market's returns and their number."""
    total, count = np.zeros((2, len(days)), np.int64)
    for calendar in by_calendar(inputs, "in_market"):
        sums = inputs.market_sums(calendar)
        at = find(sums.day, inputs.hours(calendar).seen_from(own, days)[0] if as_known else days)
        total += np.append(sums.total, 0)[at]
        count += np.append(sums.returns, 0)[at]
    return np.array([total, count])


def market_waits(inputs: Inputs, own: Hours, days: Ints, needed: bool) -> Bools:
    """Whether the market's bars are due by each close, and have not come.

    If its value is not `needed`, only bars that are still to come are waited for.
    """
    if any(member.left_out for member in inputs.members.values()):
        return others_wait(inputs, own, days)
    groups = by_calendar(inputs, "in_market")
    expected, arrived, late = np.zeros((3, len(days)), bool)
    for calendar, members in groups.items():
        seen, due = inputs.hours(calendar).seen_from(own, days)
        sums = inputs.market_sums(calendar)
        expected |= due & (seen >= min(member.first_day for member in members))
        arrived |= due & (taken(sums.bars, find(sums.day, seen), 0) > 0)
        late |= due & (_before([m.last_day for m in members if m.awaited], seen) > 0)
    return late | (needed & ((expected & ~arrived) | (not groups)))


def others_wait(inputs: Inputs, own: Hours, days: Ints) -> Bools:
    """A mean or a rank waits for half of the other tickers, so one bad ticker does not stop it."""
    missing, arrived = np.zeros((2, len(days)), np.int64)
    for calendar, members in by_calendar(inputs, "modelled").items():
        seen, due = inputs.hours(calendar).seen_from(own, days)
        begun = _before([member.first_day for member in members], seen + 1)
        arrived += due * (begun - _before([member.last_day for member in members], seen))
        missing += due * _before([m.last_day for m in members if m.awaited], seen)
    return (missing > 0) & (missing >= arrived)


def _before(marks: list[int], days: Ints) -> Ints:
    """How many of the marks come before each day."""
    return np.searchsorted(sorted(marks), days)
