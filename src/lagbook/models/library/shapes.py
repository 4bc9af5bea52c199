"""From statsmodels' conventions to those of the simple interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lagbook.models.base import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class LinearShape(ABC):
    """`fit` and `predict` for a statsmodels regression."""

    fit_intercept: bool = True

    @abstractmethod
    def result(self, y: Floats, x: Floats) -> Any: ...

    def fit(self, x: Floats, y: Floats) -> None:
        result = self.result(y, np.column_stack([np.ones((len(y), int(self.fit_intercept))), x]))
        none = [0.0] * (not self.fit_intercept)
        estimates = np.append(none, result.params)
        self.intercept_, self.coef_ = estimates[0], estimates[1:]
        self.std_errors_ = [*none, *result.bse]

    def predict(self, x: Floats) -> Floats:
        return self.intercept_ + x @ self.coef_


@dataclass
class LevelShape(ABC):
    """`forecast` for a statsmodels model of a level: the target, or else the log price."""

    season: int | None = None

    @abstractmethod
    def path(self, level: Floats, steps: int) -> Floats:
        """The level on each of the next days."""

    def forecast(self, history: "pd.DataFrame", horizons: Ints) -> Floats:
        has_target = "target" in history
        level = (history["target"] if has_target else history["ret"].cumsum()).to_numpy()
        # The optimisers stop short unless the daily changes are near 1 in size.
        unit = np.abs(np.diff(level)).mean()
        change = unit * self.path((level - level[-1]) / unit, int(horizons[-1]))[horizons - 1]
        return change + level[-1] * has_target
