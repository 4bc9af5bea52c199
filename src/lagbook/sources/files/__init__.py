"""Saved files of prices, series and holdings. docs/files.md gives the rules.

`opening` unpacks a file, and `text`, `workbook` or `parquet` shows it as a `Grid` of cells. A
search finds its `layout`: `headers` and `unnamed` for prices, with `names` and `units`. Then
`spelling` settles how its `dates`, `instants` and `numbers` are written. `load` lets DuckDB read a
regular file directly and sends any other through `cells`. `tidy` leaves one bar per ticker and day.
`series` and `holdings` use the same parts for files that hold no prices.
"""

from lagbook.sources.files.columns import parse_columns
from lagbook.sources.files.grid import MAX_BYTES
from lagbook.sources.files.holdings import read_holdings
from lagbook.sources.files.reader import read
from lagbook.sources.files.reading import Reading
from lagbook.sources.files.series import SeriesReading, read_series

__all__ = [
    "MAX_BYTES",
    "Reading",
    "SeriesReading",
    "parse_columns",
    "read",
    "read_holdings",
    "read_series",
]
