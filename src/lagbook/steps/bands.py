"""The return's bands: for the origins just forecast, and for those whose inputs have changed."""

import numpy as np

from lagbook.config.specs import digest
from lagbook.models.bands import SPEC, History, bands
from lagbook.models.base import Ints
from lagbook.models.tables import BAND_COLUMNS, Table
from lagbook.store import bands as stored
from lagbook.store.connection import Connection, column
from lagbook.store.design import daily_rows

_HISTORY = ("closes_at", "ret", "intraday", "hl_range", "rel_volume")


def pooled_tickers(con: Connection) -> list[str]:
    """The tickers that the bands' model learns from: those that the settings use."""
    used = "first_date is not null and state <> 'unused'"
    return column(con, f"select ticker from main.tickers where {used} order by ticker")


def read_history(con: Connection, tickers: list[str]) -> History:
    rows = daily_rows(con, tickers, _HISTORY)
    closes_at, *measures = (rows.columns[name] for name in _HISTORY)
    return History(rows.offsets, rows.day, closes_at.astype(np.int64), *measures)


def update_bands(con: Connection, tickers: list[str], origins: Table, horizons: Ints) -> None:
    """Use it in the transaction that writes the forecasts.

    `origins` has `series`, which counts `tickers`, `day`, and `live_run`: 0 for a backtest.
    """
    pool = pooled_tickers(con)
    stale = stored.stale_rows(con, digest([SPEC, pool]), pool)
    places = {ticker: place for place, ticker in enumerate(pool)}
    in_pool = np.array([places.get(ticker, -1) for ticker in tickers], np.int64)[origins["series"]]
    series = np.concatenate([in_pool, stale["series"]])
    day = np.concatenate([origins["day"], stale["day"]])
    live_run = np.concatenate([origins["live_run"], np.zeros(len(stale["day"]), np.int64)])
    if not (series >= 0).any():
        return

    history = read_history(con, pool)
    owners = np.repeat(np.arange(len(pool)), np.diff(history.offsets))
    found = np.searchsorted((owners << 32) + history.day, (series << 32) + day)
    rows, live_run = np.divmod(np.unique(((found << 32) + live_run)[series >= 0]), 1 << 32)
    horizons = np.union1d(horizons, stale["horizon"])

    before = np.maximum(rows - 1, history.offsets[owners[rows]])
    asked = np.union1d(rows, before)
    made = bands(history, asked, horizons, stored.monthly_fits(con))
    at, spread = np.searchsorted(asked, rows), made.volatility / np.sqrt(made.days_a_year)
    by_origin = {
        "ticker": np.array(pool, object)[owners[rows]],
        "origin": history.day[rows],
        "live_run": live_run,
        "stress": made.stress[at],
        "volatility": made.volatility[at],
        "spread_before": spread[np.searchsorted(asked, before)],
    }
    table: Table = {name: np.repeat(values, len(horizons)) for name, values in by_origin.items()}
    table["horizon"] = np.tile(horizons, len(rows))
    table |= dict(zip(BAND_COLUMNS, made.offsets[at].reshape(-1, 4).T.copy(), strict=True))
    stored.store(con, SPEC, table, made.fitted)
