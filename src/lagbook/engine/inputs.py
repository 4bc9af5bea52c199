"""What formulas are evaluated on: a workspace's tables, or a caller's frame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from lagbook.kernels.hours import Hours
from lagbook.store import design, market
from lagbook.store.catalogue import catalogue
from lagbook.store.connection import Connection
from lagbook.store.design import Rows
from lagbook.store.market import Member, Sums
from lagbook.variables import BAR, DERIVED, Catalogue, Entry

Kept = TypeVar("Kept")


class Inputs(ABC):
    """It remembers what chunks of tickers share, so make a new one when the data change."""

    catalogue: Catalogue
    columns: frozenset[str] = frozenset((*BAR, *DERIVED))
    """The variables that `rows` gives."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    @property
    @abstractmethod
    def members(self) -> dict[str, Member]:
        """Every ticker that has rows."""

    @abstractmethod
    def rows(self, tickers: Sequence[str], names: Collection[str]) -> Rows:
        """These tickers' whole histories, with some of the `columns`."""

    @abstractmethod
    def hours(self, calendar: str) -> Hours: ...

    @abstractmethod
    def market_sums(self, calendar: str) -> Sums: ...

    def entry_rows(self, entry: Entry, tickers: Sequence[str]) -> Rows:
        """The rows of an entry's SQL: each ticker's, then as one more ticker those for all."""
        raise NotImplementedError("Only a workspace has variables that are defined in SQL.")


class StoredInputs(Inputs):
    def __init__(self, con: Connection) -> None:
        super().__init__()
        self._con, self.catalogue = con, catalogue(con)
        self._held: Rows | None = None

    @cached_property
    def members(self) -> dict[str, Member]:
        return {member.ticker: member for member in market.members(self._con)}

    def hold(self, names: Collection[str]) -> None:
        """Read some columns of every ticker now. To read a few tickers' costs nearly as much."""
        self._held = design.daily_rows(self._con, list(self.members), sorted(names))

    def rows(self, tickers: Sequence[str], names: Collection[str]) -> Rows:
        if self._held is None or not self._held.columns.keys() >= set(names):
            return design.daily_rows(self._con, tickers, sorted(names))
        places = self.once("places", lambda: {name: i for i, name in enumerate(self.members)})
        return self._held.of(np.array([places[ticker] for ticker in tickers], np.int64), names)

    def hours(self, calendar: str) -> Hours:
        return self.once(("hours", calendar), lambda: design.hours(self._con, calendar))

    def market_sums(self, calendar: str) -> Sums:
        return self.once(("sums", calendar), lambda: market.sums(self._con, calendar))

    def entry_rows(self, entry: Entry, tickers: Sequence[str]) -> Rows:
        return design.entry_rows(self._con, entry, tickers)
