"""Each variable's values on the rows of some tickers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lagbook.engine import market
from lagbook.engine.dates import of_days
from lagbook.engine.inputs import Inputs
from lagbook.engine.joins import find, newest_known, on_day, taken
from lagbook.formula import Formula, Variable
from lagbook.kernels.hours import NEVER, Hours
from lagbook.models.base import Bools, Floats, Ints
from lagbook.store.design import Rows
from lagbook.store.frames import aligned
from lagbook.variables import CALENDAR, Entry, Known

Places = Ints | slice
EVERY = slice(None)
_NEEDS = {"overnight": ("ret", "intraday"), "market": ("ret",)}


@dataclass(frozen=True)
class DateRange:
    """The days that `t` counts from and that `minmax` scales over."""

    first: int = NEVER
    last: int = -NEVER


def columns_read(inputs: Inputs, names: Iterable[str]) -> frozenset[str]:
    """Those of the inputs' columns that some variables are made from."""
    asked = frozenset(names)
    parts = {part for name in asked - inputs.columns for part in _NEEDS.get(name, ())}
    return (asked | parts) & inputs.columns


class Columns:
    """A value is either the same day's, or `as_known`: the newest known at the row's close."""

    def __init__(
        self,
        inputs: Inputs,
        tickers: Sequence[str],
        names: Iterable[str],
        dates: DateRange | None = None,
    ) -> None:
        """`names` are all the variables that will be asked for."""
        self.inputs, self.tickers, self.dates = inputs, tickers, dates or DateRange()
        self.names = frozenset(names)
        self.rows = inputs.rows(tickers, columns_read(inputs, self.names))
        self._made: dict[tuple[Variable, bool], Floats] = {}
        self._entries: dict[tuple[str, str | None], Rows] = {}

    def values(self, variable: Variable, as_known: bool) -> Floats:
        key = variable, as_known
        if key not in self._made:
            self._made[key] = self._read(variable, as_known)
        return self._made[key]

    def ahead(self, variable: Variable, steps: int, places: Places) -> Floats:
        """A variable that is known in advance, so many trading days after some rows."""
        if variable.name == "t":
            return self.values(variable, False)[places] + steps
        if variable.name in CALENDAR:
            return self.by_day(
                lambda own, days: of_days(variable.name, own, own.after(days, steps)), places
            )
        days = self.by_day(lambda own, days: own.after(days, steps), places)
        return self._from_sql(variable, on_day, days, places)

    def waiting(self, formula: Formula) -> Bools:
        """Whether another ticker's bar or a series' row is due by each close, and has not come."""
        catalogue = self.inputs.catalogue
        series = [catalogue[name] for name in formula.reads if formula.predictive]
        overdue = [e.overdue_at for e in series if e.overdue_at and e.known != Known.IN_ADVANCE]
        closing = [v for v in formula.variables if catalogue[v.name].known == Known.AT_CLOSE]
        peers = {variable.ticker for variable in closing if variable.ticker}
        peers |= {ticker for name in formula.reads for ticker in catalogue[name].awaits}
        wide = {name for name in formula.reads if catalogue[name].across_tickers}
        if not (peers or wide or formula.ranked or overdue):
            return np.zeros(len(self.rows.day), bool)
        needed = formula.indispensable
        needed_peers = {variable.ticker for variable in closing if variable in needed}
        needs_market = any(variable.name == "market" for variable in needed)

        def waits(own: Hours, days: Ints) -> Bools:
            late = own.closes_at[own.at(days)] > min(overdue, default=np.inf)
            for peer in peers:
                seen, due = self._seen(peer, own, days)
                if peer in needed_peers:
                    late |= due & (find(self._peer(peer).rows.day, seen) < 0)
                elif (member := self.inputs.members.get(peer)) and member.awaited:
                    late |= due & (member.last_day < seen)
            if "market" in wide:
                late |= market.market_waits(self.inputs, own, days, needs_market)
            if formula.ranked or wide - {"market"}:
                late |= market.others_wait(self.inputs, own, days)
            return late

        return self.by_day(waits)

    def by_day(self, compute: Callable[[Hours, Ints], Any], places: Places = EVERY) -> Any:
        """What depends on a row's calendar and day alone, worked out once for each pair."""
        calendars, days, cells = self._grid
        table = np.concatenate([compute(hours, days) for hours in calendars], axis=-1)
        return table.take(cells[places], axis=-1)

    @property
    def closes_at(self) -> Ints:
        """The instant of each row's close, in seconds since 1970."""
        instants: Ints = self.by_day(lambda own, days: own.closes_at[own.at(days)])
        return instants

    @cached_property
    def _grid(self) -> tuple[list[Hours], Ints, Ints]:
        day = self.rows.day
        days = np.arange(day.min(), day.max() + 1)
        own = [self.inputs.members[ticker].calendar for ticker in self.tickers]
        names, which = np.unique(own, return_inverse=True)
        cells = day + np.repeat(which * len(days) - days[0], np.diff(self.rows.offsets))
        return [self.inputs.hours(str(name)) for name in names], days, cells

    def as_others_see(self, values: Floats) -> Floats:
        """Each row's value as a ticker on the same calendar knows it at that day's close."""
        calendars, days, _ = self._grid
        if all((own.seen_from(own, days)[0] == days).all() for own in calendars):
            return values
        seen = self.by_day(lambda own, days: own.seen_from(own, days)[0])
        return taken(values, on_day(self.rows, self.rows.owners, seen))

    def each_row(self, field: str) -> Bools:
        """A field of the row's Member."""
        own = [getattr(self.inputs.members[ticker], field) for ticker in self.tickers]
        return np.repeat(own, np.diff(self.rows.offsets))

    def _read(self, variable: Variable, as_known: bool) -> Floats:
        name, rows = variable.name, self.rows
        entry = self.inputs.catalogue[name]
        if entry.known == Known.AT_INSTANT and as_known:
            moments = self.by_day(lambda own, days: own.earliest_close[own.at(days)])
            return self._from_sql(variable, newest_known, moments, EVERY)
        if entry.sql and (variable.ticker is None or entry.known != Known.AT_CLOSE):
            return self._from_sql(variable, on_day, rows.day, EVERY)
        if variable.ticker is not None and name not in CALENDAR:
            return self._of_peer(name, variable.ticker, as_known)
        if name in rows.columns:
            return _or_default(rows.columns[name], entry)
        if name == "overnight":
            return aligned(name, ret=rows.columns["ret"], intraday=rows.columns["intraday"])
        if name == "market":
            return self._market(as_known)
        if name == "t":
            early = np.bincount(rows.owners, rows.day < self.dates.first, len(self.tickers))
            return np.arange(len(rows.day)) - (rows.offsets[:-1] + early)[rows.owners]
        return self.by_day(lambda own, days: of_days(name, own, days))

    def _know_the_same_day(self, calendars: Iterable[Hours]) -> bool:
        """Whether these calendars' days have all closed by the rows' closes on those days."""
        own, days, _ = self._grid
        return all(
            (seen.seen_from(viewer, days)[0] == days).all() for seen in calendars for viewer in own
        )

    def _market(self, as_known: bool) -> Floats:
        calendars = {member.calendar for member in self.inputs.members.values()}
        if as_known and self._know_the_same_day(map(self.inputs.hours, calendars)):
            return self.values(Variable("market"), as_known=False)
        total, count = self.by_day(
            lambda own, days: market.totals(self.inputs, own, days, as_known)
        )
        ret = self.rows.columns["ret"]
        ret = self.as_others_see(ret) if as_known else ret
        return aligned("market", ret=ret, total=total, n=count, left_out=self.each_row("left_out"))

    def _peer(self, ticker: str) -> "Columns":
        return self.inputs.once(
            ("peer", ticker, self.names, self.dates),
            lambda: Columns(
                self.inputs, [ticker] * (ticker in self.inputs.members), self.names, self.dates
            ),
        )

    def _seen(self, peer: str, own: Hours, days: Ints) -> tuple[Ints, Bools]:
        if peer not in self.inputs.members:
            return days, np.ones(len(days), bool)
        return self.inputs.hours(self.inputs.members[peer].calendar).seen_from(own, days)

    def _of_peer(self, name: str, ticker: str, as_known: bool) -> Floats:
        if ticker not in self.inputs.members:
            return np.full(len(self.rows.day), np.nan)
        peer = self._peer(ticker)
        theirs = peer.values(Variable(name), as_known)

        def joined(own: Hours, days: Ints) -> Floats:
            seen = self._seen(ticker, own, days)[0] if as_known else days
            return taken(theirs, find(peer.rows.day, seen))

        values = self.by_day(joined)
        if ticker in self.tickers:  # a ticker knows its own close, whenever that is
            values[self.rows.owners == self.tickers.index(ticker)] = theirs
        return values

    def _from_sql(
        self,
        variable: Variable,
        join: Callable[[Rows, Ints, Ints], Ints],
        when: Ints,
        places: Places,
    ) -> Floats:
        """A ticker's own row if it has one, and otherwise the row that is for every ticker."""
        entry, peer = self.inputs.catalogue[variable.name], variable.ticker
        tickers = self.tickers if peer is None else [peer]
        if (entry.name, peer) not in self._entries:
            self._entries[entry.name, peer] = self.inputs.entry_rows(entry, tickers)
        rows = self._entries[entry.name, peer]
        own = join(rows, self.rows.owners[places] * (peer is None), when)
        at = np.where(own < 0, join(rows, np.full(len(when), len(tickers)), when), own)
        return _or_default(taken(rows.columns["value"], at), entry)


def _or_default(values: Floats, entry: Entry) -> Floats:
    return values if entry.default is None else np.where(np.isnan(values), entry.default, values)
