"""Fills the table of bars from a grid: directly if the file is clean, else cell by cell."""

import csv
from collections import Counter
from datetime import date
from pathlib import Path

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files import cells
from lagbook.sources.files.dates import YEARS, Dates
from lagbook.sources.files.grid import Grid
from lagbook.sources.files.layout import Fields, Layout
from lagbook.sources.files.names import VALUES, key
from lagbook.sources.files.quoting import path_literal
from lagbook.sql import literal

BARS = "temp.file_bars"  # the bars of the file that is being read

_STORED = [name for name in VALUES if name != "divisor"]
_SIGNED = ("prc", "dlyprc", "bidlo", "askhi")  # CRSP puts a minus before a quote that is no trade
_NO_ACTION = {"dividend": "0", "split": "0, 1"}


def directly(
    con: duckdb.DuckDBPyConnection,
    grid: Grid,
    dates: Dates,
    mark: str,
    ticker: str,
    scratch: Path,
) -> Counter[str] | None:
    """One typed pass by DuckDB, as `carefully` would make it. None if anything is doubtful."""
    left_out = Counter[str]()
    try:
        if not (direct := grid.direct(dates, mark, scratch)):
            return None
        list(cells.parse(grid, direct.margins, dates, mark, left_out))
        _create(con, direct.query, grid.layout, ticker)
    except (duckdb.Error, InputError, csv.Error):
        return None
    spans = con.execute(f"""
        SELECT ticker, year(min(date)), year(max(date)), count(date) = count(*)
        FROM {BARS} GROUP BY ticker
    """).fetchall()
    years = range(YEARS.start, date.today().year + 2)  # DuckDB reads the year 62 as 2062
    sound = all(
        cells.is_ticker(name) and dated and first in years and last in years
        for name, first, last, dated in spans
    )
    return left_out if spans and sound else None


def carefully(
    con: duckdb.DuckDBPyConnection,
    grid: Grid,
    dates: Dates,
    mark: str,
    ticker: str,
    scratch: Path,
) -> Counter[str]:
    """Parses every cell in Python, by way of a clean file. Gives the rows left out, by reason."""
    layout, left_out, clean = grid.layout, Counter[str](), scratch / "clean.csv"
    with clean.open("w", encoding="utf-8", newline="") as file:
        rows = cells.parse(grid, grid.body(), dates, mark, left_out)
        csv.writer(file).writerows((row.day, row.ticker, row.board, *row.values) for row in rows)
    texts = (("ticker", layout.ticker), ("board", layout.board))
    types = [f"c{layout.date}: 'DATE'"]
    types += [f"c{name if column is None else column}: 'VARCHAR'" for name, column in texts]
    types += [f"c{column}: 'DOUBLE'" for column in layout.values]
    query = f"""
        FROM read_csv({path_literal(clean)}, auto_detect = false, header = false, delim = ',',
            quote = '"', escape = '"', new_line = '\\r\\n', columns = {{{", ".join(types)}}},
            hive_partitioning = false)
    """
    _create(con, query, layout, ticker)
    return left_out


def _create(con: duckdb.DuckDBPyConnection, query: str, layout: Layout, ticker: str) -> None:
    """Stacks the tickers that lie side by side in `query`, whose columns are c0, c1, …"""

    def stacked(expressions: list[str]) -> str:
        return expressions[0] if len(expressions) == 1 else f"unnest([{', '.join(expressions)}])"

    tickers = [literal(name or ticker) for name in layout.groups]
    columns = [
        f"{stacked(tickers if layout.ticker is None else [f'c{layout.ticker}'])} AS ticker",
        f"c{layout.date} AS date",
    ]
    for name in _STORED:
        expressions = [_column(layout, fields, name) for fields in layout.groups.values()]
        columns.append(f"{stacked(expressions)} AS {name}")
    board = (
        "" if layout.board is None else f", coalesce(trim(c{layout.board}::VARCHAR), '') AS board"
    )
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE {BARS} AS
        SELECT * REPLACE (ticker::VARCHAR AS ticker, {", ".join(map(_finite, _STORED))})
        FROM (SELECT {", ".join(columns)}{board} FROM ({query}))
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
