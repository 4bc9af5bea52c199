"""Price files as the `History` that the bands take."""

from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np

from lagbook.models.bands import History
from lagbook.models.bands.features import RANGE, VOLUME
from tests.shared import DATA

MARKETS = DATA / "markets"
STOCKS = MARKETS / "us_sp500_2014_2024.parquet"

QUERY = """
with ratios as (
    select ticker as ticker, date::date - date '1970-01-01' as day,
        adj_close / lag(adj_close) over past as ret,
        close / open as intraday,
        high / low as hl_range,
        volume / avg(volume) over (past rows between 20 preceding and 1 preceding) as volume
    from prices where date < ?::date
    window past as (partition by ticker order by date)
)
select ticker, day, try(ln(columns(* exclude (ticker, day)))) from ratios order by ticker, day
"""


def load(path: Path, before: str = "9999-01-01") -> History:
    """Read a Parquet or CSV file of one exchange's bars, uncleaned."""
    with duckdb.connect(config={"threads": 1}) as db:
        if path.suffix == ".parquet":
            db.read_parquet(str(path)).create_view("prices")
        else:
            db.read_csv(str(path)).project('*, "Adj Close" as adj_close').create_view("prices")
        bars = db.execute(QUERY, [before]).df()
    day = bars["day"].to_numpy(np.int64)
    offsets = np.append(np.flatnonzero(~bars["ticker"].duplicated()), len(bars))
    columns = (bars[name].to_numpy(float) for name in bars.columns[2:])
    finite = (np.where(np.isfinite(column), column, np.nan) for column in columns)
    return History(offsets, day, day * 86400 + 21 * 3600, *finite)


def without(history: History, kind: int) -> History:
    """Blank the open, high and low if `kind` has the RANGE bit, and the volume for VOLUME."""
    blank = np.full(len(history.day), np.nan)
    if kind & RANGE:
        history = replace(history, intraday=blank, hl_range=blank)
    return replace(history, rel_volume=blank) if kind & VOLUME else history


def in_groups(history: History, size: int) -> History:
    """Move the closes a few seconds apart, so that a ticker has only size − 1 peers."""
    ticker = np.repeat(np.arange(len(history.offsets) - 1), np.diff(history.offsets))
    return replace(history, closed_at=history.closed_at + ticker // size)
