"""A caller's prices, for `fit` and `backtest`."""

from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.frame_columns import dates_of, flat, local_dates
from lagbook.api.frames import FrameInputs
from lagbook.errors import InputError, nearest
from lagbook.formula.tree import ALIASES
from lagbook.models.base import Floats, Ints
from lagbook.variables import BAR, CALENDAR

_COMPUTED = ("ret", *ALIASES, *CALENDAR)
"""No column stands in for these: `ret` implies the price, and the calendar runs past the frame."""


class Prices(FrameInputs):
    """A frame with `adj_close`, or a plain series of prices. Tickers and dates are optional."""

    def __init__(self, prices: Any, calendar: str = "XNYS", benchmark: Any = None) -> None:
        name = "series"
        if isinstance(prices, list | tuple) or len(getattr(prices, "shape", ())) == 1:
            name = str(getattr(prices, "name", None) or name)
            prices = pd.Series(prices).to_frame("adj_close")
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
        if not self.dated and (self.has_tickers or not all(map(self.offers, self.catalogue))):
            raise InputError(f"prices has no column date. {nearest('date', frame.columns)}")
        if len(set(self.calendar_of)) > 1:  # a column cannot say which closes were known when
            self.use_columns((*BAR, *_COMPUTED, "market"))

    @property
    def price(self) -> Floats:
        return self.column("adj_close")

    def _numbers(self, name: str) -> Floats:
        values = super()._numbers(name)
        if name in ("close", "adj_close") and (values <= 0).any():
            return np.where(values > 0, values, np.nan)
        return values

    def labels(self, days: Ints) -> np.ndarray:
        """Days as dates in DuckDB's unit, or for undated rows as their numbers from 0."""
        return (days * 86_400_000_000).view("datetime64[us]") if self.dated else days
