"""A caller's prices, for `fit` and `backtest`."""

from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.frame_columns import dates_of, flat, local_dates
from lagbook.api.frames import FrameInputs
from lagbook.errors import InputError, nearest
from lagbook.formula.tree import ALIASES
from lagbook.models.base import RETURN, Bools, Floats, Ints, Model
from lagbook.variables import BAR, CALENDAR

_COMPUTED = ("ret", *ALIASES, *CALENDAR)
"""No column stands in for these: `ret` implies the price, and the calendar runs past the frame."""


class Prices(FrameInputs):
    """A frame with `adj_close`, or a plain series, which is also the variable `value`."""

    def __init__(self, prices: Any, calendar: str = "XNYS", benchmark: Any = None) -> None:
        name = "series"
        self.is_plain = isinstance(prices, list | tuple) or len(getattr(prices, "shape", ())) == 1
        if self.is_plain:
            name = str(getattr(prices, "name", None) or name)
            values = pd.Series(prices)
            prices = pd.DataFrame({"adj_close": values, "value": values})
        frame = flat(prices)
        if "adj_close" not in frame:
            hint = nearest("adj_close", frame.columns)
            raise InputError(f"prices has no column adj_close. {hint}")
        if frame.empty:
            raise InputError("prices has no rows.")
        dates = dates_of(frame)
        super().__init__(
            frame,
            None if dates is None else local_dates(dates),
            calendar=calendar,
            benchmark=benchmark,
            ticker=name,
            ignored=(*BAR, *_COMPUTED),
        )
        # A column of text may be dates in a form that is not read, and then the order is unknown.
        has_text = not all(entry.numeric for entry in self.catalogue.entries)
        if not self.dated and (self.has_tickers or has_text):
            raise InputError(f"prices has no column date. {nearest('date', frame.columns)}")
        if len(set(self.calendar_of)) > 1:  # a column cannot say which closes were known when
            self.use_columns((*BAR, *_COMPUTED, "market"))

    @property
    def price(self) -> Floats:
        return self.column("adj_close")

    @property
    def observed(self) -> Bools:
        """The rows that can be origins."""
        return np.isfinite(self.column("value") if self.is_plain else self.price)

    def require_for(self, model: Model) -> None:
        """Raise an InputError if the model needs something that the data lack."""
        if model.regression:
            self.require(model.regression)
        reads = model.regression.reads if model.regression else frozenset()
        as_prices = model.quantity == RETURN or not reads <= {"value", *CALENDAR}
        if self.is_plain and as_prices and (self.column("value") <= 0).any():
            raise InputError(
                "The series has values that are zero or negative, so they are not prices. To model "
                'them as they are, give target="value", or a formula such as "value ~ lag(value)".'
            )

    def _numbers(self, name: str) -> Floats:
        values = super()._numbers(name)
        if name in ("close", "adj_close") and (values <= 0).any():
            return np.where(values > 0, values, np.nan)
        return values

    def labels(self, days: Ints) -> np.ndarray:
        """Days as dates in DuckDB's unit, or for undated rows as their numbers from 0."""
        return (days * 86_400_000_000).view("datetime64[us]") if self.dated else days
