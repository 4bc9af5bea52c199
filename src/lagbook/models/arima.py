"""ARIMA on log price: its settings, its windows and its table of results."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import field_validator

from lagbook.formula import Formula, parse
from lagbook.models.arima_order import AUTO_ORDER, Order
from lagbook.models.base import Bools, Fits, Floats, Ints, Model, Origins, Panel, Status

if TYPE_CHECKING:
    from lagbook.kernels.arima import Details, Windows

CANCELLING = 0.1
"""AR and MA inverse roots closer than this nearly cancel."""


def _whole_numbers(value: Any, limits: dict[str, tuple[int, int]], form: str) -> tuple[int, ...]:
    if (
        not isinstance(value, list | tuple)
        or len(value) != len(limits)
        or not all(isinstance(v, int | np.integer) and not isinstance(v, bool) for v in value)
    ):
        raise ValueError(f"write it as {form}")
    for (name, (low, high)), number in zip(limits.items(), value, strict=True):
        if not low <= number <= high:
            raise ValueError(f"{name} is {number}, and must be from {low} to {high}")
    return tuple(map(int, value))


class Arima(Model):
    """Regression with seasonal ARMA errors on the differenced log price, by exact likelihood."""

    kind: Literal["arima"] = "arima"
    order: tuple[int, int, int] | Literal["auto"] = (1, 1, 1)
    drift: bool = True
    """Give the differenced series a mean. There is none if d > 1."""
    exog: str | None = None
    """Formula terms that explain the differenced series."""
    seasonal: tuple[int, int, int, int] | None = None
    errors: Literal["robust", "classical"] = "robust"

    @field_validator("order", mode="before")
    @classmethod
    def _check_order(cls, value: Any) -> Any:
        if isinstance(value, str) and value == "auto":
            return value
        limits = {"p": (0, 5), "d": (0, 2), "q": (0, 5)}
        return _whole_numbers(value, limits, '[p, d, q], such as [1, 1, 1], or as "auto"')

    @field_validator("seasonal", mode="before")
    @classmethod
    def _check_seasonal(cls, value: Any) -> Any:
        if value is None:
            return None
        limits = {"P": (0, 2), "D": (0, 1), "Q": (0, 2), "s": (2, 65)}
        ar, d, ma, period = _whole_numbers(value, limits, "[P, D, Q, s], such as [1, 0, 1, 5]")
        if (reach := max(ar, ma) * period) > 65:
            raise ValueError(f"P·s and Q·s may reach back 65 trading days, not {reach}")
        return ar, d, ma, period

    @field_validator("exog", mode="before")
    @classmethod
    def _check_exog(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and all(isinstance(term, str) for term in value):
            value = " + ".join(value) or None
        if isinstance(value, str):
            formula = parse(f"ret ~ {value}")
            if not formula.predictive:
                raise ValueError(
                    "each term must be known a trading day ahead: lag it, as in lag(ret[MSFT])"
                )
            if not formula.intercept:
                raise ValueError("to leave out the constant, set drift = false")
        return value

    @property
    def regression(self) -> Formula | None:
        return None if self.exog is None else parse(f"ret ~ {self.exog}")

    def steps(self, horizons: Ints) -> int:
        return int(max(horizons))

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        formula = self.regression
        exog = [term.name for term in formula.terms] if formula else []
        p, d, q = (AUTO_ORDER, 0, AUTO_ORDER) if self.order == "auto" else self.order
        widest = Order(p, d, q, self.drift and d < 2, *(self.seasonal or ()))
        windows = self._windows(panel, origins, self.steps(horizons), len(exog))
        width = int(windows.sizes[origins.detailed].max(initial=0))
        fits = Fits.blank(widest.terms(exog), origins, len(horizons), width)
        fits = replace(fits, loglik=np.full(len(fits.n), np.nan))
        fits.status[:] = Status.TOO_SHORT
        fits.n[:] = windows.sizes[origins.detailed]
        self._fill(
            fits, widest, np.flatnonzero(widest.suits(windows)), None, windows, horizons, exog
        )
        return fits

    def _windows(self, panel: Panel, origins: Origins, steps: int, exog: int) -> "Windows":
        """Close up the gaps, and find each origin's window in what is left."""
        from lagbook.kernels.arima import Windows

        complete = np.isfinite(panel.ret)
        regressors = np.empty((len(complete), exog))
        future = np.empty((len(origins.rows), steps, exog))
        if exog:
            assert panel.design is not None
            regressors[1:] = panel.design[:-1, 0]
            regressors[panel.offsets[:-1][np.diff(panel.offsets) > 0]] = np.nan
            complete &= np.isfinite(regressors).all(axis=1)
            ahead = panel.design[origins.rows, :steps]
            future[:] = np.where(np.isfinite(ahead), ahead, np.nan)
        kept = np.flatnonzero(complete)
        ticker = np.searchsorted(panel.offsets, origins.rows, side="right") - 1
        ends = np.searchsorted(kept, origins.rows, side="right")
        with np.errstate(divide="ignore", invalid="ignore"):
            anchors = np.log(panel.price[origins.rows])
        return Windows(
            ret=panel.ret[kept],
            regressors=np.ascontiguousarray(regressors[kept].T),
            ends=ends,
            sizes=np.minimum(ends - np.searchsorted(kept, panel.offsets[ticker]), self.window),
            anchors=anchors,
            tickers=ticker,
            future=future,
            detailed=origins.detailed,
        )

    def _fill(
        self,
        fits: Fits,
        order: Order,
        chosen: Ints,
        starts: Floats | None,
        windows: "Windows",
        horizons: Ints,
        exog: list[str],
    ) -> None:
        """Fit one order at the chosen origins, and enter the results in `fits`."""
        assert fits.loglik is not None
        found, details = order.fit(windows, chosen, starts, detail=True)
        fits.status[chosen] = np.select(
            [found.loglik == np.inf, found.loglik == -np.inf, np.isnan(found.forecast).any(axis=1)],
            [Status.CONSTANT, Status.NO_CONVERGENCE, Status.NO_FORECAST],
            Status.OK,
        )
        fits.forecast[chosen] = found.forecast[:, horizons - 1]

        detailed = windows.detailed[chosen]
        rows = (np.cumsum(windows.detailed) - 1)[chosen[detailed]]
        cells = np.ix_(rows, [fits.terms.index(term) for term in order.terms(exog)])
        std_error = _standard_errors(details, robust=self.errors == "robust")
        identified = np.isfinite(std_error)
        identified[:, order.drift + len(exog) :] &= ~_cancelling(order, found.factors[detailed])
        fits.used[rows] = False
        fits.used[cells] = True
        fits.estimate[cells] = details.estimate
        fits.std_error[cells] = std_error
        fits.identified[cells] = identified
        fits.n[rows] -= order.rows_lost
        fits.residuals[rows, : details.residuals.shape[1]] = details.residuals
        fits.tss[rows] = details.tss
        fits.parameters[rows] = np.isfinite(details.estimate).sum(axis=1)
        loglik = found.loglik[detailed]
        fits.loglik[rows] = np.where(np.isfinite(loglik), loglik, np.nan)


