"""Robust regression, in which a day far from the fit counts for less."""

from dataclasses import dataclass
from typing import Any

from statsmodels.robust import norms
from statsmodels.robust.robust_linear_model import RLM

from lagbook.models.base import Floats
from lagbook.models.library.shapes import LinearShape

NORMS = {"huber": norms.HuberT, "tukey": norms.TukeyBiweight}


@dataclass
class Rlm(LinearShape):
    norm: str = "huber"

    def result(self, y: Floats, x: Floats) -> Any:
        return RLM(y, x, M=NORMS[self.norm]()).fit()
