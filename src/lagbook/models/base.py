"""What every kind of model takes and gives."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from lagbook.formula import Formula, parse
from lagbook.variables import Catalogue

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Errors = Literal["classical", "hc3", "hac"]
Refit = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]

MIN_ROWS = 30
"""A history shorter than the window is used whole, down to this many rows."""


class Status(IntEnum):
    """How a fit ended. The name, in lower case, is the `code` of a fit that was not made."""

    OK = 0
    TOO_SHORT = 1
    CONSTANT = 2
    NO_CONVERGENCE = 3
    NO_FORECAST = 4
    NO_DATA = 5
    EXPLOSIVE = 6
    RAISED = 7
    TIMED_OUT = 8
    WRONG_SHAPE = 9
    CRASHED = 10
    NOT_LOADED = 11


def owners_of(rows: Ints, offsets: Ints) -> Ints:
    """The ticker of each row. If many rows ascend, finding each ticker's first is quicker."""
    if rows.size > 4 * len(offsets) and rows.ndim == 1 and (rows[1:] >= rows[:-1]).all():
        counts = np.diff(np.searchsorted(rows, offsets), prepend=0, append=len(rows))
        return np.repeat(np.arange(-1, len(offsets)), counts)
    return np.searchsorted(offsets, rows, side="right") - 1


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
    """(rows, 1, terms) the right side, without the intercept.

    For a predictive formula, design[r, 0] holds the terms of the trading day after r, as far as
    they are known at r's close, and NaN where they are not. For an explanatory one, it holds the
    terms of row r itself.
    """
    ahead: Floats | None = None
    """(len(ahead_rows), steps, terms) the design further ahead, which only origins need."""
    ahead_rows: Ints | None = None
    """The rows, ascending, that `ahead` is of. They include every origin."""
    day: Ints | None = None
    """(rows,) the date, in days since 1970."""
    closes_at: Ints | None = None
    """(rows,) the instant of the row's close, in seconds since 1970."""
    tickers: Sequence[str] = ()
    variables: Mapping[str, Floats] = field(default_factory=dict)
    """(rows,) for each of `Model.variables`, the newest value known at the row's close."""

    def part(self, first: int, end: int) -> "Panel":
        """Tickers first:end."""
        rows = slice(self.offsets[first], self.offsets[end])

        def cut(values: Any) -> Any:
            return None if values is None else values[rows]

        ahead, ahead_rows = self.ahead, self.ahead_rows
        if ahead is not None and ahead_rows is not None:
            kept = slice(*np.searchsorted(ahead_rows, [rows.start, rows.stop]))
            ahead, ahead_rows = ahead[kept], ahead_rows[kept] - rows.start
        return Panel(
            offsets=self.offsets[first : end + 1] - rows.start,
            ret=self.ret[rows],
            price=self.price[rows],
            target=cut(self.target),
            design=cut(self.design),
            ahead=ahead,
            ahead_rows=ahead_rows,
            day=cut(self.day),
            closes_at=cut(self.closes_at),
            tickers=self.tickers[first:end],
            variables={name: values[rows] for name, values in self.variables.items()},
        )

    def future(self, rows: Ints, steps: int) -> Floats:
        """(rows, steps, terms) the terms of the next trading days, as known at these origins."""
        if self.ahead is not None and self.ahead_rows is not None:
            return self.ahead[np.searchsorted(self.ahead_rows, rows), :steps]
        assert self.design is not None
        return self.design[rows, :steps]

    def owners(self, rows: Ints) -> Ints:
        """The ticker that each row belongs to."""
        return owners_of(rows, self.offsets)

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
        gaps = np.flatnonzero(~usable)
        ends = offsets - np.searchsorted(gaps, offsets)  # counted among the usable rows
        taken = np.minimum(np.diff(ends), count)
        from_end = np.repeat(taken.cumsum(), taken) - np.arange(taken.sum())
        places = np.repeat(ends[1:], taken) - from_end
        skipped = np.searchsorted(gaps - np.arange(len(gaps)), places, side="right")
        return cls(places + skipped, from_end == 1)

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
    """(origins, horizons) of the model's quantity, NaN where there is none."""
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
    bands: Floats | None = None
    """(origins, horizons, 4) for a quantity other than the return: the distances from the forecast
    to the low and high ends of its 80% band, and of its 95% band."""
    rss: Floats | None = None
    """(detailed,) the residuals' sum of squares, from a model that does not keep them."""
    shared: Ints | None = None
    """If origins share fits, `detailed` counts fits, and this is each detailed origin's one."""
    reasons: dict[int, str] = field(default_factory=dict)
    """By the origin's place among the origins, why a fit was not made, where more can be said."""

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


