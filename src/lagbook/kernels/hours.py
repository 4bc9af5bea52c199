"""Which day of one calendar has closed by the close of another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lagbook.kernels.rolling import Ints

NEVER = -(2**30)
"""A day on which nothing has a row."""


@dataclass(frozen=True)
class Hours:
    """Every day of a calendar, in days and seconds since 1970.

    A day closed at some time from `earliest_close` to `closes_at`.
    """

    days: Ints
    is_open: NDArray[np.bool_]
    closes_at: Ints
    earliest_close: Ints
    market: str | None = None
    """Tickers of one market close together, even if the time is not known."""

    def at(self, days: Ints) -> Ints:
        return np.clip(days - self.days[0], 0, len(self.days) - 1)

    def after(self, days: Ints, steps: Ints | int) -> Ints:
        """The trading day that comes so many trading days after each of `days`."""
        trading = self.days[self.is_open]
        latest = (self.is_open.cumsum() - 1).take(days - self.days[0], mode="clip")
        return trading.take(latest + steps, mode="clip")

    def seen_from(self, viewer: "Hours", days: Ints) -> tuple[Ints, NDArray[np.bool_]]:
        """The day that counts at each of the viewer's closes, and whether it is a trading day.

        It is the same day if that has surely closed, and otherwise the last trading day that has.
        """
        together = self.market is not None and self.market == viewer.market
        moment = (viewer.closes_at if together else viewer.earliest_close)[viewer.at(days)]
        same = self.at(days)
        closed = self.closes_at[same] <= moment
        trading = np.concatenate([[NEVER], self.days[self.is_open]])
        earlier = trading[np.searchsorted(self.closes_at[self.is_open], moment, side="right")]
        return np.where(closed, days, earlier), ~closed | self.is_open[same]
