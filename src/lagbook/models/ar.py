"""Autoregression on returns or prices, with recursive forecasts."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lagbook.models.base import Errors, Fits, Ints, Model, Origins, Panel
from lagbook.models.linear import Estimator, Penalty, Scale, Windows, implied_return

AUTO_ORDER = 10


class Ar(Model):
    kind: Literal["ar"] = "ar"
    order: Annotated[int, Field(ge=1, le=250)] | Literal["auto"] = "auto"
    scale: Scale = "return"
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
        return "adj_close" if self.scale == "price" else "ret"

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        p = AUTO_ORDER if self.order == "auto" else self.order
        series = panel.price if self.scale == "price" else panel.ret
        present = np.flatnonzero(np.isfinite(series))
        # Newest first, with gaps closed up, any p + 1 neighbours are a target and its lags.
        values = np.concatenate([series[present][::-1], np.zeros(p)])
        position = np.arange(len(present))
        first = np.searchsorted(present, panel.offsets)
        targets = position[position - np.repeat(first[:-1], np.diff(first)) >= p]
        windows = Windows.ending(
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
        if self.scale == "price":
            price = panel.price[origins.rows, None]
            solution.fits.forecast[:] = implied_return(ahead[:, horizons - 1], price)
        else:
            solution.fits.forecast[:] = ahead.cumsum(axis=1)[:, horizons - 1]
        return solution.fits
