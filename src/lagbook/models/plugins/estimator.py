"""A class with `fit(X, y)` and `predict(X)`, which sees the rows of a formula."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lagbook.models import error_bands
from lagbook.models.base import MIN_ROWS, Bools, Fits, Floats, Ints, Origins, Panel, Status
from lagbook.models.plugins.base import Description, PlugIn, UsersClass, with_details
from lagbook.models.plugins.batches import answers_of, runs_of, statuses
from lagbook.models.plugins.calls import Caller, NotMade, Recipe, coefficients_of
from lagbook.models.plugins.process import RunBatch
from lagbook.models.refits import Refits
from lagbook.models.targets import as_return
from lagbook.models.training import OnFormula, Training

HELD_OUT = 250
"""Rows per ticker, and at most a third of them, on which a second fit's errors give the bands."""


@dataclass(frozen=True)
class OneFit:
    lo: int
    hi: int
    """Its rows in the batch's table."""
    latest: list[Floats]
    """The terms to predict from, one array for each closing instant. A later row holds an earlier
    one's outcome, so the class never sees the two together."""
    held_out: int
    detailed: bool


@dataclass(frozen=True)
class Predicted:
    predictions: list[Floats | NotMade]
    errors: Floats
    """On the rows held out."""
    detail: Description | None


@dataclass(frozen=True)
class Regressions:
    """One ticker's fits, or one pooled fit."""

    table: Floats
    """(rows, 1 + terms) the target first."""
    terms: list[str]
    intercept: bool
    fits: list[OneFit] = field(default_factory=list)

    def run(self, caller: Caller) -> list[Predicted | NotMade]:
        answers: list[Predicted | NotMade] = []
        for one in self.fits:
            try:
                answers.append(self._answer(caller, one))
            except NotMade as failure:
                answers.append(failure)
        return answers

    def _answer(self, caller: Caller, one: OneFit) -> Predicted:
        rows = self.table[one.lo : one.hi]

        def fitted(rows: Floats) -> Any:
            instance = caller.new()
            caller.call(instance.fit, rows[:, 1:].copy(), rows[:, 0].copy())
            return instance

        def errors(instance: Any, rows: Floats) -> Floats:
            return rows[:, 0] - caller.numbers(len(rows), instance.predict, rows[:, 1:].copy())

        instance, predictions = fitted(rows), list[Floats | NotMade]()
        gaps = any(np.isnan(x).any() for x in one.latest)
        means = rows[:, 1:].mean(axis=0) if gaps else 0.0
        for x in one.latest:
            try:
                known = np.where(np.isnan(x), means, x)
                predictions.append(caller.numbers(len(x), instance.predict, known))
            except NotMade as failure:
                predictions.append(failure)

        detail, unseen = None, np.empty(0)
        if one.detailed:
            offered, rss = coefficients_of(instance, self.terms), np.nan
            if not self.intercept and offered.get("intercept", (0,))[0] == 0:
                offered.pop("intercept", None)
            with suppress(NotMade):
                rss = np.square(errors(instance, rows)).sum()
            tss = np.square(rows[:, 0] - self.intercept * rows[:, 0].mean()).sum()
            detail = Description(len(rows), offered, rss, tss)
        if one.held_out:
            unseen = errors(fitted(rows[: -one.held_out]), rows[-one.held_out :])
        return Predicted(predictions, unseen, detail)


class Estimating(PlugIn, OnFormula):
    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        fits = Fits.blank([], origins, len(horizons), 0)
        if self.needs_bands:
            fits = replace(fits, bands=np.full((*fits.forecast.shape, 4), np.nan))
        walk = _Walk(self, panel, origins, Refits.of(self, panel, origins), fits)
        with self.running() as run:
            for lead in self.leads(horizons):
                walk.fit_all(
                    run, lead, int(np.searchsorted(horizons, lead)) if lead in horizons else None
                )
        forecast = as_return(self.regression, fits.forecast, panel.price[origins.rows, None])
        details = [
            walk.details.get(number) for number in np.flatnonzero(walk.refits.detailed).tolist()
        ]
        return replace(with_details(fits, details), forecast=forecast, shared=walk.refits.slots)


