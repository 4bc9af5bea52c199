"""Saved price files, read into one table of daily bars. docs/files.md gives the rules.

`text`, `workbook` and `parquet` each open a file as a `Grid` of cells. `layout` finds its header
with the table in `names`; `dates` and `numbers` settle how its cells are spelled. `load` lets
DuckDB read a clean file directly and sends any other through `cells`. `tidy` leaves one bar per
ticker and day.
"""

from lagbook.sources.files.columns import parse_columns
from lagbook.sources.files.grid import MAX_BYTES
from lagbook.sources.files.reader import read
from lagbook.sources.files.reading import Reading

__all__ = ["MAX_BYTES", "Reading", "parse_columns", "read"]
