"""The unit of fitting: some tickers' arrays, and the origins that each model needs.

A chunk holds no path and no connection, so it can go to a worker on another machine.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lagbook.models.base import Ints, Model, Origins, Panel
from lagbook.models.tables import Tables, run_model

MOST_ROWS = 500_000
MOST_ORIGINS = 40_000


@dataclass(frozen=True)
class Job:
    model: Model
    panel: Panel
    origins: Origins


class Chunk:
    """Not a dataclass, whose arrays Prefect would search for futures."""

    def __init__(self, jobs: dict[str, Job], horizons: Ints, first_row: int) -> None:
        """`first_row` is where the panels begin among all the workspace's rows."""
        self.jobs, self.horizons, self.first_row = jobs, horizons, first_row

    def fit(self) -> "Fitted":
        return Fitted(
            {
                name: run_model(job.model, job.panel, job.origins, self.horizons, self.first_row)
                for name, job in self.jobs.items()
            }
        )


class Fitted:
    """Each model's tables, with `row` counted over the whole workspace."""

    def __init__(self, tables: dict[str, Tables]) -> None:
        self.tables = tables


def spans(offsets: Ints, origins: Ints, at_least: int) -> Iterator[tuple[int, int]]:
    """Runs of tickers with about equal work, small enough to bound a worker's memory."""
    wanted = np.diff(np.searchsorted(origins, offsets))
    work = np.maximum(np.diff(offsets) / MOST_ROWS, wanted / MOST_ORIGINS) * (wanted > 0)
    pieces = max(at_least, int(np.ceil(work.sum())))
    piece = ((work.cumsum() - work / 2) / (work.sum() or 1) * pieces).astype(int)
    for number in np.unique(piece[wanted > 0]):
        members = np.flatnonzero((piece == number) & (wanted > 0))
        yield int(members[0]), int(members[-1]) + 1
