"""Exponential smoothing: the yardstick of every quantity other than the return."""

from dataclasses import replace
from typing import Literal

import numpy as np

from lagbook.formula import Formula
from lagbook.models.base import MIN_ROWS, Fits, Floats, Ints, Model, Origins, Panel, Status
from lagbook.models.linear import RowWindows


class Smoothing(Model):
    """An exponentially weighted mean, with the weight that did best in the window."""

    kind: Literal["smoothing"] = "smoothing"
    target: str

    @property
    def regression(self) -> Formula:
        return self.parsed(f"{self.target} ~ 1")

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        assert panel.target is not None
        return smoothed(panel.target, panel, origins, horizons, self.window)


def smoothed(series: Floats, panel: Panel, origins: Origins, horizons: Ints, window: int) -> Fits:
    """The forecasts of a series (rows,) of the panel, with their bands."""
    from lagbook.kernels.errors import smooth

    windows = RowWindows.of_series(series, panel, origins, window)
    n = windows.hi - windows.lo
    made, detailed = n >= MIN_ROWS, origins.detailed
    fits = Fits.blank(["level", "weight"], origins, len(horizons), int(n[detailed].max(initial=0)))
    found, bands = np.empty((made.sum(), 2)), np.empty((made.sum(), len(horizons), 4))
    slots = np.where(detailed, detailed.cumsum() - 1, -1)[made]
    values, lo, hi = series[windows.starts], windows.lo[made], windows.hi[made]
    forecasts = np.empty(bands.shape[:2])
    smooth(values, lo, hi, slots, horizons, found, forecasts, bands, fits.residuals)

    fits.status[~made], fits.forecast[made] = Status.TOO_SHORT, forecasts
    fits.n[:], fits.parameters[:] = n[detailed], 1
    for place in np.flatnonzero(slots >= 0):
        seen = values[lo[place] : hi[place]]
        fits.estimate[slots[place]], fits.tss[slots[place]] = found[place], seen.var() * len(seen)
    everywhere = np.full((len(made), len(horizons), 4), np.nan)
    everywhere[made] = bands
    return replace(fits, bands=everywhere)
