"""Quantile regression: a line through the target's median, or through another quantile."""

from dataclasses import dataclass
from typing import Any

from statsmodels.regression.quantile_regression import QuantReg

from lagbook.models.base import Floats
from lagbook.models.library.shapes import LinearShape


@dataclass
class Quantile(LinearShape):
    quantile: float = 0.5

    def result(self, y: Floats, x: Floats) -> Any:
        return QuantReg(y, x).fit(q=self.quantile)
