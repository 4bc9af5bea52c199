"""Coordinates for the charts that are drawn as plain SVG, and so need no script."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lagbook.models.base import Floats


@dataclass(frozen=True)
class Axis:
    """Maps values to positions between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def over(cls, values: ArrayLike, start: float, end: float) -> "Axis":
        known = np.asarray(values, float)
        known = known[np.isfinite(known)]
        low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
        differ = high - low > 1e-12 * abs(high)  # by more than rounding
        margin = 0.05 * (high - low) if differ else 0.01 * abs(high) or 1.0
        return cls(low - margin, high + margin, start, end)

    def __call__(self, values: ArrayLike) -> Floats:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, float]]:
        return self.round_values(5)

    def round_values(self, most_steps: int) -> list[tuple[float, float]]:
        """Evenly spaced values, each with its position."""
        rough = (self.high - self.low) / most_steps
        power = 10.0 ** math.floor(math.log10(rough))
        step = power * min(size for size in (1, 2, 5, 10) if size * power >= rough)
        values = np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) * step
        return list(zip(values.tolist(), self(values).tolist(), strict=True))
