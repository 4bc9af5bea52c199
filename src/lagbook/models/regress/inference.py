"""What statsmodels says of a fit: the F test, errors by date, and tests of the residuals."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import special

from lagbook.models.base import Floats, Ints
from lagbook.models.regress.options import StandardErrors

_ROUNDING = 1e-12
"""Residuals this much smaller than the target are those of an exact fit."""


@contextmanager
def quietly() -> Iterator[None]:
    """statsmodels warns of what its results already show, as a NaN or a huge value."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def _covariance_settings(errors: StandardErrors, n: int, period: Ints | None) -> dict[str, Any]:
    """The arguments of `OLS.fit` for these errors. `period` is given if they go by date.

    Newey–West's errors then become Driscoll–Kraay's, which first add up the rows of each date.
    """
    if period is None:
        if errors == "hac":
            return {"cov_type": "HAC", "cov_kwds": {"maxlags": _lags(n)}}
        return {"cov_type": "HC3" if errors == "hc3" else "nonrobust"}
    dates, numbers = np.unique(period, return_inverse=True)
    if errors == "cluster":
        return {"cov_type": "cluster", "cov_kwds": {"groups": numbers}}
    # statsmodels' correction of the degrees of freedom would count the tickers, not the dates.
    how = {"time": numbers, "maxlags": _lags(len(dates)), "df_correction": False}
    return {"cov_type": "hac-groupsum", "cov_kwds": how}


def _lags(count: int) -> int:
    return int(4 * (count / 100) ** (2 / 9))


def fitted_ols(
    y: Any, design: Any, intercept: bool, errors: StandardErrors, period: Ints | None
) -> Any:
    """statsmodels' result, with p-values from t."""
    from statsmodels.regression.linear_model import OLS

    settings = _covariance_settings(errors, len(y), period)
    return OLS(y, design, hasconst=intercept).fit(use_t=True, **settings)


class LibraryOls:
    """statsmodels' fit on an orthogonal basis of the terms, so that their scales cost no digits."""

    def __init__(
        self, y: Floats, x: Floats, intercept: bool, errors: StandardErrors, period: Ints | None
    ) -> None:
        """The columns of `x` are independent. `period` is given if the errors go by date."""
        self._x, self._intercept = x, intercept
        self._dates = None if period is None else np.unique(period, return_inverse=True)[1]
        design = np.column_stack([np.ones((len(y), int(intercept))), x])
        self._basis, triangle = np.linalg.qr(design)
        self._to_terms = np.linalg.inv(triangle)
        if intercept:
            self._basis[:, 0] = self._basis[0, 0]  # so that statsmodels sees a constant
        with quietly():
            self._result = fitted_ols(y, self._basis, intercept, errors, period)

    @property
    def freedom(self) -> float:
        """With errors by date, there is a degree of freedom for each date but one."""
        return float(self._result.df_resid if self._dates is None else self._dates.max())

    def f_test(self) -> dict[str, float]:
        """That every slope is zero. With robust errors it is Wald's test."""
        slopes = self._x.shape[1]
        too_few_dates = self._dates is not None and slopes > self.freedom
        if too_few_dates or not slopes:
            return {}
        with quietly():
            f = float(self._result.f_test(np.eye(self._basis.shape[1])[-slopes:]).fvalue)
        return {"f": f, "f_p": float(special.fdtrc(slopes, self.freedom, f))}

    def errors_by_date(self) -> Floats:
        """NaN for a term that one date decides, since no other date can measure its error."""
        covariance = self._to_terms @ self._result.cov_params() @ self._to_terms.T
        errors = np.sqrt(np.abs(np.diag(covariance)))
        assert self._dates is not None
        leverage = np.bincount(self._dates, np.vecdot(self._basis, self._basis))
        for date in np.flatnonzero(leverage > 1 - 1e-8):
            rows = self._basis[self._dates == date]
            shares, directions = np.linalg.eigh(rows.T @ rows)
            alone = self._to_terms @ directions[:, shares > 1 - 1e-8]
            errors[np.vecdot(alone, alone) > 1e-10 * self._unscaled_variances()] = np.nan
        return errors

    def variance_inflation(self) -> Floats:
        """Each estimate's variance over what it would be if the terms were uncorrelated.

        This is statsmodels' `variance_inflation_factor`, without its regression for each term.
        """
        spread = self._x - self._x.mean(axis=0) * self._intercept
        squares = np.concatenate([[np.nan] * self._intercept, np.vecdot(spread.T, spread.T)])
        return squares * self._unscaled_variances()

    def _unscaled_variances(self) -> Floats:
        return np.vecdot(self._to_terms, self._to_terms)


def residual_tests(y: Floats, residuals: Floats, x: Floats) -> dict[str, float]:
    """Whether the residuals are correlated, vary in size with the terms `x`, or are not normal."""
    from statsmodels.stats.diagnostic import het_breuschpagan
    from statsmodels.stats.stattools import durbin_watson, jarque_bera

    names = ("durbin_watson", "breusch_pagan", "breusch_pagan_p", "jarque_bera", "jarque_bera_p")
    tests = dict.fromkeys(names, np.nan)
    if np.abs(residuals).max() <= _ROUNDING * np.abs(y).max():
        return tests
    residuals = residuals / np.abs(residuals).max()
    x = x[:, np.ptp(x, axis=0) > 0]
    with quietly():
        tests["durbin_watson"] = durbin_watson(residuals)
        tests["jarque_bera"], tests["jarque_bera_p"], *_ = jarque_bera(residuals)
        if 0 < x.shape[1] < len(y) - 1:
            design = np.column_stack([np.ones(len(y)), (x - x.mean(axis=0)) / x.std(axis=0)])
            found = het_breuschpagan(residuals, design)
            tests["breusch_pagan"], tests["breusch_pagan_p"] = found[:2]
    return {name: float(value) for name, value in tests.items()}
