"""A value's rank among the modelled tickers' values of the same day."""

import numpy as np

from lagbook.engine.columns import Columns
from lagbook.models.base import Floats, Ints


class CrossSection:
    """The values of the modelled tickers of one calendar, in order within each day."""

    def __init__(self, days: Ints, values: Floats) -> None:
        present = ~np.isnan(values)
        self._distinct, places = np.unique(values[present], return_inverse=True)
        self._keys = np.sort((days[present] << 32) + places)

    def counts(self, days: Ints, values: Floats) -> Floats:
        """(2, values) how many of the day's are lower, ties as halves, and how many it has."""
        order = np.lexsort((values, days))  # searching in order is several times faster
        start, values = days[order] << 32, values[order]
        lower, not_higher = (np.searchsorted(self._distinct, values, s) for s in ("left", "right"))
        first, below, through, end = (
            np.searchsorted(self._keys, start + place) for place in (0, lower, not_higher, 2**32)
        )
        counts = np.empty((2, len(days)))
        counts[:, order] = (below + through) / 2 - first, end - first
        return counts


def rank(
    columns: Columns, values: Floats, sections: dict[str, CrossSection], as_known: bool
) -> Floats:
    """The share of tickers, itself included, that are no higher. Ties get their mean rank."""
    lower, count = counts = np.zeros((2, len(values)))
    for calendar, section in sections.items():
        counts += section.counts(_days_seen(columns, calendar, as_known), values)
    own = columns.as_others_see(values) if as_known else values
    counted = columns.each_row("modelled") & ~np.isnan(own)
    lower -= counted * ((own < values) + (own == values) / 2)
    return np.where(np.isnan(values), np.nan, (lower + 1) / (count - counted + 1))


def _days_seen(columns: Columns, calendar: str, as_known: bool) -> Ints:
    if not as_known:
        return columns.rows.day
    other = columns.inputs.hours(calendar)
    return columns.by_day(lambda own, days: other.seen_from(own, days)[0])
