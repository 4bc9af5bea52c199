"""OLS, ridge and lasso on a formula."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import field_validator

from lagbook.formula import Formula, parse
from lagbook.models.base import Errors, Fits, Floats, Ints, Model, Origins, Panel
from lagbook.models.linear import Estimator, Penalty, Solution, Windows, bands_of, implied_return


class Regression(Model):
    """Forecasts each horizon by a regression of its own; the one-day fit is the one reported."""

    formula: str = "ret ~ lag(ret) + lag(market) + lag(hl_range) + lag(rel_volume)"

    @field_validator("formula")
    @classmethod
    def _check(cls, text: str) -> str:
        parse(text)
        return text

    @property
    def regression(self) -> Formula:
        return self.parsed(self.formula)

    @abstractmethod
    def estimator(self) -> Estimator: ...

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        assert panel.design is not None
        windows, one_day = self._solve(
            panel, origins, int(self.regression.predictive), len(horizons)
        )
        if not self.forecasts:
            return one_day.fits
        latest, price = panel.design[origins.rows, 0], panel.price[origins.rows]
        plain = Origins(origins.rows, np.zeros_like(origins.detailed))
        bands = None if self.regression.forecasts else np.empty((*one_day.fits.forecast.shape, 4))
        for column, horizon in enumerate(horizons):
            solution = one_day
            if horizon > 1:
                windows, solution = self._solve(panel, plain, int(horizon), 0)
            if bands is not None:
                bands[:, column] = bands_of(windows, solution, horizons, None)[:, 0]
            x = np.where(np.isnan(latest), solution.means[:, 1:], latest)
            value = solution.beta[:, 0] + np.einsum("ij,ij->i", x, solution.beta[:, 1:])
            one_day.fits.forecast[:, column] = as_return(self.regression, value, price)
        return replace(one_day.fits, bands=bands)

    def _solve(
        self, panel: Panel, origins: Origins, ahead: int, horizons: int
    ) -> tuple[Windows, Solution]:
        """Regress the target `ahead` rows on, or its sum up to there, on each row's terms."""
        assert panel.design is not None and panel.target is not None
        rows = np.empty((len(panel.target), 1 + panel.design.shape[2]))
        rows[:, 0], rows[:, 1:] = panel.shifted(panel.target, ahead), panel.design[:, 0]
        if self.regression.forecasts in ("return", "change"):
            for step in range(1, ahead):
                rows[:, 0] += panel.shifted(panel.target, step)
        complete = np.flatnonzero(np.isfinite(rows @ np.ones(rows.shape[1])))
        windows = Windows.ending(
            rows.ravel(), complete * rows.shape[1], rows.shape[1] - 1,
            known_at=complete + ahead, panel=panel, origins=origins, window=self.window,
        )  # fmt: skip
        return windows, self.estimator().solve(windows, self.regression.names, origins, horizons)


def as_return(formula: Formula, value: Floats, price: Floats) -> Floats:
    """The log return from `price` that a value of the formula's target implies."""
    match formula.forecasts:
        case "log price":
            return value - np.log(price)
        case "price":
            return implied_return(value, price)
        case "change":
            return implied_return(price + value, price)
    return value


class Ols(Regression):
    kind: Literal["ols"] = "ols"
    errors: Errors = "hc3"

    def estimator(self) -> Estimator:
        return Estimator(errors=self.errors, intercept=self.regression.intercept)


class Penalised(Regression):
    kind: Literal["ridge", "lasso"]
    penalty: Penalty = "auto"

    def estimator(self) -> Estimator:
        return Estimator(self.kind, self.penalty, intercept=self.regression.intercept)
