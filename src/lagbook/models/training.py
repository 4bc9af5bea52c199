"""What every kind with a formula shares: its settings, and the rows that each fit may see."""

from dataclasses import dataclass

import numpy as np
from pydantic import field_validator

from lagbook.formula import Formula, parse
from lagbook.models.base import MIN_ROWS, Bools, Floats, Ints, Model, Origins, Panel
from lagbook.models.linear import RowWindows
from lagbook.models.refits import Refits


class OnFormula(Model):
    """Forecasts each horizon by a fit of its own. The one-day fit is the one reported."""

    formula: str = "ret ~ lag(ret) + lag(market) + lag(hl_range) + lag(rel_volume)"

    @field_validator("formula")
    @classmethod
    def _check_syntax(cls, text: str) -> str:
        parse(text)
        return text

    @property
    def regression(self) -> Formula:
        return self.parsed(self.formula)

    def leads(self, horizons: Ints) -> list[int]:
        """How many rows after its terms each fit's target is, the reported fit's first."""
        return sorted({1, *horizons.tolist()}) if self.forecasts else [0]


@dataclass(frozen=True)
class Training:
    """A formula's complete rows for one horizon."""

    table: Floats
    """(panel rows, 1 + terms) the target so many rows on, or its sum up to there; and the terms."""
    fitted: RowWindows
    """The rows of each fit."""
    own: RowWindows
    """For each origin, its own ticker's rows that are complete by then."""

    @classmethod
    def of(
        cls, model: OnFormula, panel: Panel, origins: Origins, refits: Refits, lead: int
    ) -> "Training":
        from lagbook.kernels.training_rows import fill_table

        assert panel.design is not None and panel.target is not None
        rows, width = len(panel.target), 1 + panel.design.shape[2]
        days = lead if model.regression.forecasts in ("return", "change") else 1
        table, complete = np.empty((rows, width)), np.empty(rows, np.int64)
        terms = np.ascontiguousarray(panel.design[:, 0].T)
        count = fill_table(panel.target, terms, panel.offsets, lead, days, table, complete)
        starts, known_at = complete[:count] * width, complete[:count] + lead

        def ending(at: Origins) -> RowWindows:
            return RowWindows.ending(
                table.ravel(), starts, width - 1,
                known_at=known_at, panel=panel, origins=at, window=model.window,
            )  # fmt: skip

        own = ending(origins)
        if model.pooled:
            pool, lo, hi = _pool(panel, known_at, refits.cut_offs, model.window)
            return cls(table, RowWindows(own.values, (pool - lead) * width, width - 1, lo, hi), own)
        daily = model.refit == "daily"
        return cls(table, own if daily else ending(refits.as_origins(in_detail=False)), own)

    @property
    def newcomers(self) -> Bools:
        """(origins,) where the ticker has too few rows of its own, even for a pooled fit."""
        return self.own.hi - self.own.lo < MIN_ROWS

    def rows(self, lo: int, hi: int) -> Ints:
        """The panel's rows at these places of `fitted`."""
        return self.fitted.starts[lo:hi] // self.table.shape[1]


def _pool(panel: Panel, rows: Ints, cut_offs: Ints, window: int) -> tuple[Ints, Ints, Ints]:
    """All tickers' rows in the order of their closes, and each cut-off's last `window` dates."""
    assert panel.day is not None and panel.closes_at is not None
    rows = rows[np.argsort(panel.closes_at[rows], kind="stable")]
    hi = np.searchsorted(panel.closes_at[rows], cut_offs, side="right")
    day = np.maximum.accumulate(panel.day[rows])
    firsts = np.append(0, np.flatnonzero(np.diff(day)) + 1)
    return rows, firsts[np.maximum(np.searchsorted(firsts, hi) - window, 0)], hi
