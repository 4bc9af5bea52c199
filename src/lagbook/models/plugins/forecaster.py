"""A class with `forecast(history, horizons)`, which sees one ticker's window as a frame."""

import re
from dataclasses import dataclass, replace

import numpy as np

from lagbook.models.base import MIN_ROWS, Bools, Fits, Floats, Ints, Origins, Panel, Status
from lagbook.models.linear import RowWindows
from lagbook.models.plugins.base import Description, PlugIn, UsersClass, with_details
from lagbook.models.plugins.batches import answers_of, runs_of, statuses
from lagbook.models.plugins.calls import Caller, NotMade, Recipe, coefficients_of
from lagbook.models.smoothing import smoothed
from lagbook.models.targets import OfOneSeries
from lagbook.variables import BAR, BUILT_IN, DERIVED

OWN_BAR = (*DERIVED, "overnight", *BAR)
"""The variables that every history has."""


@dataclass(frozen=True)
class Histories:
    """One ticker's rows, and the window lo:hi of each origin."""

    ticker: str
    day: Ints
    columns: dict[str, Floats]
    lo: Ints
    hi: Ints
    detailed: Bools
    horizons: Ints

    def run(self, caller: Caller) -> list[tuple[Floats, Description | None] | NotMade]:
        import pandas as pd

        dates = self.day.astype("datetime64[D]").astype("datetime64[us]")
        frame = pd.DataFrame({"ticker": self.ticker, "date": dates, **self.columns}).copy()
        answers: list[tuple[Floats, Description | None] | NotMade] = []
        for lo, hi, detailed in zip(self.lo, self.hi, self.detailed, strict=True):
            history = frame.iloc[lo:hi].copy()
            history.index = pd.DatetimeIndex(dates[lo:hi].copy())
            try:
                instance = caller.new()
                count, horizons = len(self.horizons), self.horizons.copy()
                values = caller.numbers(count, instance.forecast, history, horizons)
            except NotMade as failure:
                answers.append(failure)
            else:
                detail = Description(hi - lo, coefficients_of(instance, [])) if detailed else None
                answers.append((values, detail))
        return answers


class Forecaster(PlugIn, OfOneSeries):
    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        assert panel.day is not None
        series = self.series(panel)
        windows = RowWindows.of_series(series, panel, origins, self.window)
        fits = Fits.blank([], origins, len(horizons), 0)
        fits.status[:] = statuses(series[windows.starts], windows.lo, windows.hi, MIN_ROWS)
        columns = {"ret": panel.ret, "adj_close": panel.price, **panel.variables}
        columns |= {"target": series} if self.target else {}

        details: dict[int, Description | None] = {}
        wanted, owners = np.flatnonzero(fits.status == Status.OK), panel.owners(origins.rows)
        with self.running() as run:
            for places in runs_of(wanted, owners[wanted]):
                lo, hi = windows.lo[places], windows.hi[places]
                rows = windows.starts[lo[0] : hi[-1]]
                batch = Histories(
                    panel.tickers[owners[places[0]]], panel.day[rows],
                    {name: values[rows] for name, values in columns.items()},
                    lo - lo[0], hi - lo[0], origins.detailed[places], horizons,
                )  # fmt: skip
                for place, answer in zip(
                    places.tolist(), answers_of(run, batch, len(places)), strict=True
                ):
                    if isinstance(answer, NotMade):
                        fits.status[place], fits.reasons[place] = answer.status, answer.reason
                    else:
                        fits.forecast[place], details[place] = answer

        if self.needs_bands:  # its own errors would take hundreds of further calls for each origin
            plain = Origins(origins.rows, np.zeros_like(origins.detailed))
            fits = replace(fits, bands=smoothed(series, panel, plain, horizons, self.window).bands)
        fits = with_details(
            fits, [details.get(i) for i in np.flatnonzero(origins.detailed).tolist()]
        )
        return self.of_its_quantity(fits, panel, origins)


class UsersForecaster(UsersClass, Forecaster):
    columns: tuple[str, ...] = ()
    """Variables for `history` that the class's code does not spell out."""

    @property
    def variables(self) -> tuple[str, ...]:
        """Only those that the class mentions, so that an edit to another does not refit it."""
        mentioned = self._code.words | {*self.columns, *re.findall(r"\w+", str(self.params))}
        others = [
            entry.name
            for entry in (self._catalogue or BUILT_IN).entries
            if entry.numeric and (entry.name in mentioned or self._code.given is not None)
        ]
        return (*OWN_BAR, *sorted({*others} - {*OWN_BAR, "ticker", "date"}))

    def recipe(self) -> Recipe:
        return Recipe(self._code, self.params, ("forecast",))
