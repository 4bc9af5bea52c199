"""Autoregression on returns, prices or another series, with recursive forecasts."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lagbook.models import error_bands
from lagbook.models.base import Errors, Fits, Floats, Ints, Origins, Panel, Status
from lagbook.models.linear import Estimator, Penalty, ReturnOrPrice, RowWindows
from lagbook.models.targets import OfOneSeries, implied_return

AUTO_ORDER = 10
FASTEST_GROWTH = 1.05
"""A day, for a level such as the price, whose fits lie on both sides of a random walk."""
_CACHED_FITS = 1024
"""So many fits' slopes stay in the processor's cache while they are tested."""


class Ar(OfOneSeries):
    kind: Literal["ar"] = "ar"
    order: Annotated[int, Field(ge=1, le=250)] | Literal["auto"] = "auto"
    scale: ReturnOrPrice = "return"
    penalty: Penalty | None = None
    method: Literal["ridge", "lasso"] = "ridge"
    """What `penalty` applies to."""
    errors: Errors = "hc3"

    @model_validator(mode="before")
    @classmethod
    def _method_implies_penalty(cls: type[Self], settings: dict[str, object]) -> dict[str, object]:
        return {"penalty": "auto", **settings} if "method" in settings else settings

    @property
    def left_side(self) -> str:
        return "adj_close" if self.scale == "price" else self.target or "ret"

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        p = AUTO_ORDER if self.order == "auto" else self.order
        series = panel.price if self.scale == "price" else self.series(panel)
        present = np.flatnonzero(np.isfinite(series))
        # Newest first, with gaps closed up, any p + 1 neighbours are a target and its lags.
        values = np.concatenate([series[present][::-1], np.zeros(p)])
        position = np.arange(len(present))
        first = np.searchsorted(present, panel.offsets)
        targets = position[position - np.repeat(first[:-1], np.diff(first)) >= p]
        windows = RowWindows.ending(
            values, len(present) - 1 - targets, p,
            known_at=present[targets], panel=panel, origins=origins, window=self.window,
        )  # fmt: skip
        if self.penalty is None:
            estimator = Estimator(errors=self.errors, order_by_bic=self.order == "auto")
        else:
            estimator = Estimator(self.method, self.penalty)
        terms = ["intercept", *(f"ar{lag}" for lag in range(1, p + 1))]
        solution = estimator.solve(windows, terms, origins, len(horizons))

        steps = int(horizons[-1])
        newest = len(present) - np.searchsorted(present, origins.rows, side="right")
        path = np.empty((len(newest), steps + p))  # newest first, like `values`
        path[:, steps:] = np.lib.stride_tricks.sliding_window_view(values, p)[newest]
        for at in reversed(range(steps)):
            lagged = np.einsum("ij,ij->i", solution.beta[:, 1:], path[:, at + 1 : at + 1 + p])
            path[:, at] = solution.beta[:, 0] + lagged
        ahead = path[:, steps - 1 :: -1]
        of_returns = self.target is None and self.scale == "return"
        forecast = (ahead.cumsum(axis=1) if of_returns else ahead)[:, horizons - 1]
        if self.scale == "price":
            forecast = implied_return(forecast, panel.price[origins.rows, None])
        slopes, bands = solution.beta[:, 1:], None
        if self.needs_bands:
            shock = error_bands.one_error(len(slopes), steps)
            echo = error_bands.through(shock, slopes, feedback=True)
            bands = error_bands.of_linear_fits(windows, solution.beta, horizons, echo)

        fits = replace(solution.fits, forecast=forecast, bands=bands)
        for place in _explosive(slopes, 1.0 if of_returns else FASTEST_GROWTH).tolist():
            fits.status[place] = Status.EXPLOSIVE
            fits.reasons[place] = "the fit is explosive: its forecasts grow without limit"
        return self.of_its_quantity(fits, panel, origins)


def _explosive(slopes: Floats, growth: float) -> Ints:
    """The rows of slopes under which an error grows by more than this factor a day."""
    shrunk = slopes / growth ** np.arange(1, slopes.shape[1] + 1)
    found = np.zeros(len(slopes), np.bool_)
    for first in range(0, len(slopes), _CACHED_FITS):
        rows = np.arange(first, min(first + _CACHED_FITS, len(slopes)))
        lags = shrunk[rows].T.copy()
        while lags.size:  # Levinson's recursion backwards: each partial autocorrelation in turn
            if len(lags) % 4 == slopes.shape[1] % 4:  # sizes that sum to 1 or less are stable
                unsure = np.flatnonzero(np.abs(lags).sum(axis=0) > 1)
                rows, lags = rows[unsure], lags.take(unsure, axis=1)
            partial, rest = lags[-1], lags[:-1]
            found[rows] |= ~(np.abs(partial) < 1)
            lags = partial * rest[::-1]
            lags += rest
            lags *= 1 / (1 - partial**2)
    return np.flatnonzero(found)
