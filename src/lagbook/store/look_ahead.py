"""The look-ahead check: a feature file is run again on what was known at some past instants.

A value that was due by then, and differs from the one made from all the data, has looked ahead.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from zlib import crc32

import numpy as np

from lagbook import sql
from lagbook.sql import identifier, literal
from lagbook.store import design
from lagbook.store.connection import Connection, column, value
from lagbook.store.feature_files import FeatureFile
from lagbook.store.feature_runner import (
    Cut,
    Shape,
    differs,
    first_differences,
    run_feature,
    show,
    tickers_in,
)

TOLERANCE = 1e-7
SAMPLE = 100
"""The check runs on about this many tickers, shared among the calendars."""
FEWEST_PER_CALENDAR = 10
PLACES = (0.31, 0.45, 0.58, 0.87, 0.999)
"""How far through a feature's history the data are cut, each on another day of the week."""
_EPOCH = date(1970, 1, 1)
Span = tuple[date, date]


@dataclass(frozen=True)
class Examination:
    looks_ahead: dict[str, date]
    """Columns, each with a day whose value moved."""
    across_tickers: set[str]
    """The columns in which one ticker's value depends on other tickers."""


@dataclass(frozen=True)
class Trial:
    """A feature file, whose rows from all the data are in the table `made`."""

    con: Connection
    file: FeatureFile
    upstream: Sequence[FeatureFile]
    """The files that it reads, directly or not, each after those that it reads."""
    shape: Shape
    variables: Sequence[str]
    made: str
    known_at: str | None
    """When a row is known, as SQL over its date, if that is not at its close."""

    def examine(self, calendars: Mapping[str, str], named: Collection[str]) -> Examination:
        """`calendars` has the tickers that it sees. Those that it has `named` are always kept."""
        if not self.variables:
            return Examination({}, set())
        try:
            tickers = self._sample(calendars, named)
            self._run(tickers, Cut(), "_whole")
            if len(self._spans("_whole")) < len(self._spans(self.made)):  # it needs more tickers
                tickers = sorted(calendars)
                self._run(tickers, Cut(), "_whole")
            tests = differs(self.con, "_whole", self.variables, TOLERANCE)
            spans, moved = self._spans("_whole"), dict[str, date]()
            cuts = self._instants(spans) if self.known_at else self._closes(spans)
            for cut, due in list(cuts):
                self._run(tickers, cut, "_part")
                moved = self._moved(tests, due) | moved
            return Examination(moved, self._across([t for t in tickers if t not in named], tests))
        finally:
            for file in self.upstream:
                self.con.execute(f"drop table if exists {identifier('temp', 'main', file.name)}")

    def extent(self) -> list[int]:
        """The rough length of each variable's history, which changes only when that doubles."""
        return [(last - first).days.bit_length() for first, last in self._spans(self.made)]

    def _sample(self, calendars: Mapping[str, str], named: Collection[str]) -> list[str]:
        """Tickers that have rows come first."""
        has_rows = tickers_in(self.con, self.made) if self.shape.by_ticker else set()
        groups: dict[str, list[str]] = {}
        for ticker in sorted(calendars, key=lambda t: (t not in has_rows, crc32(t.encode()))):
            groups.setdefault(calendars[ticker], []).append(ticker)
        each = max(FEWEST_PER_CALENDAR, SAMPLE // max(len(groups), 1))
        return sorted({*named, *(ticker for group in groups.values() for ticker in group[:each])})

    def _run(self, tickers: Sequence[str], cut: Cut, into: str) -> None:
        show(self.con, tickers, cut, without_ties=True)
        for file in self.upstream:
            run_feature(self.con, file, file.name)
        run_feature(self.con, self.file, into)

    def _spans(self, table: str) -> list[Span]:
        """The first and last day of each variable that has values."""
        query = f"select min(date), max(date) from {table} where {{}} is not null"
        found = (
            self.con.execute(query.format(identifier(v))).fetchall()[0] for v in self.variables
        )
        return [(first, last) for first, last in found if first]

    def _moved(self, tests: Sequence[str], among: str) -> dict[str, date]:
        found = first_differences(self.con, "_whole", "_part", self.shape, tests, among)
        pairs = zip(self.variables, found, strict=True)
        return {variable: min(days.values()) for variable, days in pairs if days}

    def _instants(self, spans: Sequence[Span]) -> Iterator[tuple[Cut, str]]:
        """Cuts at which some of its own rows became known, each with the rows due by then."""
        days = column(self.con, "select distinct date from _whole order by date")
        for day in self._with_rare_days(_spread(days, spans), "true"):
            query = f"select epoch({self.known_at}) from (select ?::date as date)"
            yield Cut(instant=value(self.con, query, day)), f"date <= {literal(day)}"

    def _closes(self, spans: Sequence[Span]) -> Iterator[tuple[Cut, str]]:
        """Cuts at each calendar's own close, on days when as many others as possible were open."""
        rows = self.con.execute(sql.read("feature_files/cut_days")).fetchall()
        every = column(self.con, "select distinct calendar from internal.market_members")
        hours = {calendar: design.hours(self.con, calendar) for calendar in every}
        keys = ", ".join(self.shape.keys)
        for calendar in sorted({row[0] for row in rows}):
            own, shared = hours[calendar], {day: n for name, day, n in rows if name == calendar}
            bars = partial(
                sql.read("feature_files/bars_shown").format, keys=keys, calendar=literal(calendar)
            )
            before_last = f"({keys}) in ({bars(day=literal(max(shared) - timedelta(1)))})"
            for day in self._with_rare_days(_spread(list(shared), spans, shared), before_last):
                number = np.array([(day - _EPOCH).days])
                seen = {name: each.seen_from(own, number)[0][0] for name, each in hours.items()}
                last_days = {
                    name: _EPOCH + timedelta(max(int(n), -99_999)) for name, n in seen.items()
                }
                cut = Cut(last_days | {calendar: day}, float(own.earliest_close[own.at(number)][0]))
                yield cut, f"({keys}) in ({bars(day=literal(day))})"

    def _with_rare_days(self, days: list[date], among: str) -> list[date]:
        """A day more for each variable, such as a flag, that has only its usual value here."""
        for variable in self.variables:
            query = sql.read("feature_files/unusual_days").format(
                variable=identifier(variable), among=among
            )
            unusual = column(self.con, query)
            if unusual and not set(unusual) & set(days):
                days = [*days, unusual[0]]
        return sorted(days)

    def _across(self, tickers: Sequence[str], tests: Sequence[str]) -> set[str]:
        """The columns that move without the market, the named tickers and half of the others."""
        if not any("features" in file.relations for file in (self.file, *self.upstream)):
            return set()
        if not (self.shape.by_ticker and tickers):
            return set(self.variables)
        self._run(tickers[::2], Cut(with_market=False), "_part")
        return set(self._moved(tests, "ticker in (from _shown)"))


def _spread(
    days: Sequence[date], spans: Sequence[Span], merit: Mapping[date, int] | None = None
) -> list[date]:
    """A few of the days, with one at least in each span. Of nearby days, the most merit wins."""
    if not spans:
        return []

    def at(place: float, first: date, last: date, weekday: int = 0) -> list[date]:
        inside = [day for day in days if first <= day <= last]
        end = max(int(place * (len(inside) - 1)), 0) + 1
        near = inside[max(end - 5, 0) : end][::-1]
        near.sort(key=lambda day: (-merit[day] if merit else 0, day.weekday() != weekday))
        return near[:1]

    whole = min(first for first, _ in spans), max(last for _, last in spans)
    chosen = [day for weekday, place in enumerate(PLACES) for day in at(place, *whole, weekday)]
    for first, last in spans:
        if not any(first <= day < last for day in chosen):
            chosen += at(0.5, first, last)
    return sorted(set(chosen))
