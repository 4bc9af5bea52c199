"""The return's bands: for the origins just forecast, and for those whose inputs have changed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from lagbook.engine.columns import Columns
from lagbook.engine.inputs import Inputs
from lagbook.engine.joins import distinct, rows_at
from lagbook.hashing import short_hash
from lagbook.models.bands import SPEC, FitTable, History, bands
from lagbook.models.base import Ints, owners_of
from lagbook.models.grouping import picked
from lagbook.models.tables import BAND_COLUMNS, Table
from lagbook.store import bands as stored
from lagbook.store.connection import Connection, column
from lagbook.store.ledger import as_date

BANDS_READ = ("ret", "intraday", "hl_range", "rel_volume")


@contextmanager
def renewing_bands(
    con: Connection, inputs: Inputs, tickers: Sequence[str], origins: Table, horizons: Ints
) -> Iterator[None]:
    """Work the bands out on another thread while the block writes the forecasts, then store them.

    `origins` has `series`, which counts `tickers`, `day`, and `live_run`: 0 for a backtest.
    """
    used = "first_date is not null and state <> 'unused'"
    pool = column(con, f"select ticker from main.tickers where {used} order by ticker")
    stale = stored.stale_rows(con, short_hash([SPEC, pool]), pool)
    places = {ticker: place for place, ticker in enumerate(pool)}
    in_pool = np.array([places.get(ticker, -1) for ticker in tickers], np.int64)[origins["series"]]
    wanted = {
        "series": np.concatenate([in_pool, stale["series"]]),
        "day": np.concatenate([origins["day"], stale["day"]]),
        "live_run": np.concatenate([origins["live_run"], np.zeros(len(stale["day"]), np.int64)]),
    }
    wanted = picked(wanted, wanted["series"] >= 0)
    if not len(wanted["series"]):
        yield
        return
    history, horizons = _history(inputs, pool), np.union1d(horizons, stale["horizon"])
    with ThreadPoolExecutor(1) as thread:
        made = thread.submit(_bands_at, history, wanted, horizons, stored.monthly_fits(con))
        yield
        stored.store(con, SPEC, pool, *made.result(), since=as_date(wanted["day"].min()))


def _history(inputs: Inputs, tickers: Sequence[str]) -> History:
    columns = Columns(inputs, tickers, BANDS_READ)
    rows = columns.rows
    return History(
        rows.offsets, rows.day, columns.closes_at, *(rows.columns[name] for name in BANDS_READ)
    )


def _bands_at(
    history: History, wanted: Table, horizons: Ints, known: FitTable
) -> tuple[Table, FitTable]:
    """A row for each origin, run and horizon, in the order of days; and the new monthly fits."""
    found = rows_at(history.offsets, history.day, wanted["series"], wanted["day"])
    rows, live_run = np.divmod(distinct((found << 32) + wanted["live_run"]), 1 << 32)
    series = owners_of(rows, history.offsets)
    before = np.maximum(rows - 1, history.offsets[series])
    asked = distinct(rows, before)
    made = bands(history, asked, horizons, known)
    at, spread = np.searchsorted(asked, rows), made.volatility / np.sqrt(made.days_a_year)
    by_origin = {
        "series": series,
        "origin": history.day[rows],
        "live_run": live_run,
        "stress": made.stress[at],
        "volatility": made.volatility[at],
        "spread_before": spread[np.searchsorted(asked, before)],
        "ends": made.offsets[at],
    }
    by_origin = picked(by_origin, np.argsort(by_origin["origin"], kind="stable"))
    ends = by_origin.pop("ends").reshape(-1, 4).T.copy()
    table: Table = {name: np.repeat(values, len(horizons)) for name, values in by_origin.items()}
    table["horizon"] = np.tile(horizons, len(rows))
    return table | dict(zip(BAND_COLUMNS, ends, strict=True)), made.fitted
