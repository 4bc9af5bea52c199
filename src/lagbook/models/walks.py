"""The random walk, without and with drift."""

from typing import Literal

import numpy as np
from pydantic import Field

from lagbook.models.base import MIN_ROWS, Errors, Fits, Ints, Model, Origins, Panel, Status
from lagbook.models.linear import Estimator, Scale, Windows, implied_return


class Naive(Model):
    """No change."""

    kind: Literal["naive"] = "naive"

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        windows = Windows.of_series(panel.ret, panel, origins, self.window)
        n = windows.hi - windows.lo
        fits = Fits.blank([], origins, len(horizons), int(n[origins.detailed].max(initial=0)))
        fits.status[n < 2] = Status.TOO_SHORT
        fits.forecast[n >= 2] = 0.0
        fits.n[:] = n[origins.detailed]
        for slot, origin in enumerate(np.flatnonzero(origins.detailed)):
            returns = panel.ret[windows.starts[windows.lo[origin] : windows.hi[origin]]]
            fits.residuals[slot, : len(returns)] = returns
            fits.tss[slot] = returns @ returns - returns.sum() ** 2 / max(len(returns), 1)
        return fits


class Drift(Model):
    """The window's mean daily change, carried forward."""

    kind: Literal["drift"] = "drift"
    window: int = Field(default=1000, ge=1, le=100_000)
    scale: Scale = "return"
    errors: Errors = "hc3"

    @property
    def left_side(self) -> str:
        return "diff(adj_close)" if self.scale == "price" else "ret"

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        changes = panel.ret
        if self.scale == "price":
            changes = panel.price - panel.shifted(panel.price, -1)
            changes[np.isnan(panel.ret)] = np.nan
        estimator = Estimator(errors=self.errors, least_rows=min(self.window, MIN_ROWS))
        windows = Windows.of_series(changes, panel, origins, self.window)
        solution = estimator.solve(windows, ["drift"], origins, len(horizons))
        move = solution.beta * horizons
        price = panel.price[origins.rows, None]
        solution.fits.forecast[:] = (
            move if self.scale == "return" else implied_return(price + move, price)
        )
        return solution.fits
