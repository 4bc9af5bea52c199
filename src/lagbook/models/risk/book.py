"""Holdings, and the prices that were known at each of a portfolio's closes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from lagbook.models.bands import History
from lagbook.models.base import Bools, Floats, Ints

CASH_PRICES = (1, 10, 100)


@dataclass(frozen=True)
class Book:
    """The tickers of `history` are the holdings, then the exchange rates that convert them."""

    history: History
    price: Floats
    """(rows,) adjusted closes that end at the newest close, NaN where there is none to believe."""
    units: Floats
    """(holdings,) shares, negative if short, and divided by 100 if the price is in pence."""
    powers: Floats
    """(holdings, rates) 1 if a holding's price is multiplied by a rate, −1 if divided, else 0."""
    closes_at: Ints
    """(days,) the portfolio's own closes, in epoch seconds."""
    close_together: bool = True
    """Whether all the tickers share the portfolio's calendar."""

    @cached_property
    def rows(self) -> Ints:
        """(days, tickers) the newest priced bar that had closed by each close, or −1."""
        columns = []
        for first, end in pairwise(self.history.offsets):
            priced = first + np.flatnonzero(self.price[first:end] > 0)
            known = np.searchsorted(self.history.closed_at[priced], self.closes_at, side="right")
            columns.append(np.append(-1, priced)[known])
        return np.column_stack(columns)

    @cached_property
    def may_stand_still(self) -> Bools:
        """(rows,) those of an exchange rate, which may be pegged, and those priced like cash."""
        is_rate = np.arange(len(self.price)) >= self.history.offsets[len(self.units)]
        return is_rate | np.isin(self.price.round(4), CASH_PRICES)

    def on_days(self, values: Floats) -> Floats:
        """(days, tickers) the values of `rows`, NaN before a ticker's first bar."""
        return np.append(values, np.nan)[self.rows]

    @cached_property
    def worth(self) -> Floats:
        """(days, holdings) in the portfolio's currency, negative if short."""
        prices, rates = np.hsplit(self.on_days(self.price), [len(self.units)])
        for rate, power in zip(rates.T, self.powers.T, strict=True):
            prices = prices * rate[:, None] ** power
        return self.units * prices

    @cached_property
    def returns(self) -> Floats:
        """(days, tickers) log returns between closes. One that the checks left out counts as 0."""
        parts = np.split(np.nan_to_num(self.history.ret), self.history.offsets[1:-1])
        level = self.on_days(np.concatenate([part.cumsum() for part in parts]))
        return np.diff(level, axis=0, prepend=np.nan)
