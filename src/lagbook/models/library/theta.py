"""The theta method: exponential smoothing, with half of the window's trend."""

from dataclasses import dataclass

from statsmodels.tsa.forecasting.theta import ThetaModel

from lagbook.models.base import Floats
from lagbook.models.library.shapes import LevelShape


@dataclass
class Theta(LevelShape):
    def path(self, level: Floats, steps: int) -> Floats:
        seasonal = self.season is not None
        model = ThetaModel(
            level,
            period=self.season or 1,
            deseasonalize=seasonal,
            use_test=False,
            method="additive",
        )
        result = model.fit()
        self.coefficients = {"smoothing_level": result.params["alpha"]}
        return result.forecast(steps).to_numpy()
