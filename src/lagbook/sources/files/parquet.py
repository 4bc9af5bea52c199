"""Parquet, also as pandas writes it."""

import re
from collections.abc import Iterator
from pathlib import Path

import duckdb

from lagbook.sources.files import layout
from lagbook.sources.files.columns import Columns
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.numbers import Stored
from lagbook.sources.files.quoting import path_literal
from lagbook.sql import literal

_NUMERIC = re.compile(r"DOUBLE|FLOAT|DECIMAL\(.*\)|U?[A-Z]*INT(EGER)?")
_PANDAS_ZONE = re.compile(rb'"timezone": ?"(\w+/[\w/+-]+)"')


class Parquet(Grid):
    def __init__(self, con: duckdb.DuckDBPyConnection, path: Path, columns: Columns) -> None:
        self.con, self.path = con, path_literal(path)
        scan = f"read_parquet({self.path}, hive_partitioning = false)"
        described = con.execute(f"DESCRIBE FROM {scan}").fetchall()
        self.names = [column[0].strip() for column in described]
        self.types = [column[1] for column in described]
        self.table = f"{scan} AS file({', '.join(f'c{i}' for i in range(len(described)))})"
        head = [self.names, *self._fetch("LIMIT 5")]
        # Only the names can be the header, so that no row of data is taken for one.
        if not (found := layout.find(head, columns)) or found.start != 1:
            raise layout.not_found(head[:1])
        self.layout = found
        if self.types[found.date].startswith("TIMESTAMP"):
            day = self._local_date(f"c{found.date}", self.types[found.date])
            self.table = f"(SELECT * REPLACE ({day} AS c{found.date}) FROM {self.table})"
            self.types[found.date] = "DATE"
        if all(_NUMERIC.fullmatch(self.types[i]) for i in found.values):
            self.mark = "."

    def rows(self) -> Iterator[Row]:
        yield 0, self.names
        # Most callers stop within the first rows, and DuckDB would turn many more into text.
        yield from enumerate(self._fetch("LIMIT 100"), start=1)
        yield from enumerate(self._fetch("OFFSET 100"), start=101)

    def direct(self, dates: Dates, mark: str) -> str | None:
        date, day = self.layout.date, None
        if self.mark and self.types[date] == "DATE":
            day = f"c{date}"
        elif self.mark:
            day = dates.sql(f"c{date}::VARCHAR", next(self.body())[1][date])
        return day and f"SELECT * REPLACE ({day} AS c{date}) FROM {self.table}"

    def _fetch(self, limit: str) -> Iterator[list[str]]:
        kinds = [Stored if _NUMERIC.fullmatch(name) else str.strip for name in self.types]
        query = f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM (FROM {self.table} {limit})"
        for row in iter(self.con.execute(query).fetchone, None):
            yield [kind(cell) for kind, cell in zip(kinds, row, strict=True)]

    def _local_date(self, column: str, kind: str) -> str:
        """SQL for the exchange's date. Parquet keeps an instant in UTC and forgets its offset."""
        if "TIME ZONE" not in kind and "TZ" not in kind:
            return f"{column}::DATE"
        notes = self.con.execute(f"SELECT value FROM parquet_kv_metadata({self.path})").fetchall()
        if zone := _PANDAS_ZONE.search(b"".join(note for (note,) in notes)):
            return f"timezone({literal(zone[1].decode())}, {column}::TIMESTAMPTZ)::DATE"
        # Midnight anywhere from UTC−10 to UTC+13 is on its own date 13 hours later in UTC. Stamps
        # at the open or the close betray themselves: that shift moves their Fridays to Saturday.
        utc = f"make_timestamp(epoch_us({column}))"
        midnight = f"({utc} + INTERVAL 13 HOUR)"
        [(is_midnight,)] = self.con.execute(f"""
            SELECT count_if(isodow({midnight}) > 5) <= count_if(isodow({utc}) > 5) FROM {self.table}
        """).fetchall()
        return f"{midnight if is_midnight else utc}::DATE"