@dataclass(frozen=True)
class _Walk:
    """Turns the fits that some origins need into batches, and fills `fits` from the answers."""

    model: Estimating
    panel: Panel
    origins: Origins
    refits: Refits
    fits: Fits
    details: dict[int, Description | None] = field(default_factory=dict)
    """By the fit's number."""

    def fit_all(self, run: RunBatch, lead: int, column: int | None) -> None:
        """The fits of one horizon, whose forecasts go in this column, if they are wanted."""
        training = Training.of(self.model, self.panel, self.origins, self.refits, lead)
        windows, formula = training.fitted, self.model.regression
        least_rows = max(MIN_ROWS, windows.regressors + 10)
        status = statuses(windows.values[windows.starts], windows.lo, windows.hi, least_rows)
        status = status[self.refits.fit_of]
        if lead <= 1:
            self.fits.status[:] = np.where(training.newcomers, Status.TOO_SHORT, status)
        wanted = (status == Status.OK) & (self.fits.status == Status.OK)
        users = self._users(wanted & (column is not None or self.origins.detailed))
        numbers = np.array(list(users), np.int64)
        keys = numbers if self.model.pooled else self.panel.owners(self.refits.cut_offs[numbers])

        terms = [term.name for term in formula.terms]
        for together in runs_of(numbers, keys):
            first = windows.lo[together[0]]
            rows = training.rows(first, windows.hi[together[-1]])
            batch, owners = (
                Regressions(training.table[rows], terms, formula.intercept),
                self.panel.owners(rows),
            )
            for number in together.tolist():
                lo, hi = windows.lo[number] - first, windows.hi[number] - first
                batch.fits.append(
                    self._one_fit(number, lo, hi, users[number], owners, lead, column)
                )
            answers = answers_of(run, batch, len(together))
            for number, one, answer in zip(together.tolist(), batch.fits, answers, strict=True):
                self._take(number, users[number], answer, column)
                if one.held_out and column is not None and isinstance(answer, Predicted):
                    held = owners[one.hi - one.held_out : one.hi]
                    self._band(np.concatenate(users[number]), answer.errors, held, column)

    def _users(self, wanted: Bools) -> dict[int, list[Ints]]:
        """For each fit, the places of the origins that use it, grouped by closing instant."""
        assert self.panel.closes_at is not None
        places, fit_of = np.flatnonzero(wanted), self.refits.fit_of
        closes = self.panel.closes_at[self.origins.rows]
        places = places[np.lexsort((closes[places], fit_of[places]))]
        return {
            int(fit_of[group[0]]): runs_of(group, closes[group]) if len(group) > 1 else [group]
            for group in runs_of(places, fit_of[places])
        }

    def _one_fit(
        self,
        number: int,
        lo: int,
        hi: int,
        users: list[Ints],
        owners: Ints,
        lead: int,
        column: int | None,
    ) -> OneFit:
        assert self.panel.design is not None
        latest, held_out = [], 0
        if column is not None:
            latest = [self.panel.design[self.origins.rows[places], 0] for places in users]
            if self.fits.bands is not None:
                tickers = np.count_nonzero(np.bincount(owners[lo:hi]))
                held_out = min(HELD_OUT * int(tickers), (hi - lo) // 3)
        return OneFit(lo, hi, latest, held_out, lead <= 1 and bool(self.refits.detailed[number]))

    def _take(
        self, number: int, users: list[Ints], answer: Predicted | NotMade, column: int | None
    ) -> None:
        if isinstance(answer, Predicted) and answer.detail:
            self.details[number] = answer.detail
        results = [answer] * len(users) if isinstance(answer, NotMade) else answer.predictions
        for places, result in zip(users, results, strict=False):
            if isinstance(result, NotMade):
                self.fits.status[places] = result.status
                self.fits.reasons.update(dict.fromkeys(places.tolist(), result.reason))
            else:
                self.fits.forecast[places, column] = result

    def _band(self, places: Ints, errors: Floats, owners: Ints, column: int) -> None:
        """Each origin's band from its own ticker's errors, or from all if those are few."""
        assert self.fits.bands is not None
        tickers = self.panel.owners(self.origins.rows[places])
        for ticker in np.unique(tickers):
            own = errors[owners == ticker]
            own = own if len(own) >= MIN_ROWS else errors
            band = error_bands.of_errors(own[None], np.array([len(own)]))
            self.fits.bands[places[tickers == ticker], column] = band[0, 0]


class UsersEstimator(UsersClass, Estimating):
    def recipe(self) -> Recipe:
        offered = {} if self.regression.intercept else {"fit_intercept": False}
        return Recipe(self._code, self.params, ("fit", "predict"), offered)
