"""What every kind of model takes and gives."""

from abc import abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    from lagbook.formula import Formula

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Errors = Literal["classical", "hc3", "hac"]

MIN_ROWS = 30
"""A history shorter than the window is used whole, down to this many rows."""


class Status(IntEnum):
    """How a fit ended."""

    OK = 0
    TOO_SHORT = 1
    CONSTANT = 2
    NO_CONVERGENCE = 3
    NO_FORECAST = 4


@dataclass(frozen=True)
class Panel:
    """Several tickers end to end, oldest row first. Missing values are NaN."""

    offsets: Ints
    """(tickers + 1,) ticker i has rows offsets[i]:offsets[i + 1]."""
    ret: Floats
    """(rows,) daily log return."""
    price: Floats
    """(rows,) adjusted close."""
    target: Floats | None = None
    """(rows,) the left side of the model's formula."""
    design: Floats | None = None
    """(rows, steps, terms) the right side, without the intercept.

    For a predictive formula, design[r, j] holds the terms of the row j + 1 trading days after r,
    as far as they are known at r's close, and NaN where they are not. For an explanatory one,
    design[r, 0] holds the terms of row r itself.
    """

    def part(self, first: int, end: int) -> "Panel":
        """The returns and prices of tickers first:end."""
        rows = slice(self.offsets[first], self.offsets[end])
        return Panel(self.offsets[first : end + 1] - rows.start, self.ret[rows], self.price[rows])

    def owners(self, rows: Ints) -> Ints:
        """The ticker that each row belongs to."""
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def shifted(self, values: Floats, ahead: int) -> Floats:
        """Each row's value from `ahead` rows later in the same ticker, NaN past its ends."""
        moved = np.roll(values, -ahead)
        reach = np.arange(min(ahead, 0), max(ahead, 0))
        crossing = (self.offsets[:, None] - 1 - reach).ravel()
        moved[crossing[(crossing >= 0) & (crossing < len(values))]] = np.nan
        return moved


@dataclass(frozen=True)
class Origins:
    """The rows to fit at. A fit sees its own row and the ticker's earlier ones."""

    rows: Ints
    """(origins,) rows of the panel, ascending."""
    detailed: Bools
    """(origins,) where coefficients and residuals are wanted, beside the forecast."""

    @classmethod
    def last(cls, offsets: Ints, usable: Bools, count: int) -> "Origins":
        """Each ticker's last `count` usable rows, the newest in detail."""
        rows = np.flatnonzero(usable)
        ends = np.searchsorted(rows, offsets)
        taken = np.minimum(np.diff(ends), count)
        from_end = np.repeat(taken.cumsum(), taken) - np.arange(taken.sum())
        return cls(rows[np.repeat(ends[1:], taken) - from_end], from_end == 1)

    def where(self, kept: Bools) -> "Origins":
        return Origins(self.rows[kept], self.detailed[kept])

    def within(self, lo: int, hi: int) -> "Origins":
        """Those in rows lo:hi, counted from lo."""
        part = slice(*np.searchsorted(self.rows, [lo, hi]))
        return Origins(self.rows[part] - lo, self.detailed[part])


@dataclass(frozen=True)
class Fits:
    """One model fitted at many origins. `detailed` counts the origins that asked for detail."""

    terms: list[str]
    status: Ints
    """(origins,) a Status."""
    forecast: Floats
    """(origins, horizons) log return from the origin's close, NaN where there is none."""
    n: Ints
    """(detailed,) rows fitted."""
    estimate: Floats
    """(detailed, terms)"""
    std_error: Floats
    """(detailed, terms)"""
    used: Bools
    """(detailed, terms) false for a term that an automatic order left out."""
    identified: Bools
    """(detailed, terms) false where the data cannot tell a term from the others."""
    residuals: Floats
    """(detailed, width) the first n of each row count, and the rest are zero."""
    tss: Floats
    """(detailed,) squared deviations of the fitted series from its mean, summed."""
    parameters: Floats
    """(detailed,) degrees of freedom spent on the mean."""
    penalty: Floats
    """(detailed,) λ, or NaN."""
    loglik: Floats | None = None
    """(detailed,) given by maximum-likelihood models, whose p-values are then normal, not t."""
    note: list[str | None] | None = None
    """(detailed,) the order fitted, or another remark."""

    @classmethod
    def blank(cls, terms: list[str], origins: Origins, horizons: int, width: int) -> Self:
        """Arrays of the right shapes for a model to fill in."""
        count, detailed = len(origins.rows), int(origins.detailed.sum())
        table = (detailed, len(terms))
        return cls(
            terms=terms,
            status=np.zeros(count, np.int64),
            forecast=np.full((count, horizons), np.nan),
            n=np.zeros(detailed, np.int64),
            estimate=np.full(table, np.nan),
            std_error=np.full(table, np.nan),
            used=np.ones(table, np.bool_),
            identified=np.ones(table, np.bool_),
            residuals=np.zeros((detailed, width)),
            tss=np.full(detailed, np.nan),
            parameters=np.zeros(detailed),
            penalty=np.full(detailed, np.nan),
        )


class Model(BaseModel):
    """A model's settings, and the way to fit it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    kind: str
    window: int = Field(default=1000, ge=MIN_ROWS, le=100_000)
    """Rows per fit. Rows with a missing value do not count."""

    @property
    def regression(self) -> "Formula | None":
        """The formula whose columns the panel must carry."""
        return None

    @property
    def forecasts(self) -> bool:
        """Whether the model enters the ledger."""
        return True

    @property
    def target(self) -> str:
        """The left side of the model's equation."""
        return self.regression.target.name if self.regression else "ret"

    def steps(self, horizons: Ints) -> int:
        """How many trading days ahead the panel's design must reach."""
        return 1

    @abstractmethod
    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        """Fit at each origin, and forecast each of the ascending horizons."""
