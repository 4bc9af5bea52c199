"""Parquet, also as pandas writes it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb

from lagbook.sources.files import layout
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Direct, Grid, Row, path_literal
from lagbook.sources.files.numbers import Stored
from lagbook.sql import literal

_NUMERIC = re.compile(r"DOUBLE|FLOAT|DECIMAL\(.*\)|U?[A-Z]*INT(EGER)?")
_PANDAS_ZONE = re.compile(rb'"timezone": ?"(\w+/[\w/+-]+)"')


class Parquet(Grid):
    def __init__(self, con: duckdb.DuckDBPyConnection, path: Path, search: layout.Search) -> None:
        self.con, self.path = con, path_literal(path)
        scan = f"read_parquet({self.path}, hive_partitioning = false)"
        described = con.execute(f"DESCRIBE FROM {scan}").fetchall()
        self.names = [column[0].strip() for column in described]
        self.types = [column[1] for column in described]
        self.table = f"{scan} AS file({', '.join(f'c{i}' for i in range(len(described)))})"
        self.first_rows = list(self._fetch("LIMIT 100"))
        head = [self.names, *self.first_rows[:20]]
        # Only the names can be the header, so that no row of data is taken for one.
        if not (found := search.find(head)) or found.start != 1:
            raise layout.not_found(search, [head])
        self.layout = found
        if self.types[found.date].startswith("TIMESTAMP"):
            day, self.types[found.date] = self._stamps(f"c{found.date}", self.types[found.date])
            self.table = f"(SELECT * REPLACE ({day} AS c{found.date}) FROM {self.table})"
        if all(_NUMERIC.fullmatch(self.types[i]) for i in found.values):
            self.mark = "."

    def rows(self) -> Iterator[Row]:
        yield 0, self.names
        # Most callers stop within the first rows, and DuckDB would turn many more into text.
        yield from enumerate(self.first_rows, start=1)
        yield from enumerate(self._fetch("OFFSET 100"), start=101)

    def different_dates(self) -> Iterable[str]:
        query = f"SELECT DISTINCT c{self.layout.date}::VARCHAR FROM {self.table}"
        return {cell.strip() for (cell,) in self.con.execute(query).fetchall() if cell}

    def direct(self, dates: Dates, mark: str, scratch: Path) -> Direct | None:
        date, day = self.layout.date, None
        if self.mark and self.types[date] == "DATE":
            day = f"c{date}"
        elif self.mark:
            day = dates.sql(f"c{date}::VARCHAR", next(self.body())[1][date])
        return Direct(f"SELECT * REPLACE ({day} AS c{date}) FROM {self.table}", []) if day else None

    def _fetch(self, limit: str) -> Iterator[list[str]]:
        kinds = [Stored if _NUMERIC.fullmatch(name) else str.strip for name in self.types]
        query = f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM (FROM {self.table} {limit})"
        for row in iter(self.con.execute(query).fetchone, None):
            yield [kind(cell) for kind, cell in zip(kinds, row, strict=True)]

    def _stamps(self, column: str, kind: str) -> tuple[str, str]:
        """SQL for a column of timestamps, and its type: dates if all are midnights, else text.

        Parquet keeps an instant in UTC and forgets its offset, unless pandas noted the zone.
        """
        notes = self.con.execute(f"SELECT value FROM parquet_kv_metadata({self.path})").fetchall()
        stamp, suffix = f"{column}::TIMESTAMP", ""
        if "TIME ZONE" in kind or "TZ" in kind:
            stamp, suffix = f"make_timestamp(epoch_us({column}))", "Z"
            if zone := _PANDAS_ZONE.search(b"".join(note for (note,) in notes)):
                stamp, suffix = f"timezone({literal(zone[1].decode())}, {column}::TIMESTAMPTZ)", ""
        timed = f"FROM {self.table} WHERE {stamp} <> {stamp}::DATE LIMIT 1"
        if self.con.execute(f"SELECT 1 {timed}").fetchall():
            return f"{stamp}::VARCHAR || '{suffix}'", "VARCHAR"
        return f"{stamp}::DATE", "DATE"
