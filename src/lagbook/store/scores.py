"""The stored sums of errors, and the tables made from them. Days are counted from 1970."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from lagbook import sql
from lagbook.models.base import Ints
from lagbook.models.tables import Table
from lagbook.store.connection import Connection, column, registered, value
from lagbook.store.ledger import NEVER, as_date
from lagbook.store.scripts import run_script

_EPOCH = "date '1970-01-01'"


class ScoredSpec(NamedTuple):
    model: str
    spec: str
    quantity: str
    settled: int | None
    """The last target that its stored sums hold, if it has any."""


def is_up_to_date(con: Connection, horizons: Sequence[int]) -> bool:
    """Whether scoring would change nothing. It notes where the checks' findings have changed."""
    con.execute(sql.read("scoring/changed_findings"))
    return bool(run_script(con, "scoring/is_up_to_date", horizons=list(horizons))[0][0])


def board_rows(con: Connection) -> int:
    return int(value(con, "select count(*) from internal.scoreboard"))


def span(con: Connection) -> tuple[int, int] | None:
    """The first and the last target that has an outcome."""
    query = f"select min(target) - {_EPOCH}, max(target) - {_EPOCH} from internal.outcomes"
    first, last = con.execute(query).fetchall()[0]
    return None if first is None else (first, last)


def clear(con: Connection, horizons: Sequence[int]) -> None:
    """Record that nothing has come due."""
    con.execute("delete from internal.day_sums")
    run_script(con, "scoring/start_saving", horizons=list(horizons), settled=date.min)


class Sums:
    """Reads and writes arrays, in which specs, tickers and the bands' versions are numbers."""

    def __init__(self, con: Connection) -> None:
        self._con = con
        self.specs = [ScoredSpec(*row) for row in run_script(con, "scoring/number")]
        self.tickers = column(con, "select ticker from numbered_tickers order by series")
        self._versions = column(con, sql.read("scoring/versions"))

    def changed_from(self) -> Ints:
        """(specs, tickers) the first target whose score may differ, or NEVER."""
        found = self._read("changed_from")
        since = np.full((len(self.specs), len(self.tickers)), NEVER)
        since[found["model"], found["series"]] = found["since"]
        return since

    def pairs(self, models: Sequence[int], series: Ints, first: int, last: int) -> Table:
        """The scores with targets from `first` to `last`, and earlier ones that overlap them."""
        earliest = "select min(origin) from internal.outcomes where target between ? and ?"
        start, end = as_date(first), as_date(last)
        floor = value(self._con, earliest, start, end) or start
        return self._read(
            "pairs",
            models=list(models),
            wanted=series.tolist(),
            first=start,
            last=end,
            floor=floor,
            first_origin=value(self._con, earliest, floor, end) or floor,
        )

    def by_ticker(self) -> Table:
        return self._read("ticker_sums")

    def by_day(self) -> Table:
        return self._read("day_sums")

    def replace_days(self, models: Sequence[int], first: int, days: Sequence[Table]) -> None:
        """The models' sums by day, from the target `first` on."""
        self._run("drop_days", models=list(models), first=first)
        for part in days:
            self._write("add_days", part)

    def save(
        self, settled: int, horizons: Sequence[int], by_ticker: Table, board: Table, regimes: Table
    ) -> None:
        """`by_ticker` has the sums up to the target `settled`."""
        con = self._con
        run_script(con, "scoring/start_saving", horizons=list(horizons), settled=as_date(settled))
        self._write("add_ticker_sums", by_ticker)
        self._write("add_board", board)
        self._write("add_calibration", regimes)
        for day, earliest in con.execute(sql.read("scoring/newest_day")).fetchall():
            con.execute(sql.read("scoring/add_breaches"), {"day": day, "earliest": earliest})
        con.execute("drop table numbered_specs; drop table numbered_tickers")

    def _read(self, name: str, **parameters: Any) -> Table:
        return self._run(name, **parameters).fetchnumpy()

    def _write(self, name: str, rows: Table) -> None:
        with registered(self._con, arrays=rows):
            self._run(name)

    def _run(self, name: str, **parameters: Any) -> Connection:
        known = parameters | {"versions": self._versions}
        (statement,) = self._con.extract_statements(sql.read(f"scoring/{name}"))
        return self._con.execute(statement, {key: known[key] for key in statement.named_parameters})
