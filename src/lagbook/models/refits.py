"""When a model is fitted anew. The dates are fixed, whatever a run asks for."""

from dataclasses import dataclass

import numpy as np

from lagbook.models.base import Bools, Ints, Model, Origins, Panel, Refit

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


@dataclass(frozen=True)
class Refits:
    """The fits that some origins need, and which of them each origin uses."""

    cut_offs: Ints
    """(fits,) the last row of its ticker that a fit sees; if pooled, the last closing instant."""
    fit_of: Ints
    """(origins,)"""
    detailed: Bools
    """(fits,) whether a detailed origin uses it."""
    slots: Ints
    """(detailed origins,) the place of each one's fit among the detailed fits."""

    @classmethod
    def of(cls, model: Model, panel: Panel, origins: Origins) -> "Refits":
        if not model.pooled and model.refit == "daily":
            cut_offs, fit_of = origins.rows, np.arange(len(origins.rows))
        else:
            cut_offs, fit_of = np.unique(_cut_offs(model, panel, origins.rows), return_inverse=True)
        detailed = np.zeros(len(cut_offs), np.bool_)
        detailed[fit_of[origins.detailed]] = True
        return cls(cut_offs, fit_of, detailed, (detailed.cumsum() - 1)[fit_of[origins.detailed]])

    def as_origins(self, *, in_detail: bool) -> Origins:
        return Origins(self.cut_offs, self.detailed & in_detail)


def _cut_offs(model: Model, panel: Panel, rows: Ints) -> Ints:
    """A daily fit is made at its origin's close, and any other at the first close of its period."""
    assert panel.day is not None and panel.closes_at is not None
    if model.refit == "daily":
        return panel.closes_at[rows]
    first_day = panel.day.min()
    period = periods(np.arange(first_day, panel.day.max() + 1), model.refit)
    period = (period - period[0])[panel.day - first_day]
    if model.pooled:
        first_close = np.full(period.max() + 1, panel.closes_at.max())
        np.minimum.at(first_close, period, panel.closes_at)
        return first_close[period[rows]]
    key = (np.repeat(np.arange(len(panel.offsets) - 1), np.diff(panel.offsets)) << 32) + period
    return np.searchsorted(key, key[rows])
