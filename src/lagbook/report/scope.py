"""What a report covers, and its queries, which are the files in sql/report/."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from string import Template
from typing import Any, TypeVar

from lagbook import clock, sql
from lagbook.errors import LagbookError
from lagbook.store.connection import Connection
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage

Row = dict[str, Any]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Scope:
    con: Connection
    day: date
    """The trading day that the report is about."""
    near: int
    """The shortest horizon."""
    others: tuple[str, ...]
    """The stored tickers that no model is for."""

    @classmethod
    def of(cls, run: Run) -> "Scope":
        settings, stored = run.config.settings, coverage(run.con)
        own = [ticker for spec in run.config.specs for ticker in spec.tickers or ()]
        others = set(stored) - {*(settings.tickers or stored), *own}
        scope = cls(run.con, clock.now().date(), settings.horizons[0], tuple(sorted(others)))
        if (day := scope.rows("day", today=scope.day)[0]["day"]) is None:
            day = max((last for _, last in stored.values()), default=None)
        if day is None:
            raise LagbookError("There is nothing to report yet. Run `lagbook run`.")
        return replace(scope, day=day)

    def apart(self, work: Callable[..., Result], *args: Any, **options: Any) -> Result:
        """Call `work` with this scope on a connection of its own, as another thread must."""
        with self.con.cursor() as con:
            return work(replace(self, con=con.execute("use lagbook")), *args, **options)

    def query(self, name: str, **values: object) -> str:
        """A query with its values written in, so that the page can show it ready to run."""
        values = {"day": self.day, "near": self.near, "others": self.others} | values
        literals = {key: _literal(value) for key, value in values.items()}
        return Template(sql.read(f"report/{name}")).substitute(literals)

    def rows(self, name: str, **values: object) -> list[Row]:
        found = self.con.execute(self.query(name, **values))
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def _literal(value: object) -> str:
    match value:
        case int():
            return str(value)
        case date():
            return f"date '{value}'"
        case tuple():
            return f"({', '.join(map(sql.literal, value or ('',)))})"  # no ticker is empty
    return sql.literal(value)
