"""Fills the table of bars from a grid: directly if the file is clean, else cell by cell."""

import csv
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

import duckdb

from lagbook import sql
from lagbook.errors import InputError
from lagbook.sources.files import cells
from lagbook.sources.files.dates import YEARS, Dates
from lagbook.sources.files.grid import Grid, path_literal
from lagbook.sources.files.layout import Fields, Layout
from lagbook.sources.files.names import VALUES, key
from lagbook.sql import literal

BARS = "temp.file_bars"  # the bars of the file that is being read

_STORED = [name for name in VALUES if name != "divisor"]
_SIGNED = ("prc", "dlyprc", "bidlo", "askhi")  # CRSP puts a minus before a quote that is no trade
_NO_ACTION = {"dividend": "0", "split": "0, 1"}


class Tally(NamedTuple):
    """What the table of bars holds for one ticker."""

    ticker: str
    rows: int
    priced: int  # rows with a close or an adjusted close
    days: int  # different days among those
    first: date
    last: date
    closes: int
    adjusted: int
    negative: int


def fill(
    con: duckdb.DuckDBPyConnection, grid: Grid, dates: Dates, mark: str, ticker: str, scratch: Path
) -> tuple[list[Tally], Counter[str]]:
    """Makes the table of bars. Gives its tallies, and the rows left out, by reason."""
    with suppress(duckdb.Error, InputError, csv.Error):  # the careful pass will name the fault
        if direct := grid.direct(dates, mark, scratch):
            left_out = Counter[str]()
            list(cells.parse(grid, direct.margins, dates, mark, left_out))
            _create(con, direct.query, grid.layout, ticker)
            found = tallies(con, latest_year=date.today().year + 1)  # DuckDB reads 62 as 2062
            if found and all(cells.is_ticker(tally.ticker) for tally in found):
                return found, left_out
    left_out = Counter[str]()
    rows = cells.parse(grid, grid.body(), dates, mark, left_out)
    _create(con, carefully(rows, grid.layout, scratch / "clean.csv"), grid.layout, ticker)
    return tallies(con), left_out


def tallies(con: duckdb.DuckDBPyConnection, latest_year: int = YEARS[-1]) -> list[Tally]:
    """In order of ticker. There are none if any date is missing or incredible."""
    [(first, last, credible)] = con.execute(f"""
        SELECT min(date), max(date), count(date) = count(*)
            AND year(min(date)) >= {YEARS[0]} AND year(max(date)) <= {latest_year}
        FROM {BARS}
    """).fetchall()
    if not credible:
        return []
    query = sql.read("files/tallies").format(first=first, days=(last - first).days)
    return [Tally(*row) for row in con.execute(query).fetchall()]


def carefully(rows: Iterable[cells.Parsed], layout: Layout, clean: Path) -> str:
    """A query of rows that were parsed cell by cell, by way of the file `clean`."""
    with clean.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((row.day, row.ticker, row.board, *row.values) for row in rows)
    texts = (("ticker", layout.ticker), ("board", layout.board))
    types = [f"c{layout.date}: 'DATE'"]
    types += [f"c{name if column is None else column}: 'VARCHAR'" for name, column in texts]
    types += [f"c{column}: 'DOUBLE'" for column in layout.values]
    return f"""
        FROM read_csv({path_literal(clean)}, auto_detect = false, header = false, delim = ',',
            quote = '"', escape = '"', new_line = '\\r\\n', columns = {{{", ".join(types)}}},
            hive_partitioning = false)
    """


def _create(con: duckdb.DuckDBPyConnection, query: str, layout: Layout, ticker: str) -> None:
    """Stacks the tickers that lie side by side in `query`, whose columns are c0, c1, …"""

    def stacked(expressions: list[str]) -> str:
        return expressions[0] if len(expressions) == 1 else f"unnest([{', '.join(expressions)}])"

    tickers = [literal(name or ticker) for name in layout.groups]
    columns = [
        f"{stacked(tickers if layout.ticker is None else [f'c{layout.ticker}'])} AS ticker",
        f"c{layout.date} AS date",
    ]
    # Empty columns cost far less to add afterwards than to copy.
    absent = [] if _NO_ACTION.keys() & layout.values.values() else list(_NO_ACTION)
    names = [name for name in _STORED if name not in absent]
    for name in names:
        expressions = [_column(layout, fields, name) for fields in layout.groups.values()]
        columns.append(f"{stacked(expressions)} AS {name}")
    board = (
        "" if layout.board is None else f", coalesce(trim(c{layout.board}::VARCHAR), '') AS board"
    )
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE {BARS} AS
        SELECT * REPLACE (ticker::VARCHAR AS ticker, {", ".join(map(_finite, names))})
        FROM (SELECT {", ".join(columns)}{board} FROM ({query}));
        {"".join(f"ALTER TABLE {BARS} ADD COLUMN {name} DOUBLE;" for name in absent)}
    """)


def _column(layout: Layout, fields: Fields, name: str) -> str:
    """Either close stands in for the other."""
    if name == "adj_close" and name not in fields and "divisor" in fields:
        return f"{_column(layout, fields, 'close')} / c{fields['divisor']}::DOUBLE"
    other = {"close": "adj_close", "adj_close": "close"}.get(name, name)
    if (column := fields.get(name, fields.get(other))) is None:
        return "NULL::DOUBLE"
    value = f"{'abs' * (key(layout.header[column]) in _SIGNED)}(c{column}::DOUBLE)"
    if scale := layout.scales.get(column):  # rounded, since 4.56 * 1e6 is not whole in binary
        return f"round({value} * {scale}, {3 if name == 'volume' else 9})"
    return value


def _finite(name: str) -> str:
    acts = f" AND {name} NOT IN ({_NO_ACTION[name]})" if name in _NO_ACTION else ""
    return f"CASE WHEN isfinite({name}){acts} THEN {name} END AS {name}"