@dataclass(frozen=True)
class Quantity:
    """What a model forecasts. Forecasts of the same quantity can be compared."""

    name: str
    """`ret` for every target that implies a return, and otherwise the target's canonical text."""
    catalogue: Catalogue | None = field(default=None, compare=False, repr=False)

    @property
    def is_return(self) -> bool:
        """The return adds up to the target day. Any other quantity is its value on that day."""
        return self.name == "ret"

    def yardstick(self, window: int) -> "Model":
        """The plain forecast that a model of this quantity has to beat."""
        from lagbook.models.smoothing import Smoothing
        from lagbook.models.walks import Naive

        window = max(window, MIN_ROWS)
        if self.is_return:
            return Naive(window=window)
        return Smoothing(target=self.name, window=window).bound(self.catalogue)


RETURN = Quantity("ret")


class Model(BaseModel):
    """A model's settings, and the way to fit it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    presentation: ClassVar[frozenset[str]] = frozenset({"errors", "coefficients", "time_limit"})
    """The settings that change no forecast."""
    plug_in: ClassVar[bool] = False
    """Whether a class with the simple interface does the fitting, in a process of its own."""

    kind: str
    window: int = Field(default=1000, ge=MIN_ROWS, le=100_000)
    """Rows per ticker and fit. Rows with a missing value do not count."""
    pooled: bool = False
    """One fit over all the panel's tickers, so the panel must hold every ticker of the model."""
    refit: Refit = "daily"
    """How often the fit is renewed. Forecasts are made at every origin."""
    coefficients: Literal["monthly", "daily"] = "monthly"
    """Which origins' coefficients are kept, beside the newest: a month's first, or all."""

    _catalogue: Catalogue | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _check_schedule(self) -> Self:
        if (self.pooled or self.refit != "daily") and not getattr(self, "formula", None):
            raise ValueError("pooled and refit are for the kinds that take a formula.")
        return self

    def bound(self, catalogue: Catalogue | None) -> Self:
        """A copy whose formula is read with this catalogue of variables."""
        copy = self.model_copy()
        copy._catalogue = catalogue
        copy.check_formula()
        return copy

    def check_formula(self) -> None:
        """Raise an InputError if this kind cannot use its formula, once the variables are known."""

    def parsed(self, text: str) -> Formula:
        return parse(text, self._catalogue)

    @property
    def regression(self) -> Formula | None:
        """The formula whose columns the panel must carry."""
        return None

    @property
    def variables(self) -> tuple[str, ...]:
        """The names wanted in `Panel.variables`. Those that the catalogue lacks are left out."""
        return ()

    @property
    def fingerprint(self) -> str:
        """What identifies the user's code behind the model, comments and spacing aside."""
        return ""

    @property
    def quantity(self) -> Quantity | None:
        """What the model forecasts, or None if it only explains."""
        formula = self.regression
        if formula is None or formula.forecasts:
            return RETURN
        if not formula.predictive:
            return None
        return Quantity(formula.target.identity, catalogue=self._catalogue)

    @property
    def forecasts(self) -> bool:
        """Whether the model enters the ledger."""
        return self.quantity is not None

    @property
    def needs_bands(self) -> bool:
        """Whether `fit` must give bands. Those of the return are a model of their own."""
        return self.quantity is not None and not self.quantity.is_return

    @property
    def left_side(self) -> str:
        """The left side of the model's equation."""
        return self.regression.target.name if self.regression else "ret"

    def steps(self, horizons: Ints) -> int:
        """How many trading days ahead the panel's design must reach."""
        return 1

    def for_its_target(
        self, tickers: tuple[str, ...] | None
    ) -> tuple[Self, tuple[str, ...] | None]:
        """The model and its tickers: `ret[AAPL] ~ lag(ret[MSFT])` is a model of AAPL alone."""
        formula = self.regression
        named = {variable.ticker for variable in formula.target.variables} if formula else set()
        if formula is None or len(named) != 1 or (own := named.pop()) is None:
            return self, tickers
        all_named = all(v.ticker or v.in_advance for v in formula.variables)
        if not (tickers == (own,) or (tickers is None and all_named)):
            return self, tickers
        target = formula.target.name.replace(f"[{own}]", "")
        if getattr(self, "formula", None):
            change = {"formula": f"{target} ~{formula.text.partition('~')[2]}"}
        else:
            change = {"target": target}
        return self.model_copy(update=change), (own,)

    @abstractmethod
    def fit(self, panel: Panel, origins: Origins, horizons: Ints) -> Fits:
        """Fit at each origin, and forecast each of the ascending horizons."""
