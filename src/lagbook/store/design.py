"""Features and formulas as arrays: the joins that put other tickers and later days on each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from lagbook.formula import Compiler, Formula, Variable
from lagbook.formula.compiler import Column
from lagbook.formula.tree import Node
from lagbook.models.base import Floats, Ints
from lagbook.sql import literal
from lagbook.store.connection import Connection

SERIES = "(select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series)"
"""Numbers the tickers in the parameter of that name."""
CALENDAR_TERMS = {"day_of_year": "dayofyear({})", "weekday": "isodow({}) - 1"}


@dataclass(frozen=True)
class Rows:
    """Tickers end to end, oldest row first."""

    offsets: Ints
    day: Ints
    columns: dict[str, Floats]

    def matrix(self, names: Sequence[str]) -> Floats:
        """(rows, names)"""
        stacked = np.array([self.columns[name] for name in names]).reshape(
            len(names), len(self.day)
        )
        return stacked.T


def fetch_rows(
    con: Connection, table: str, tickers: Sequence[str], fields: Sequence[str] = ()
) -> Rows:
    """Some tickers' rows of a table that has a ticker and a date."""
    values = "".join(f", coalesce({field}::double, 'nan') as {field}" for field in fields)
    query = f"select series, date - date '1970-01-01' as position{values} from {table}"
    query += f" join {SERIES} using (ticker)"
    return ordered(con.execute(query, {"tickers": list(tickers)}).fetchnumpy(), len(tickers))


def ordered(found: dict[str, Any], series: int) -> Rows:
    """A query's columns, in the order of its `series` and `position`."""
    owner, day = found.pop("series").astype(np.int64), found.pop("position").astype(np.int64)
    # The rows come in long ascending runs, which NumPy's stable sort merges faster than SQL sorts.
    order = np.argsort((owner << 32) + day, kind="stable")
    offsets = np.concatenate([[0], np.bincount(owner, minlength=series).cumsum()])
    return Rows(offsets, day[order], {name: found.pop(name)[order] for name in list(found)})


class Design:
    """Collects the columns that some formulas need, then reads them all in one query."""

    def __init__(self, first: date | None = None, last: date | None = None) -> None:
        """`first` and `last` are the range that `t` and `minmax` refer to."""
        self._first = f"date {literal(first or date.min)}"
        self._last = f"date {literal(last or date.max)}"
        self._compiler = Compiler()
        self._joins: dict[str, str] = {}
        self._peers: dict[str, str] = {}
        self.wanted: list[str] = []

    def value(self, node: Node, back: int = 0, *, as_known: bool = False) -> str:
        column: Column = self._as_known if as_known else self._same_day
        return self._want(self._compiler.value(node, column, back))

    def terms(self, formula: Formula, ahead: int = 0) -> list[str]:
        """The terms of the row so many trading days on, as far as this row knows them."""
        return [self.value(t.node, -ahead, as_known=formula.predictive) for t in formula.terms]

    def waiting(self, formula: Formula) -> str:
        """1 where the market's or a peer's bar is due by this row's close, and has not come."""
        late = ["false"]
        for variable in formula.variables:
            if variable.ticker is not None:
                due, bar = self._visible_day(variable.ticker), self._known_bar(variable.ticker)
                late.append(f"({bar}.date is null and coalesce({due}.due, true))")
            elif variable.name == "market":
                late.append("own.market_waiting")
        return self._want(self._compiler.keep(f"({' or '.join(dict.fromkeys(late))})::double"))

    def read(self, con: Connection, tickers: Sequence[str]) -> Rows:
        keys = (
            "series, own.date - date '1970-01-01' as position, "
            f"own.date between {self._first} and {self._last} as in_range"
        )
        joins = " ".join(self._joins.values())
        source = f"from internal.aligned own join {SERIES} using (ticker) {joins}"
        parameters = {"tickers": list(tickers)} | {name: peer for peer, name in self._peers.items()}
        query = self._compiler.query(keys, source, self.wanted)
        return ordered(con.execute(query, parameters).fetchnumpy(), len(tickers))

    def _want(self, name: str) -> str:
        self.wanted.append(name)
        return name

    def _join(self, alias: str, relation: str, condition: str) -> str:
        self._joins.setdefault(alias, f"left join {relation} {alias} on {condition.format(alias)}")
        return alias

    def _peer(self, ticker: str) -> str:
        return self._peers.setdefault(ticker, f"peer{len(self._peers)}")

    def _visible_day(self, ticker: str) -> str:
        peer = self._peer(ticker)
        return self._join(
            f"{peer}_day",
            "(from internal.visible_days where other = "
            f"(select calendar from internal.tickers where ticker = ${peer}))",
            "{0}.calendar = own.calendar and {0}.date = own.date",
        )

    def _bar(self, ticker: str, suffix: str, day: str) -> str:
        peer = self._peer(ticker)
        bars = f"(from internal.aligned where ticker = ${peer})"
        return self._join(f"{peer}_{suffix}", bars, f"{{0}}.date = {day}")

    def _known_bar(self, ticker: str) -> str:
        return self._bar(ticker, "known", f"{self._visible_day(ticker)}.other_date")

    def _same_day(self, variable: Variable, ahead: int) -> str:
        if variable.in_advance:
            return self._calendar_term(variable.name, ahead)
        bar = "own" if variable.ticker is None else self._bar(variable.ticker, "same", "own.date")
        return _field(bar, variable.name)

    def _as_known(self, variable: Variable, ahead: int) -> str:
        """As at this row's close: from an exchange that closes later, the day before's bar."""
        if variable.in_advance:
            return self._calendar_term(variable.name, ahead)
        bar = "own" if variable.ticker is None else self._known_bar(variable.ticker)
        return _field(bar, "known_market" if variable.name == "market" else variable.name)

    def _calendar_term(self, name: str, ahead: int) -> str:
        if name == "t":
            before = f"count(*) filter (own.date < {self._first}) over (partition by series)"
            number = "row_number() over (partition by series order by own.date)"
            return f"{number} - {before} + {ahead - 1}"
        day = "own"
        if ahead:
            day = self._join(
                f"ahead{ahead}",
                "(from internal.calendar_days where is_open)",
                f"{{0}}.calendar = own.calendar and {{0}}.day_number = own.day_number + {ahead}",
            )
        return CALENDAR_TERMS[name].format(f"{day}.date")


def _field(bar: str, name: str) -> str:
    """A column of a bar. As a regressor, a day without a dividend has 0, and without a split 1."""
    usual = {"dividend": 0, "split": 1}.get(name)
    if usual is None:
        return f'{bar}."{name}"'
    return f"if({bar}.date is null, null, coalesce({bar}.{name}, {usual}))"
