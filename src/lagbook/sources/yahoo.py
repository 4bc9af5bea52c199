"""Daily bars from Yahoo, through yfinance."""

import logging
import random
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yfinance as yf
from yfinance.data import YfData
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from lagbook import clock
from lagbook.sources import calendars

CONCURRENCY = 4
TIMEOUT_SECONDS = 15
PAUSES = (1.0, 4.0)
"""Seconds before the second and third attempts."""
GIVE_UP_AFTER = {"limited": 2, "unreachable": 8}
"""So many tickers in a row that fail this way end the night's requests."""

_COLUMNS = {
    "Open": "open",
    "High": "high",
    "Low": "low",
    "Close": "close",
    "Adj Close": "adj_close",
    "Volume": "volume",
    "Dividends": "dividend",
    "Stock Splits": "split",
}
_REASONS = {
    "limited": "Yahoo is limiting requests (HTTP 429). The next run resumes; wait an hour",
    "unreachable": "Yahoo could not be reached. Check the network or proxy, then run again",
    "missing": "Yahoo gave no prices. Check the symbol, or remove it if it is delisted",
    "broken": "Yahoo's reply could not be read. Run again later, or upgrade yfinance",
}


@dataclass(frozen=True)
class Download:
    bars: pd.DataFrame
    """ticker, date and the stored columns, for finished trading days only."""
    calendar: str
    currency: str | None


class Yahoo:
    """One night's requests. It stops asking once Yahoo refuses or cannot be reached."""

    def __init__(self, cache: Path) -> None:
        yf.config.debug.hide_exceptions = False
        logging.getLogger("yfinance").setLevel(logging.CRITICAL)
        _drop_damaged(cache)
        yf.set_tz_cache_location(str(cache))
        self._stop = threading.Event()
        self._stopped_by = "unreachable"
        self._in_a_row = dict.fromkeys(GIVE_UP_AFTER, 0)

    def download(self, starts: Mapping[str, date]) -> Iterator[tuple[str, Download | str]]:
        """Each ticker's bars from its start date, or the reason that there are none."""
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            try:
                yield from zip(
                    starts, pool.map(self._patiently, starts, starts.values()), strict=True
                )
            except BaseException:
                self._stop.set()
                raise

    def _patiently(self, ticker: str, start: date) -> Download | str:
        trouble = self._stopped_by
        for pause in (0.0, *PAUSES):
            if self._stop.wait(
                pause * random.uniform(0.8, 1.2) * (4 if trouble == "limited" else 1)
            ):
                return _REASONS[self._stopped_by]
            try:
                download = _request(ticker, start)
            except YFRateLimitError:
                trouble = "limited"
            except YFTickerMissingError:  # a 401 or a 500 can look like this too, so try again
                trouble = "missing"
            except OSError as error:
                trouble = "broken" if isinstance(error, ValueError) else "unreachable"
                if getattr(getattr(error, "response", None), "status_code", 0) == 404:
                    trouble = "missing"
            except Exception:  # yfinance raises whatever its parser meets
                trouble = "broken"
            else:
                self._in_a_row = dict.fromkeys(GIVE_UP_AFTER, 0)
                return download or _REASONS["missing"]
        if trouble in GIVE_UP_AFTER:
            self._in_a_row[trouble] += 1
            if self._in_a_row[trouble] >= GIVE_UP_AFTER[trouble]:
                self._stopped_by = trouble
                self._stop.set()
        return _REASONS[trouble]


def _drop_damaged(cache: Path) -> None:
    """yfinance fails on every ticker once one of its SQLite caches is corrupt."""
    cache.mkdir(parents=True, exist_ok=True)
    for path in cache.glob("*.db"):
        try:
            with closing(sqlite3.connect(path)) as db:
                sound = db.execute("pragma quick_check").fetchone() == ("ok",)
        except sqlite3.Error:
            sound = False
        if not sound:
            for part in cache.glob(f"{path.name}*"):
                part.unlink()


def _request(ticker: str, start: date) -> Download | None:
    YfData.cache_get.cache_clear()  # it keeps error replies too, so a retry would send nothing
    asked_at = clock.now()
    client = yf.Ticker(ticker)
    history = client.history(
        start=start.isoformat(), auto_adjust=False, actions=True, timeout=TIMEOUT_SECONDS
    )
    if history.empty:
        return None
    facts = client.history_metadata
    zone = facts["exchangeTimezoneName"]
    period_end = _period_end(facts, zone)
    closes = "24:00" if period_end is None else f"{period_end:%H:%M}"
    name = calendars.from_yahoo(
        facts.get("instrumentType"), facts.get("exchangeName"), zone, closes
    )

    days = calendars.as_days(history.index.tz_localize(None))
    bars = history[list(_COLUMNS)].to_numpy(float, copy=True)
    bars[~np.isfinite(bars)] = np.nan
    actions = bars[:, -2:]
    actions[actions == 0] = np.nan
    priced = np.flatnonzero(~np.isnan(bars[:, 3]))
    for row, action in np.argwhere(~np.isnan(actions)):  # one on a day without prices moves on
        following = priced[np.searchsorted(priced, row) :][:1]
        actions[following, action] = actions[row, action]

    finished = calendars.closed_by(name, days, asked_at - calendars.SETTLING)
    if period_end is not None and period_end > asked_at:
        finished &= days < calendars.as_days(period_end.date())
    keep = priced[finished[priced]]
    if not len(keep):
        return None
    table = pd.DataFrame(bars[keep], columns=list(_COLUMNS.values()))
    table.insert(0, "date", days[keep].astype("datetime64[D]"))
    table.insert(0, "ticker", ticker)
    return Download(table, name, facts.get("currency"))


def _period_end(facts: Mapping[str, Any], zone: str) -> pd.Timestamp | None:
    """When the current or latest trading day ends, in the exchange's time."""
    end = (facts.get("currentTradingPeriod") or {}).get("regular", {}).get("end")
    if end is None:
        return None
    return (
        end if isinstance(end, pd.Timestamp) else pd.Timestamp(end, unit="s", tz="UTC")
    ).tz_convert(zone)
