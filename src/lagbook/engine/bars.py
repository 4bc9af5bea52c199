"""The rows that the engine counts, and their tickers and days."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lagbook.engine.inputs import Inputs
from lagbook.kernels.hours import Hours
from lagbook.models.base import Floats, Ints, owners_of
from lagbook.models.tables import Table


@dataclass(frozen=True)
class Bars:
    """The rows of all the tickers, end to end. Days are counted from 1970."""

    tickers: Sequence[str]
    offsets: Ints
    day: Ints
    price: Floats
    calendar_of: Sequence[str]
    """Each ticker's calendar."""
    hours: Mapping[str, Hours]

    @classmethod
    def read(cls, inputs: Inputs) -> "Bars":
        tickers = sorted(inputs.members)
        rows = inputs.rows(tickers, ["adj_close"])
        calendar_of = [inputs.members[ticker].calendar for ticker in tickers]
        hours = {name: inputs.hours(name) for name in set(calendar_of)}
        return cls(tickers, rows.offsets, rows.day, rows.columns["adj_close"], calendar_of, hours)

    def owners(self, rows: Ints) -> Ints:
        """The number of each row's ticker."""
        return owners_of(rows, self.offsets)

    def targets(self, series: Ints, day: Ints, horizon: Ints) -> Ints:
        """The day that lies so many trading days after each, by its ticker's own calendar."""
        if len(self.hours) == 1:
            return self.hours[self.calendar_of[0]].after(day, horizon)
        found = np.empty_like(day)
        for name, hours in self.hours.items():
            own = (np.array(self.calendar_of, object) == name)[series]
            found[own] = hours.after(day[own], horizon[own])
        return found

    def dated(self, table: Table) -> Table:
        """A model's table with `series` and `origin` in the place of `row`.

        Forecasts also get `target` and `origin_close`.
        """
        rows = table["row"]
        dated: Table = {"series": self.owners(rows), "origin": self.day[rows]}
        dated |= {name: values for name, values in table.items() if name != "row"}
        if "horizon" in table:
            dated["target"] = self.targets(dated["series"], dated["origin"], table["horizon"])
            dated["origin_close"] = self.price[rows]
        return dated
