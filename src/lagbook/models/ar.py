"""Autoregression on returns, prices or another series, with recursive forecasts."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lagbook.models import error_bands
from lagbook.models.base import Errors, Fits, Ints, Origins, Panel, Status
from lagbook.models.linear import Estimator, Penalty, ReturnOrPrice, RowWindows
from lagbook.models.targets import OfOneSeries, implied_return

AUTO_ORDER = 10
FASTEST_GROWTH = 1.05
"""A day, for a level such as the price, whose fits lie on both sides of a random walk."""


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
        from lagbook.kernels.lags import continue_series, find_explosive

        p = AUTO_ORDER if self.order == "auto" else self.order
        series = panel.price if self.scale == "price" else self.series(panel)
        present = np.flatnonzero(np.isfinite(series))
        # Newest first, with gaps closed up, any p + 1 neighbours are a target and its lags.
        values = np.concatenate([series[present][::-1], np.zeros(p)])
        has_lags = np.ones(len(present), np.bool_)
        early = np.searchsorted(present, panel.offsets[:-1])[:, None] + np.arange(p)
        has_lags[early[early < len(present)]] = False
        targets = np.flatnonzero(has_lags)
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
        ahead = np.empty((len(newest), steps))
        continue_series(values, newest, solution.beta, ahead)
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
        explosive = np.empty(len(slopes), np.bool_)
        find_explosive(solution.beta, 1.0 if of_returns else FASTEST_GROWTH, explosive)
        for place in np.flatnonzero(explosive).tolist():
            fits.status[place] = Status.EXPLOSIVE
            fits.reasons[place] = "the fit is explosive: its forecasts grow without limit"
        return self.of_its_quantity(fits, panel, origins)
