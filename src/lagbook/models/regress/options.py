"""What a caller of `regress` can ask for."""

from datetime import date
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from lagbook.models.base import Errors
from lagbook.models.linear import Method, Penalty

StandardErrors = Literal[Errors, "cluster"]
_as_list = BeforeValidator(
    lambda given: [] if given is None else [given] if np.isscalar(given) else list(given)
)


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    ticker: str | tuple[str, ...] | None = None
    every_ticker: bool = False
    benchmark: str | None = None
    start: date | None = None
    end: date | None = None
    errors: StandardErrors | None = None
    """If none are named: clustered by date for a panel, and otherwise classical."""
    method: Method = "ols"
    penalty: Annotated[tuple[Penalty, ...], _as_list, Field(max_length=200)] = ()
    solver: Literal["direct", "gradient"] = "direct"
    subsets: bool = False
    kind: Literal["ar", "arima", "drift"] | None = None
    """A model of one series, in the place of the regression."""
    order: Any = None
    """The kind checks it."""
    test_start: date | None = None
    test_end: date | None = None

    @model_validator(mode="after")
    def _check_the_fit(self) -> Self:
        if self.ticker == ():
            raise ValueError("The list of tickers is empty.")
        if self.ticker and self.every_ticker:
            raise ValueError("Name some tickers or ask for every ticker, not both.")
        if self.method == "ols" and self.penalty:
            raise ValueError("A penalty needs the method ridge or lasso.")
        if self.method != "ols" and self.subsets:
            raise ValueError("Subsets are fitted by OLS. Leave out the method.")
        if self.order is not None and self.kind not in ("ar", "arima"):
            raise ValueError("An order needs the kind ar or arima.")
        if self.kind and (self.method != "ols" or self.subsets or self.solver != "direct"):
            raise ValueError(f"The kind {self.kind} takes no method, solver or subsets.")
        return self

    @model_validator(mode="after")
    def _check_the_dates(self) -> Self:
        if self.test_end and not self.test_start:
            raise ValueError("A hold-out test needs its first day too.")
        for first, last in ((self.start, self.end), (self.test_start, self.test_end)):
            if first and last and first > last:
                raise ValueError(f"The first day, {first}, is after the last, {last}. Swap them.")
        first, last = self.fit_range
        if self.test_start and self.test_start <= last and first <= (self.test_end or date.max):
            raise ValueError("The hold-out days overlap the days fitted. End the fit before them.")
        return self

    @property
    def fit_range(self) -> tuple[date, date]:
        """With no last day given, the fit ends where a later hold-out begins."""
        first = self.start or date.min
        if self.end is None and self.test_start and self.test_start > first:
            return first, date.fromordinal(self.test_start.toordinal() - 1)
        return first, self.end or date.max
