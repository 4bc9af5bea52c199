"""The random walk, without and with drift."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from lagbook.models import error_bands
from lagbook.models.base import MIN_ROWS, Errors, Fits, Ints, Model, Origins, Panel, Status
from lagbook.models.linear import Estimator, ReturnOrPrice, RowWindows
from lagbook.models.targets import OfOneSeries, changes, implied_return, newest_values


class Naive(Model):
    """No change."""

    kind: Literal["naive"] = "naive"

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        from lagbook.kernels.linear import residuals_of

        windows = RowWindows.of_series(panel.ret, panel, origins, self.window)
        n = windows.hi - windows.lo
        fits = Fits.blank([], origins, len(horizons), int(n[origins.detailed].max(initial=0)))
        fits.status[n < 2] = Status.TOO_SHORT
        fits.forecast[n >= 2] = 0.0
        fits.n[:] = n[origins.detailed]
        lo, hi, errors = windows.lo[origins.detailed], windows.hi[origins.detailed], fits.residuals
        residuals_of(windows.values, windows.starts, lo, hi, np.zeros((len(lo), 1)), errors)
        fits.tss[:] = np.vecdot(errors, errors) - errors.sum(axis=1) ** 2 / np.maximum(fits.n, 1)
        return fits


class Drift(OfOneSeries):
    """The window's mean daily change, carried forward."""

    kind: Literal["drift"] = "drift"
    window: int = Field(default=1000, ge=1, le=100_000)
    scale: ReturnOrPrice = "return"
    errors: Errors = "hc3"

    @property
    def left_side(self) -> str:
        if self.target is not None:
            return f"diff({self.target})"
        return "diff(adj_close)" if self.scale == "price" else "ret"

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        moves = panel.ret if self.target is None else changes(self.series(panel), panel)
        if self.scale == "price":
            moves = panel.price - panel.shifted(panel.price, -1)
            moves[np.isnan(panel.ret)] = np.nan
        estimator = Estimator(errors=self.errors, least_rows=min(self.window, MIN_ROWS))
        windows = RowWindows.of_series(moves, panel, origins, self.window)
        solution = estimator.solve(windows, ["drift"], origins, len(horizons))
        move = solution.beta * horizons
        if self.target is not None:
            forecast = newest_values(self.series(panel), origins.rows)[:, None] + move
            bands = None
            if self.needs_bands:
                bands = error_bands.of_linear_fits(windows, solution.beta, horizons)
            fits = replace(solution.fits, forecast=forecast, bands=bands)
            return self.of_its_quantity(fits, panel, origins)
        price = panel.price[origins.rows, None]
        solution.fits.forecast[:] = (
            move if self.scale == "return" else implied_return(price + move, price)
        )
        return solution.fits
