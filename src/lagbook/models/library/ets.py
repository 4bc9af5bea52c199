"""Exponential smoothing of a level, a trend and a season, with additive errors."""

from dataclasses import dataclass

from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from lagbook.models.base import Floats
from lagbook.models.library.shapes import LevelShape


@dataclass
class Ets(LevelShape):
    trend: str = "damped"

    def path(self, level: Floats, steps: int) -> Floats:
        result = ETSModel(
            level,
            trend=None if self.trend == "none" else "add",
            damped_trend=self.trend == "damped",
            seasonal="add" if self.season else None,
            seasonal_periods=self.season,
        ).fit(disp=False)
        named = zip(result.param_names, result.params, strict=True)
        self.coefficients = {name: value for name, value in named if "initial" not in name}
        return result.forecast(steps)
