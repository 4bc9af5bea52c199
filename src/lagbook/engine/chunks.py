"""The unit of fitting: some tickers' arrays, and the origins that each model needs.

A chunk holds no path and no connection, so it can go to a worker on another machine.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lagbook.models.base import Ints, Model, Origins, Panel
from lagbook.models.tables import Tables, not_made, run_model, stacked


@dataclass(frozen=True)
class Job:
    model: Model
    panel: Panel
    origins: Origins
    rows: Ints
    """Where the origins stand among the rows of all the tickers."""

    def fit(self, horizons: Ints) -> Tables:
        tables = stacked(list(_guarded(self.model, self.panel, self.origins, horizons, 0)))
        among_all = np.empty(len(self.panel.ret), np.int64)
        among_all[self.origins.rows] = self.rows
        for table in (tables.fits, tables.coefficients, tables.forecasts):
            table["row"] = among_all[table["row"]]
        return tables


def _guarded(
    model: Model, panel: Panel, origins: Origins, horizons: Ints, first_row: int
) -> Iterator[Tables]:
    """If the model raises, find the tickers that it raises for by halving, and fit the others."""
    if not len(origins.rows):
        return
    try:
        yield run_model(model, panel, origins, horizons, first_row)
    except Exception as error:
        count = len(panel.offsets) - 1
        if count == 1 or model.pooled:
            reason = f"the model raised {type(error).__name__}: {error}".splitlines()[0]
            yield not_made(origins.rows + first_row, "failed", "raised", reason)
            return
        for first, end in ((0, count // 2), (count // 2, count)):
            lo, hi = panel.offsets[[first, end]]
            part = panel.part(first, end)
            yield from _guarded(model, part, origins.within(lo, hi), horizons, first_row + lo)


class Fitted:
    """Each model's tables, with `row` counted over all the tickers.

    Neither this nor Chunk is a dataclass, whose arrays Prefect would search for futures.
    """

    def __init__(self, tables: dict[str, Tables], waiting: dict[str, Ints]) -> None:
        self.tables, self.waiting = tables, waiting

    def __repr__(self) -> str:
        forecasts = sum(len(tables.forecasts["row"]) for tables in self.tables.values())
        failed = sum((tables.fits["status"] == "failed").sum() for tables in self.tables.values())
        return f"{forecasts:,} forecasts from {len(self.tables)} models; {failed:,} fits failed."


class Chunk:
    def __init__(self, jobs: dict[str, Job], horizons: Ints, waiting: dict[str, Ints]) -> None:
        """`waiting` has each model's origins that must wait for another ticker's bar."""
        self.jobs, self.horizons, self.waiting = jobs, horizons, waiting

    def fit(self) -> Fitted:
        return Fitted({key: job.fit(self.horizons) for key, job in self.jobs.items()}, self.waiting)
