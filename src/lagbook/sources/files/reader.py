"""The steps of reading one file, in order."""

import re
from pathlib import Path

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files import load
from lagbook.sources.files.cells import is_ticker
from lagbook.sources.files.columns import Columns, parse_columns
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Grid
from lagbook.sources.files.names import key
from lagbook.sources.files.opening import opened
from lagbook.sources.files.quoting import some
from lagbook.sources.files.reading import Reading
from lagbook.sources.files.search import PriceSearch
from lagbook.sources.files.spelling import date_spelling, decimal_mark
from lagbook.sources.files.tidy import TwoCloses, no_prices, not_daily_prices, tidy
from lagbook.sql import identifier, literal

# A browser's " (1)" on a second download, and the extensions.
_AFTER_TICKER = re.compile(
    r"( \(\d+\))?(\.(csv|tsv|txt|tab|dat|prn|xls[xmb]?|ods|parquet|pq))?(\.gz|\.zip)?$",
    re.IGNORECASE,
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
    `ticker` names the bars of a file that holds one ticker, and `columns` is as `parse_columns`
    takes it. A refusal is an InputError, and leaves no table.
    Call this outside a transaction: a first attempt may fail, which would abort one.
    """
    search, table = PriceSearch(parse_columns(columns)), identifier(table)
    con.execute(f"DROP TABLE IF EXISTS temp.{table}")
    try:
        with opened(con, path, search) as (grid, scratch):
            reading = _read(con, path, grid, (ticker or "").strip(), date_format, scratch)
        con.execute(f"ALTER TABLE {load.BARS} RENAME TO {table}")
    finally:
        con.execute(f"DROP TABLE IF EXISTS {load.BARS}")
    return reading


def _read(
    con: duckdb.DuckDBPyConnection,
    path: Path,
    grid: Grid,
    given: str,
    date_format: str | None,
    scratch: Path,
) -> Reading:
    if next(grid.body(), None) is None:
        raise no_prices()
    grid.require_shared_dates()
    ticker = given or _AFTER_TICKER.sub("", path.name).strip().upper()
    if grid.layout.ticker is not None or "" not in grid.layout.groups:
        ticker = ""
    elif not is_ticker(ticker):
        raise InputError("neither the file nor its name gives a ticker. Give one with --ticker.")
    dates, mark = date_spelling(grid, date_format), decimal_mark(grid)
    if dates.periods:
        raise not_daily_prices("its rows are months, quarters or years")

    tallies, left_out = load.fill(con, grid, dates, mark, ticker, scratch)
    try:
        tallies = tidy(con, tallies, left_out, has_boards=grid.layout.board is not None)
    except TwoCloses as clash:
        raise InputError(
            f"{clash}{_where(grid, dates, clash)}.\n"
            "Remove the wrong row, or name the column of tickers, as in --columns ticker=Code. "
            "Intraday bars are not read."
        ) from None

    tickers, renamed_from = [tally.ticker for tally in tallies], None
    if given and tickers != [given]:
        if len(tickers) > 1:
            raise InputError(
                f"the file holds several tickers ({some(tickers)}). Leave out --ticker."
            )
        con.execute(f"UPDATE {load.BARS} SET ticker = {literal(given)}")
        tickers, [renamed_from] = [given], tickers
    columns = grid.layout.columns()
    if (divisor := columns.pop("divisor", None)) and "adj_close" not in columns:
        columns["adj_close"] = f"{columns['close']} / {divisor}"
    if not any(tally.adjusted for tally in tallies):
        del columns["adj_close"]
    return Reading(
        path=path,
        tickers=tickers,
        first=min(tally.first for tally in tallies),
        last=max(tally.last for tally in tallies),
        rows=sum(tally.days for tally in tallies),
        columns=columns,
        left_out=dict(+left_out),
        as_traded=_is_as_traded(columns),
        ignored=grid.layout.ignored(),
        renamed_from=renamed_from,
        dates_moved=dates.moved,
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
