"""The rows that a regression is given, and the equation that is fitted to them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from lagbook.formula import Formula
from lagbook.formula.tree import error_at
from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.tables import Table


@dataclass(frozen=True)
class Sample:
    """A formula's columns on every row, NaN where missing. Tickers lie end to end."""

    y: Floats
    x: Floats
    price: Floats | None
    """The adjusted close, if the target implies a return."""
    in_fit: Bools
    in_test: Bools | None
    offsets: Ints
    """Ticker i has the rows offsets[i]:offsets[i + 1]."""
    day: Ints | None
    period: Ints | None
    """A number that the rows of one date share, and that rises with the date."""

    @cached_property
    def complete(self) -> Bools:
        return np.isfinite(self.y) & np.isfinite(self.x).all(axis=1)

    @cached_property
    def used(self) -> Bools:
        """The complete rows in the range of the fit."""
        return self.in_fit & self.complete

    @cached_property
    def owners(self) -> Ints:
        """The number of each row's ticker."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @property
    def pools_tickers(self) -> bool:
        return len(self.offsets) > 2

    @cached_property
    def is_panel(self) -> bool:
        """Whether several series are followed over the same dates."""
        if self.period is None or np.bincount(self.owners[self.used]).max(initial=0) < 2:
            return False
        return bool(1 < len(np.unique(self.period[self.used])) < self.used.sum())

    def a_row_earlier(self, values: Floats) -> Floats:
        moved = np.roll(values, 1)
        moved[self.offsets[:-1]] = np.nan
        return moved

    def dates(self, rows: Bools) -> dict[str, date | None]:
        """The first and last date of some rows."""
        if self.day is None:
            return {"first_date": None, "last_date": None}
        days = self.day[rows].astype("datetime64[D]")
        return {"first_date": days.min().item(), "last_date": days.max().item()}

    def require_rows(self, formula: Formula, least: int) -> None:
        n, in_range = int(self.used.sum()), int(self.in_fit.sum())
        if n >= least:
            return
        present = np.isfinite(np.column_stack([self.y, self.x])[self.in_fit]).sum(axis=0)
        scarcest = (formula.target, *formula.terms)[int(present.argmin())]
        message = (
            f"Too few rows: {n} of the {in_range} in range are complete, and this needs {least}. "
        )
        if present.min() < in_range:
            message += f"{scarcest.name} has a value on {present.min()}. "
        at = next((variable.at for variable in scarcest.variables), 0)
        raise error_at(formula.text, at, f"{message}Widen the dates or use fewer terms.")


@dataclass(frozen=True)
class Equation:
    """One fit. A sweep of penalties gives several."""

    fit: dict[str, Any]
    coefficients: Table
    rows: Bools
    """The rows of the sample that it was fitted to."""
    left_side: str
    predict: Callable[[Floats, Floats], Floats]
    """From the target and the terms of some rows, each row's value by the equation.

    Only a model of one series reads the target, and then only that of earlier rows.
    """
