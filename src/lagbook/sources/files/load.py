"""Fills the table of bars from a grid: directly if the file is clean, else cell by cell."""

import csv
from collections import Counter
from datetime import date
from pathlib import Path

import duckdb

from lagbook.sources.files import cells
from lagbook.sources.files.dates import YEARS, Dates
from lagbook.sources.files.grid import Grid
from lagbook.sources.files.layout import Layout, Series
from lagbook.sources.files.names import VALUES
from lagbook.sources.files.quoting import path_literal
from lagbook.sql import literal

_NO_ACTION = {"dividend": "0", "split": "0, 1"}


def directly(
    con: duckdb.DuckDBPyConnection, table: str, grid: Grid, dates: Dates, mark: str, ticker: str
) -> bool:
    """One typed pass by DuckDB. False if it fails or lets anything doubtful through."""
    if not (query := grid.direct(dates, mark)):
        return False
    try:
        _create(con, table, query, grid.layout, ticker)
    except duckdb.Error:
        return False
    spans = con.execute(f"""
        SELECT ticker, year(min(date)), year(max(date)), count(date) = count(*)
        FROM temp.{table} GROUP BY ticker
    """).fetchall()
    years = range(YEARS.start, date.today().year + 2)  # DuckDB reads the year 62 as 2062
    return bool(spans) and all(
        cells.is_ticker(name) and dated and first in years and last in years
        for name, first, last, dated in spans
    )


def carefully(
    con: duckdb.DuckDBPyConnection,
    table: str,
    grid: Grid,
    dates: Dates,
    mark: str,
    ticker: str,
    scratch: Path,
) -> Counter[str]:
    """Parses every cell in Python, by way of a clean file. Gives the rows left out, by reason."""
    layout, left_out, clean = grid.layout, Counter[str](), scratch / "clean.csv"
    with clean.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(cells.parse(grid, dates, mark, left_out))
    types = [f"c{layout.date}: 'DATE'", f"c{layout.ticker}: 'VARCHAR'"]
    types += [f"c{column}: 'DOUBLE'" for column in layout.values]
    query = f"""
        FROM read_csv({path_literal(clean)}, auto_detect = false, header = false, delim = ',',
            quote = '"', escape = '"', new_line = '\\r\\n', columns = {{{", ".join(types)}}},
            hive_partitioning = false)
    """
    _create(con, table, query, layout, ticker)
    return left_out


def _create(
    con: duckdb.DuckDBPyConnection, table: str, query: str, layout: Layout, ticker: str
) -> None:
    """Stacks the series that lie side by side in `query`, whose columns are c0, c1, …"""

    def stacked(expressions: list[str]) -> str:
        return expressions[0] if len(expressions) == 1 else f"unnest([{', '.join(expressions)}])"

    tickers = [literal(name or ticker) for name in layout.series]
    columns = [
        f"{stacked(tickers if layout.ticker is None else [f'c{layout.ticker}'])} AS ticker",
        f"c{layout.date} AS date",
        *(f"{stacked([_column(s, n) for s in layout.series.values()])} AS {n}" for n in VALUES),
    ]
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE {table} AS
        SELECT ticker::VARCHAR AS ticker, date, {", ".join(map(_finite, VALUES))}
        FROM (SELECT {", ".join(columns)} FROM ({query}))
    """)


def _column(series: Series, name: str) -> str:
    """Either close stands in for the other."""
    other = {"close": "adj_close", "adj_close": "close"}.get(name, name)
    column = series.get(name, series.get(other))
    return "NULL::DOUBLE" if column is None else f"c{column}::DOUBLE"


def _finite(name: str) -> str:
    acts = f" AND {name} NOT IN ({_NO_ACTION[name]})" if name in _NO_ACTION else ""
    return f"CASE WHEN isfinite({name}){acts} THEN {name} END AS {name}"
