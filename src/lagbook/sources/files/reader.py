"""The steps of reading one file, in order."""

import gzip
import re
import zlib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files import load
from lagbook.sources.files.cells import is_ticker
from lagbook.sources.files.columns import Columns, parse_columns
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Grid, check_size
from lagbook.sources.files.names import key
from lagbook.sources.files.parquet import Parquet
from lagbook.sources.files.quoting import plain, some
from lagbook.sources.files.reading import Reading
from lagbook.sources.files.spelling import date_spelling, decimal_mark
from lagbook.sources.files.text import Text
from lagbook.sources.files.tidy import TwoCloses, no_prices, tidy
from lagbook.sources.files.workbook import Workbook
from lagbook.sql import identifier

# A browser's " (1)" on a second download, and the extensions.
_AFTER_TICKER = re.compile(
    r"( \(\d+\))?(\.(csv|tsv|txt|tab|dat|prn|xls[xmb]?|ods|parquet|pq))?(\.gz)?$", re.IGNORECASE
)


def read(
    con: duckdb.DuckDBPyConnection,
    path: Path,
    table: str,
    *,
    ticker: str | None = None,
    date_format: str | None = None,
    columns: str | Columns | None = None,
) -> Reading:
    """Reads a saved price file into the temporary table `table`, one row per ticker and date.

    Its columns are ticker, date, open, high, low, close, adj_close, volume, dividend and split.
    `ticker` serves a file that names none. A refusal is an InputError, and leaves no table.
    Call this outside a transaction: a first attempt may fail, which would abort one.
    """
    try:
        with TemporaryDirectory(prefix="lagbook-") as scratch:
            grid = _open(con, path, Path(scratch), parse_columns(columns))
            return _read(con, path, identifier(table), grid, ticker, date_format, Path(scratch))
    except InputError as error:
        cause = str(error)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        cause = "the compressed file is damaged or cut short. Save or download it again."
    except OSError as error:
        cause = f"cannot be read ({error.strerror}). Check the path and its permissions."
    except (duckdb.Error, UnicodeError) as error:
        detail = plain(str(error).partition("\n")[0], 120)
        cause = f"cannot be read ({detail}).\nIf it is damaged, save or download it again."
    con.execute(f"DROP TABLE IF EXISTS temp.{identifier(table)}")
    raise InputError(f"{plain(path.name or str(path), 255)}: {cause}")


def _open(con: duckdb.DuckDBPyConnection, path: Path, scratch: Path, columns: Columns) -> Grid:
    """The first bytes say what kind of file it is, whatever its name."""
    check_size(path.stat().st_size)
    if not path.is_file():
        raise InputError("this is not a file. Name the price files themselves.")
    if _magic(path).startswith(b"\x1f\x8b"):
        with gzip.open(path) as packed, (path := scratch / "unpacked").open("wb") as unpacked:
            while block := packed.read(2**20):
                unpacked.write(block)
                check_size(unpacked.tell(), what="the unpacked file")
    magic = _magic(path)
    if magic == b"PAR1":
        return Parquet(con, path, columns)
    kind = Workbook if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else Text
    return kind(path, columns)


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _read(
    con: duckdb.DuckDBPyConnection,
    path: Path,
    table: str,
    grid: Grid,
    ticker: str | None,
    date_format: str | None,
    scratch: Path,
) -> Reading:
    if next(grid.body(), None) is None:
        raise no_prices()
    ticker = (ticker or "").strip() or _AFTER_TICKER.sub("", path.name).strip().upper()
    if grid.layout.ticker is not None or "" not in grid.layout.series:
        ticker = ""
    elif not is_ticker(ticker):
        raise InputError("neither the file nor its name gives a ticker. Give one with --ticker.")
    dates, mark = date_spelling(grid, date_format), decimal_mark(grid)

    left_out = Counter[str]()
    if not load.directly(con, table, grid, dates, mark, ticker):
        left_out = load.carefully(con, table, grid, dates, mark, ticker, scratch)
    try:
        bars = tidy(con, table)
    except TwoCloses as clash:
        raise InputError(
            f"{clash}{_where(grid, dates, clash)}.\n"
            "Remove the wrong row. Only daily bars are read, not intraday data."
        ) from None

    columns = grid.layout.columns()
    if not bars.has_adjusted:
        del columns["adj_close"]
    return Reading(
        path=path,
        tickers=bars.tickers,
        first=bars.first,
        last=bars.last,
        rows=bars.rows,
        columns=columns,
        left_out=dict(left_out + bars.left_out),
        as_traded=_is_as_traded(columns),
    )


def _where(grid: Grid, dates: Dates, clash: TwoCloses) -> str:
    date, ticker = grid.layout.date, grid.layout.ticker
    lines = [
        str(line)
        for line, cells in grid.body()
        if len(cells) > max(date, ticker or 0)
        and (ticker is None or cells[ticker] == clash.ticker)
        and dates.parse(cells[date]) == clash.day
    ]
    return f" ({grid.unit}s {some(lines)})"


def _is_as_traded(columns: dict[str, str]) -> bool:
    """Actions without an adjusted close, except from yfinance, whose close is adjusted already."""
    dividend, split = (key(columns.get(name, "").strip("()")) for name in ("dividend", "split"))
    from_yfinance = "dividends" in dividend and "stocksplits" in split
    return "adj_close" not in columns and bool(dividend or split) and not from_yfinance
