"""OLS, ridge and lasso on a formula."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np

from lagbook.models import error_bands
from lagbook.models.base import Errors, Fits, Floats, Ints, Origins, Panel, Status
from lagbook.models.linear import Estimator, Penalty
from lagbook.models.refits import Refits
from lagbook.models.targets import as_return
from lagbook.models.training import OnFormula, Training


class LinearOnFormula(OnFormula):
    @abstractmethod
    def estimator(self) -> Estimator: ...

    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        assert panel.design is not None
        formula, refits = self.regression, Refits.of(self, panel, origins)
        latest, price = panel.design[:, 0].T.take(origins.rows, 1).T, panel.price[origins.rows]
        row, term = np.unravel_index(np.flatnonzero(np.isnan(latest)), latest.shape)
        forecast = np.full((len(price), len(horizons)), np.nan)
        bands = np.full((*forecast.shape, 4), np.nan) if self.needs_bands else None
        for lead in self.leads(horizons):
            training = Training.of(self, panel, origins, refits, lead)
            wanted = refits.as_origins(in_detail=lead <= 1 and not self.pooled)
            solution = self.estimator().solve(training.fitted, formula.names, wanted, 0)
            if lead <= 1:
                fits = (
                    self._pooled_details(training, refits, panel) if self.pooled else solution.fits
                )
                status = solution.fits.status[refits.fit_of]
                status[training.newcomers] = Status.TOO_SHORT
            if lead in horizons:
                column = np.searchsorted(horizons, lead)
                beta, x = solution.beta.take(refits.fit_of, axis=0), latest.copy()
                x[row, term] = solution.means[refits.fit_of[row], 1 + term]
                value = beta[:, 0] + np.einsum("ij,ij->i", x, beta[:, 1:])
                forecast[:, column] = as_return(formula, value, price)
                if bands is not None:
                    bands[:, column] = error_bands.of_linear_fits(training.own, beta)[:, 0]
        return replace(fits, status=status, forecast=forecast, bands=bands, shared=refits.slots)

    def _pooled_details(self, training: Training, refits: Refits, panel: Panel) -> Fits:
        """The detailed fits one at a time, since each has the residuals of every ticker."""
        assert panel.day is not None
        estimator, windows, names = self.estimator(), training.fitted, self.regression.names
        wanted = refits.as_origins(in_detail=True)
        fits, rss = Fits.blank(names, wanted, 0, 0), np.zeros(refits.detailed.sum())
        for slot, number in enumerate(np.flatnonzero(refits.detailed)):
            only = slice(number, number + 1)
            window = replace(windows, lo=windows.lo[only], hi=windows.hi[only])
            one = estimator.solve(
                window, names, Origins(wanted.rows[only], wanted.detailed[only]), 0
            ).fits
            for name in (
                "n",
                "estimate",
                "std_error",
                "identified",
                "tss",
                "parameters",
                "penalty",
            ):
                getattr(fits, name)[slot] = getattr(one, name)[0]
            residuals, known = one.residuals[0], np.isfinite(one.std_error[0])
            rss[slot] = residuals @ residuals
            if known.any() and estimator.errors != "classical":
                rows = training.rows(windows.lo[number], windows.hi[number])
                x = training.table[rows]
                x[:, 0] = 1.0
                x = x[:, 1 - estimator.intercept :][:, known]
                fits.std_error[slot, known] = _clustered_errors(x, residuals, panel.day[rows])
        return replace(fits, rss=rss)


def _clustered_errors(x: Floats, residuals: Floats, day: Ints) -> Floats:
    """Standard errors that allow for tickers moving together on a date."""
    (n, k), x_scale = x.shape, np.sqrt(np.vecdot(x.T, x.T))
    x, date = x / x_scale, day - day.min()
    scores = np.array([np.bincount(date, column * residuals) for column in x.T])
    influence = np.linalg.pinv(x.T @ x, hermitian=True) @ scores
    dates = np.count_nonzero(np.bincount(date))
    correction = np.divide(dates, dates - 1) * (n - 1) / (n - k)
    return np.sqrt(correction * np.vecdot(influence, influence)) / x_scale


class Ols(LinearOnFormula):
    kind: Literal["ols"] = "ols"
    errors: Errors = "hc3"

    def estimator(self) -> Estimator:
        return Estimator(errors=self.errors, intercept=self.regression.intercept)


class Penalised(LinearOnFormula):
    kind: Literal["ridge", "lasso"]
    penalty: Penalty = "auto"

    def estimator(self) -> Estimator:
        return Estimator(self.kind, self.penalty, intercept=self.regression.intercept)
