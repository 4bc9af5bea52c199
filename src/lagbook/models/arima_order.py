"""One ARIMA order: its terms, the rows it needs, and where its optimiser starts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lagbook.models.base import MIN_ROWS, Bools, Floats, Ints

if TYPE_CHECKING:
    from lagbook.kernels.arima import Details, Found, Windows

MAX_ORDER = 5
"""Of p and of q. The kernel's filter holds this many lags."""
TOLERANCE = 1e-4
"""The optimiser stops when its next step promises less than this in −2·loglik."""
LEAST_SCREENED, MOST_SCREENED = 250, 5000
"""Whittle's approximation ignores a window's ends, and long periodograms would fill the memory."""


def _factors(real_roots: list[float], frequencies: int) -> list[list[float]]:
    """The partial autocorrelations of factors that AR and MA share at the optimiser's starts.

    Returns are nearly white noise, so the likelihood has a local maximum wherever such a factor
    fits a bump in the spectrum. Complex pairs have an inverse modulus of 0.9.
    """
    cosines = np.cos(np.arange(0.5, frequencies) * np.pi / frequencies)
    return [[], *([root] for root in real_roots), *([1.8 / 1.81 * x, -0.81] for x in cosines)]


FACTORS = _factors([-0.85, 0.85, 0.98], frequencies=6)
SCREENED_FACTORS = _factors([-0.98, -0.85, 0.85, 0.97, 0.997], frequencies=10)
"""Screening affords more starts."""


@dataclass(frozen=True)
class Order:
    """ARIMA(p,d,q)(P,D,Q)[s], with or without a constant."""

    p: int
    d: int
    q: int
    drift: bool
    P: int = 0
    D: int = 0
    Q: int = 0
    s: int = 1

    def __str__(self) -> str:
        seasonal = f"({self.P},{self.D},{self.Q})[{self.s}]" if self.s > 1 else ""
        return f"ARIMA({self.p},{self.d},{self.q}){seasonal}{' with drift' * self.drift}"

    @property
    def factors(self) -> tuple[int, int, int, int]:
        """The orders of the AR, MA, seasonal AR and seasonal MA factors."""
        return self.p, self.q, self.P, self.Q

    @property
    def arma_terms(self) -> list[str]:
        orders = zip(("ar", "ma", "sar", "sma"), self.factors, strict=True)
        return [f"{name}{lag + 1}" for name, order in orders for lag in range(order)]

    @property
    def rows_lost(self) -> int:
        """How many fewer differences a window has than returns."""
        return max(self.d + self.D * self.s - 1, 0)

    def terms(self, exog: list[str]) -> list[str]:
        return ["drift"] * self.drift + exog + self.arma_terms

    def parameters(self, windows: "Windows") -> int:
        """How many there are, without the variance."""
        return self.drift + len(windows.regressors) + sum(self.factors)

    def suits(self, windows: "Windows") -> Bools:
        """Which windows have MIN_ROWS returns, and three differences for each lag and each term."""
        reach = max(self.p + self.P * self.s, self.q + self.Q * self.s, self.parameters(windows), 3)
        return windows.sizes >= max(MIN_ROWS, self.rows_lost + 3 * reach)

    def screens(self, windows: "Windows") -> Bools:
        """Which windows' starts can be screened on Whittle's approximation of the likelihood."""
        of_returns = self.d == 1 and self.drift and not len(windows.regressors)
        plain = of_returns and self.s == 1 and {self.p, self.q} <= {1, 2}
        return (windows.sizes >= LEAST_SCREENED) & (windows.sizes <= MOST_SCREENED) & plain

    def starts(self, screened: bool = False) -> Floats:
        """(starts, ARMA terms) the optimiser's angles: a random walk, written in several ways."""
        starts: list[tuple[list[float], ...]] = []
        for shared in SCREENED_FACTORS if screened else FACTORS:
            # Undifferenced, it has a unit AR root; differenced twice, a unit MA root.
            with_unit_root = [0.995, *np.negative(shared)]
            if self.d != 1:
                ar, ma = (shared, with_unit_root) if self.d else (with_unit_root, shared)
                starts.append((ar, ma, [], []))
            starts.append((shared, shared, [], []))
            if shared:
                starts.append(([], [], shared, shared))
        padded = [
            [x for pacf, k in zip(start, self.factors, strict=True) for x in (pacf + [0] * k)[:k]]
            for start in starts
            if all(len(pacf) <= k for pacf, k in zip(start, self.factors, strict=True))
        ]
        return np.arcsin(padded)

    def fit(
        self,
        windows: "Windows",
        chosen: Ints,
        starts: Floats,
        tolerance: float = TOLERANCE,
        nearest_root: float = 1.0,
        screened: bool = False,
    ) -> tuple["Found", "Details"]:
        """Fit at the chosen origins, from starts shaped (chosen or 1, starts, ARMA terms)."""
        from lagbook.kernels.arima import fit_windows

        difference = np.ones(1)
        for lag in [1] * self.d + [self.s] * self.D:
            difference = np.convolve(difference, [1, *[0] * (lag - 1), -1])
        windows = windows._replace(
            ends=windows.ends[chosen],
            sizes=windows.sizes[chosen],
            anchors=np.zeros(len(chosen)) if self.d or self.D else windows.anchors[chosen],
            tickers=windows.tickers[chosen],
            future=windows.future[chosen],
            detailed=windows.detailed[chosen],
        )
        starts = np.ascontiguousarray(starts)
        return fit_windows(
            windows,
            self.factors,
            self.s,
            self.drift,
            difference,
            starts,
            tolerance,
            nearest_root,
            screened,
        )
