"""The estimator that regressions, autoregressions and drift share."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from lagbook.models.base import MIN_ROWS, Bools, Errors, Fits, Floats, Ints, Origins, Panel, Status

Method = Literal["ols", "ridge", "lasso"]
Penalty = Annotated[float, Field(ge=0)] | Literal["auto"]
ReturnOrPrice = Literal["return", "price"]


@dataclass(frozen=True)
class RowWindows:
    """Rows of data, and which of them each fit uses.

    A row is `values[start : start + 1 + regressors]`, target first.
    Fit i uses the rows at `starts[lo[i]:hi[i]]`.
    """

    values: Floats
    starts: Ints
    regressors: int
    lo: Ints
    hi: Ints

    @classmethod
    def ending(
        cls, values: Floats, starts: Ints, regressors: int, *,
        known_at: Ints, panel: Panel, origins: Origins, window: int,
    ) -> "RowWindows":  # fmt: skip
        """Each origin's last `window` rows. `known_at` is the panel row that completes each."""
        hi = np.searchsorted(known_at, origins.rows, side="right")
        first = np.searchsorted(known_at, panel.offsets)[panel.owners(origins.rows)]
        return cls(values, starts, regressors, np.maximum(first, hi - window), hi)

    @classmethod
    def of_series(cls, series: Floats, panel: Panel, origins: Origins, window: int) -> "RowWindows":
        """Each origin's last `window` values of a series (rows,), without regressors."""
        present = np.flatnonzero(np.isfinite(series))
        return cls.ending(
            series, present, 0, known_at=present, panel=panel, origins=origins, window=window
        )

    @classmethod
    def whole(cls, y: Floats, x: Floats) -> "RowWindows":
        """One fit, on all of y (n,) and x (n, regressors)."""
        n, k = x.shape
        rows = np.column_stack([y, x]).ravel()
        return cls(rows, np.arange(n) * (k + 1), k, np.array([0]), np.array([n]))


@dataclass(frozen=True)
class Solution:
    fits: Fits
    """Complete but for the forecasts."""
    beta: Floats
    """(origins, 1 + regressors) intercept and slopes, NaN where the fit was not made."""
    means: Floats
    """(origins, 1 + regressors) training means of the target and the regressors."""
    covariance: Floats | None
    """(detailed fits made, terms, terms) for least squares."""


@dataclass(frozen=True)
class Estimator:
    method: Method = "ols"
    penalty: Penalty = "auto"
    errors: Errors = "hc3"
    intercept: bool = True
    order_by_bic: bool = False
    """Keep only as many leading regressors as BIC prefers."""
    least_rows: int | None = None
    """Overrides the usual minimum, and allows a constant target."""

    def solve(
        self, windows: RowWindows, terms: list[str], origins: Origins, horizons: int
    ) -> Solution:
        from lagbook.kernels import linear as kernel

        k, n = windows.regressors, windows.hi - windows.lo
        width = int(n[origins.detailed].max(initial=0))
        fits = Fits.blank(terms, origins, horizons, width)
        made = n >= (self.least_rows or max(MIN_ROWS, k + 10))
        method = {"ridge": kernel.RIDGE, "lasso": kernel.LASSO}.get(
            self.method, kernel.OLS_BY_BIC if self.order_by_bic else kernel.OLS
        )
        penalty = np.nan if self.method == "ols" or self.penalty == "auto" else float(self.penalty)
        found = [np.empty((made.sum(), columns)) for columns in (k + 1, k + 1, 4)]
        kernel.walk(
            windows.values, windows.starts, windows.lo[made], windows.hi[made],
            origins.detailed[made], int(self.intercept), method, penalty, *found,
        )  # fmt: skip
        beta, means, facts = (_spread(array, made) for array in found)

        fits.status[~made] = Status.TOO_SHORT
        if self.least_rows is None:
            fits.status[facts[:, 0] == 0] = Status.CONSTANT
        beta[fits.status != Status.OK] = np.nan
        fits.n[:] = n[origins.detailed]
        shown = origins.detailed & (fits.status == Status.OK)
        covariance = self._describe(
            windows, shown, beta[shown], facts[shown], fits, shown[origins.detailed]
        )
        return Solution(fits, beta, means, covariance)

    def _describe(
        self,
        windows: RowWindows,
        shown: Bools,
        beta: Floats,
        facts: Floats,
        fits: Fits,
        slots: Bools,
    ) -> Floats | None:
        """Write the shown windows' coefficients and residuals to their slots in `fits`."""
        from lagbook.kernels import linear as kernel

        count, terms, constant = len(beta), len(fits.terms), int(self.intercept)
        variance, order, penalty, freedom = facts.T
        data = (windows.values, windows.starts, windows.lo[shown], windows.hi[shown])
        residuals = np.zeros((count, fits.residuals.shape[1]))
        covariance = None
        if self.method == "ols":
            estimate, covariance = np.full((count, terms), np.nan), np.zeros((count, terms, terms))
            errors = get_args(Errors).index(self.errors)
            kernel.least_squares(
                *data, order.astype(np.int64), constant, errors, estimate, covariance, residuals
            )
            known = np.isfinite(estimate)
            spread = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
            fits.std_error[slots] = np.where(known, spread, np.nan)
            fits.identified[slots] = known
            fits.used[slots] = np.arange(terms) < order[:, None] + constant
            fits.parameters[slots] = known.sum(axis=1)
        else:
            kernel.residuals_of(*data, beta, residuals)
            estimate = beta[:, 1 - constant :]
            fits.parameters[slots] = freedom + constant
            fits.penalty[slots] = penalty
        fits.estimate[slots] = estimate
        fits.residuals[slots] = residuals
        fits.tss[slots] = variance * fits.n[slots]
        return covariance


def _spread(rows: Floats, where: Bools) -> Floats:
    """`rows` at the places marked, NaN elsewhere."""
    if where.all():
        return rows
    spread = np.full((len(where), rows.shape[1]), np.nan)
    spread[where] = rows
    return spread