def _standard_errors(details: "Details", robust: bool) -> Floats:
    """From the inverse Hessian or the sandwich. NaN where the likelihood has no curvature."""
    hessian = np.nan_to_num(details.hessian + details.hessian.mT, posinf=0, neginf=0) / 2
    size = np.sqrt(np.abs(hessian.diagonal(axis1=1, axis2=2)))
    size[size == 0] = 1
    scale = size[:, :, None] * size[:, None, :]
    covariance = np.linalg.pinv(hessian / scale, rtol=1e-12, hermitian=True) / scale
    if robust:
        covariance = covariance @ details.outer @ covariance
    variance = ((covariance @ details.jacobian) * details.jacobian).sum(axis=1)
    return np.sqrt(np.where((variance > 0) & np.isfinite(details.estimate), variance, np.nan))


def _cancelling(order: Order, factors: Floats) -> Bools:
    """(fits, ARMA terms) true for both factors of a pair, plain or seasonal, that share a root."""
    roots = order.inverse_roots(factors)
    shared = [
        (np.abs(ar[:, :, None] - ma[:, None, :]) < CANCELLING).any(axis=(1, 2))
        for ar, ma in (roots[:2], roots[2:])
    ]
    return np.repeat(np.column_stack(shared), [order.p + order.q, order.P + order.Q], axis=1)
