"""Saved files of prices, series and holdings. docs/files.md gives the rules.

`reader` takes a price file through these steps:

1. `opening` unpacks it, and `text`, `workbook` or `parquet` shows it as a `Grid` of cells.
2. `search` finds its `layout`, under `headers` that name a close or in a table that is `unnamed`.
   They go by the `names`, `labels` and `units` in the header, the user's `columns`, and the
   `shapes` of the numbers.
3. `spelling` settles how its `dates`, `instants` and `numbers` are written.
4. `load` lets DuckDB read a regular file directly, and sends any other through `cells`.
5. `tidy` leaves one bar per ticker and day, and a `reading` says what was found.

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
