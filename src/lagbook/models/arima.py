"""ARIMA on the log price or another series: its settings, its windows and its table of results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import field_validator

from lagbook.errors import InputError
from lagbook.formula import Formula, parse
from lagbook.models.arima_auto import choose_orders
from lagbook.models.arima_bands import bands_of
from lagbook.models.arima_inference import cancelling, standard_errors
from lagbook.models.arima_order import MAX_ORDER, Order
from lagbook.models.base import Bools, Fits, Floats, Ints, Origins, Panel, Status
from lagbook.models.targets import OfOneSeries, changes, newest_values

if TYPE_CHECKING:
    from lagbook.kernels.arima import Details, Found, Windows

MAX_SEASONAL_LAG = 65
"""A quarter of trading days. The cost of a fit grows with the square of the longest lag."""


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


class Arima(OfOneSeries):
    """Regression with seasonal ARMA errors on the differenced series, by exact likelihood."""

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
        limits = {"p": (0, MAX_ORDER), "d": (0, 2), "q": (0, MAX_ORDER)}
        return _whole_numbers(value, limits, '[p, d, q], such as [1, 1, 1], or as "auto"')

    @field_validator("seasonal", mode="before")
    @classmethod
    def _check_seasonal(cls, value: Any) -> Any:
        if value is None:
            return None
        limits = {"P": (0, 2), "D": (0, 1), "Q": (0, 2), "s": (2, MAX_SEASONAL_LAG)}
        ar, d, ma, period = _whole_numbers(value, limits, "[P, D, Q, s], such as [1, 0, 1, 5]")
        if (lag := max(ar, ma) * period) > MAX_SEASONAL_LAG:
            raise ValueError(f"P·s and Q·s may be at most {MAX_SEASONAL_LAG}, not {lag}")
        return ar, d, ma, period

    @field_validator("exog", mode="before")
    @classmethod
    def _check_exog(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and all(isinstance(term, str) for term in value):
            value = " + ".join(value) or None
        if isinstance(value, str) and not parse(f"ret ~ {value}").intercept:
            raise ValueError("to leave out the constant, set drift = false")
        return value

    def check_formula(self) -> None:
        super().check_formula()
        if self.regression and not self.regression.predictive:
            raise InputError(
                "exog: each term must be known a trading day ahead: lag it, as in lag(ret[MSFT])"
            )

    @property
    def regression(self) -> Formula | None:
        if self.exog is None:
            return super().regression
        return self.parsed(f"{self.target or 'ret'} ~ {self.exog}")

    def steps(self, horizons: Ints) -> int:
        return int(max(horizons)) if self.exog else 1

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        formula = self.regression
        exog = [term.name for term in formula.terms] if formula else []
        p, d, q = (MAX_ORDER, 0, MAX_ORDER) if self.order == "auto" else self.order
        widest = Order(p, d, q, self.drift and d < 2, *(self.seasonal or ()))
        windows = self._windows(panel, origins, int(horizons[-1]), len(exog))
        sizes = windows.sizes[origins.detailed]
        fits = Fits.blank(widest.terms(exog), origins, len(horizons), sizes.max(initial=0))
        loglik, note = np.full(len(sizes), np.nan), np.full(len(sizes), None)
        fits.status[:], fits.n[:] = Status.TOO_SHORT, sizes
        bands = np.full((*fits.forecast.shape, 4), np.nan) if self.needs_bands else None
        slots = np.cumsum(origins.detailed) - 1

        for order, chosen, found, details in self._fit_orders(widest, windows):
            fits.status[chosen] = np.select(
                [found.loglik == np.inf, found.loglik == -np.inf],
                [Status.CONSTANT, Status.NO_CONVERGENCE],
                Status.OK,
            )
            fits.forecast[chosen] = found.forecast[:, horizons - 1]
            if bands is not None:
                bands[chosen] = bands_of(order, windows, chosen, found.angles, horizons)
            detailed = origins.detailed[chosen]
            rows = slots[chosen[detailed]]
            columns = np.array([fits.terms.index(term) for term in order.terms(exog)], np.int64)
            cells = np.ix_(rows, columns)
            std_error = standard_errors(details, robust=self.errors == "robust")
            fits.used[rows] = False
            fits.used[cells] = True
            fits.estimate[cells] = details.estimate
            fits.std_error[cells] = std_error
            fits.identified[cells] = np.isfinite(std_error) & ~cancelling(order, details.estimate)
            fits.n[rows] -= order.rows_lost
            fits.residuals[rows, : details.residuals.shape[1]] = details.residuals
            fits.tss[rows] = details.tss
            fits.parameters[rows] = np.isfinite(details.estimate).sum(axis=1)
            loglik[rows], note[rows] = found.loglik[detailed], str(order)

        note[np.isinf(loglik)], loglik[np.isinf(loglik)] = None, np.nan
        fits = replace(fits, loglik=loglik, note=note.tolist(), bands=bands)
        if self.target is not None:
            fits.forecast[:] += windows.anchors[:, None]
        return self.of_its_quantity(fits, panel, origins)

    def _fit_orders(
        self, widest: Order, windows: "Windows"
    ) -> Iterator[tuple[Order, Ints, "Found", "Details"]]:
        """Each order in use, the origins where it is, and its fits there."""
        if self.order == "auto":
            apart = windows._replace(tickers=np.arange(len(windows.ends)))
            for order, chosen, angles in choose_orders(widest, windows):
                yield order, chosen, *order.fit(apart, chosen, angles[:, None], tolerance=np.inf)
        else:
            for screened in (False, True):
                chosen = np.flatnonzero(
                    widest.suits(windows) & (widest.screens(windows) == screened)
                )
                if len(chosen):
                    starts = widest.starts(screened)[None]
                    yield widest, chosen, *widest.fit(windows, chosen, starts, screened=screened)

    def _windows(self, panel: Panel, origins: Origins, steps: int, exog: int) -> "Windows":
        """Close up the gaps, and find each origin's window in what is left."""
        from lagbook.kernels.arima import Windows

        regressors = np.empty((exog, len(panel.ret)))
        future = np.empty((len(origins.rows), steps, exog))
        if panel.design is not None and exog:
            regressors[:] = [panel.shifted(column, -1) for column in panel.design[:, 0].T]
            future[:] = panel.future(origins.rows, steps)
        complete, moves = np.asarray(np.isfinite(regressors).all(axis=0)), panel.ret
        if self.target is not None:
            moves = changes(np.where(complete, self.series(panel), np.nan), panel)
        kept = np.isfinite(moves) & complete
        gaps, tickers = np.flatnonzero(~kept), panel.owners(origins.rows)
        bounds = np.array([panel.offsets[tickers], origins.rows + 1])
        firsts, ends = bounds - np.searchsorted(gaps, bounds)
        return Windows(
            ret=moves[kept],
            regressors=regressors.compress(kept, axis=1) if exog else np.empty((0, 0)),
            ends=ends,
            sizes=np.minimum(ends - firsts, self.window),
            anchors=self._levels(panel, origins, complete),
            tickers=tickers,
            future=future,
            detailed=np.array(origins.detailed),
        )

    def _levels(self, panel: Panel, origins: Origins, complete: Bools) -> Floats:
        """The level that each origin's forecast sets out from."""
        if self.target is None:
            price = panel.price[origins.rows]
            if not (price > 0).all():
                price = newest_values(np.where(panel.price > 0, panel.price, np.nan), origins.rows)
            return np.log(price)
        return newest_values(np.where(complete, self.series(panel), np.nan), origins.rows)
