"""When a model is fitted anew. The dates are fixed, whatever a run asks for."""

import numpy as np

from lagbook.models.base import Ints, Refit

_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_THURSDAY = 3
"""The weekday of day 0."""


def periods(day: Ints, refit: Refit) -> Ints:
    """The number of each day's period. A period's origins share a fit, and the numbers ascend."""
    if refit == "daily":
        return day
    if refit == "weekly":
        return (day + _THURSDAY) // 7
    return day.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) // _MONTHS[refit]
