"""The variables that a day and its calendar decide, which are therefore known in advance."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lagbook.kernels.hours import Hours
from lagbook.models.base import Bools, Floats, Ints

_EARLY_SECONDS = 90 * 60
"""A half day closes at least this much earlier than usual, which a change of clocks never does."""
_USUAL_DAYS = 11
"""The usual close is the median over this many trading days, with the day itself in the middle."""


def of_days(name: str, hours: Hours, days: Ints) -> Floats:
    """A calendar variable on some days."""
    months = _months(days)
    values: Ints | Bools
    if name == "weekday":
        values = (days + 3) % 7
    elif name == "month":
        values = months % 12 + 1
    elif name == "day_of_year":
        values = days - _first_day(months - months % 12) + 1
    elif name == "month_end":
        values = _months(hours.after(days, 1)) > months
    elif name == "quarterly_expiry":
        first = _first_day(months - months % 3 + 2).astype("datetime64[D]")
        friday = np.busday_offset(first, 2, roll="forward", weekmask="Fri").astype(np.int64)
        values = (days <= friday) & (friday < hours.after(days, 1))
    else:
        values = _half_days(hours)[hours.at(days)]
    return values.astype(float)


def _months(days: Ints) -> Ints:
    """Months since January 1970."""
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def _first_day(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _half_days(hours: Hours) -> Bools:
    """Which days of the calendar close early."""
    time_of_day = (hours.closes_at - hours.days * 86400)[hours.is_open]
    around = sliding_window_view(np.pad(time_of_day, _USUAL_DAYS // 2, "reflect"), _USUAL_DAYS)
    early = np.zeros(len(hours.days), bool)
    early[hours.is_open] = np.median(around, axis=1) - time_of_day >= _EARLY_SECONDS
    return early
