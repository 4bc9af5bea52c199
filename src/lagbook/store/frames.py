"""A caller's frame as an in-memory database, so that formulas use the same SQL as at night."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from lagbook import sql
from lagbook.formula import Compiler, Variable
from lagbook.formula.tree import Node
from lagbook.models.base import Floats
from lagbook.store import schema
from lagbook.store.calendars import put_calendar
from lagbook.store.connection import Connection, connect, registered
from lagbook.store.design import CALENDAR_TERMS, ordered
from lagbook.store.market import rebuild_market


@contextmanager
def price_database(
    bars: Mapping[str, Any],
    tickers: Sequence[str],
    calendar_of: Sequence[str],
    calendars: Mapping[str, Any],
    variables: set[str],
    benchmark: str | None,
) -> Iterator[Connection]:
    """Features of `bars`, which are taken as checked. `variables` are those that will be read."""
    with connect() as con, registered(con, bars=bars):
        con.execute("set threads = 1")  # as for the fit itself
        schema.migrate(con, 0)
        con.execute(
            "insert into internal.tickers (ticker, calendar) select unnest(?), unnest(?)",
            [list(tickers), list(calendar_of)],
        )
        for name, table in calendars.items():
            put_calendar(con, name, table.days, table.is_open, table.closes_at)
        con.execute(
            """
            create temp view checked as
            select * exclude (day), date '1970-01-01' + day::integer as date
            from bars
            join (select rowid as series, ticker, calendar from internal.tickers) using (series)
            """
        )
        # The caller has the returns already, so most formulas need no window pass for features.
        query = sql.read("features/daily")
        kind = "table" if "rel_volume" in variables else "view"
        con.execute("drop table internal.daily")
        con.execute(
            f"create {kind} internal.daily as "
            f"select * exclude (ret, given_ret, series), given_ret as ret from ({query})"
        )
        schema.create_helper_views(con)
        if "market" in variables:
            rebuild_market(con, benchmark)
        yield con


def read_plain(
    columns: Mapping[Variable, Floats],
    keys: Mapping[str, np.ndarray],
    wanted: Sequence[tuple[Node, int]],
) -> Floats:
    """(rows, wanted) each node, so many rows back, given its variables' columns.

    `keys` has `series`, `position`, `in_range`, `t` and, if the rows are dated, `date`.
    """
    if not wanted or not len(keys["t"]):
        return np.empty((len(keys["t"]), len(wanted)))
    safe = {variable: f"x{number}" for number, variable in enumerate(columns)}

    def column(variable: Variable, ahead: int) -> str:
        return safe.get(variable) or CALENDAR_TERMS.get(variable.name, "t").format("date")

    compiler = Compiler()
    names = [compiler.value(node, column, back) for node, back in wanted]
    table = {**keys, **{safe[v]: np.ascontiguousarray(values) for v, values in columns.items()}}
    with connect() as con, registered(con, frame=table):
        query = compiler.query("series, position, in_range", "from frame", names)
        return ordered(con.execute(query).fetchnumpy(), 1).matrix(names)
