"""One ARIMA order: its terms, its polynomials, and where its optimiser starts."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagbook.models.base import MIN_ROWS, Bools, Floats, Ints

if TYPE_CHECKING:
    from lagbook.kernels.arima import Details, Found, Windows

AUTO_ORDER = 5
FACTORS = [[0.0], [0.7], [-0.8], [0.98]]


class Order(NamedTuple):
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
    def rows_lost(self) -> int:
        """How many fewer differences a window has than returns."""
        return max(self.d + self.D * self.s - 1, 0)

    def terms(self, exog: list[str]) -> list[str]:
        lags = zip(("ar", "ma", "sar", "sma"), self.factors, strict=True)
        arma = [f"{name}{lag + 1}" for name, order in lags for lag in range(order)]
        return ["drift"] * self.drift + exog + arma

    def suits(self, windows: "Windows") -> Bools:
        """Which windows have MIN_ROWS returns, and three differences for each lag and term."""
        reach = max(self.p + self.P * self.s, self.q + self.Q * self.s)
        terms = self.drift + len(windows.regressors) + sum(self.factors)
        return windows.sizes >= max(MIN_ROWS, self.rows_lost + 3 * max(reach, terms, 3))

    def starts(self) -> Floats:
        """(starts, ARMA terms) angles at which AR and MA share a factor, and so cancel."""
        shared = [f for f in FACTORS if len(f) <= min(self.p, self.q) or not any(f)]
        starts = np.zeros((len(shared), sum(self.factors)))
        for start, pacf in zip(starts, shared, strict=True):
            if any(pacf):
                start[: len(pacf)] = start[self.p : self.p + len(pacf)] = np.arcsin(pacf)
        return starts

    def fit(
        self, windows: "Windows", chosen: Ints, starts: Floats | None = None, detail: bool = False
    ) -> tuple["Found", "Details"]:
        """Fit at the chosen origins: afresh from `starts` if given, else each from the last."""
        from lagbook.kernels.arima import fit_windows

        difference = np.ones(1)
        for lag in [1] * self.d + [self.s] * self.D:
            difference = np.convolve(difference, [1, *[0] * (lag - 1), -1])
        windows = windows._replace(
            ends=windows.ends[chosen],
            sizes=windows.sizes[chosen],
            anchors=windows.anchors[chosen] if len(difference) == 1 else np.zeros(len(chosen)),
            tickers=windows.tickers[chosen] if starts is None else chosen,
            future=windows.future[chosen],
            detailed=windows.detailed[chosen] & detail,
        )
        starts = self.starts()[None] if starts is None else starts
        return fit_windows(windows, self.factors, self.s, self.drift, difference, starts)

    def inverse_roots(self, factors: Floats) -> list[NDArray[np.complex128]]:
        """(fits, order) for each factor."""
        roots = []
        for f, order in enumerate(self.factors):
            companion = np.tile(np.eye(order, k=-1), (len(factors), 1, 1))
            companion[:, :1] = -factors[:, None, f, 1 : order + 1]
            roots.append(np.linalg.eigvals(companion).astype(np.complex128))
        return roots
