"""Daily bars from Yahoo, through yfinance."""

import logging
import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yfinance as yf
from curl_cffi.requests import Session
from yfinance.data import YfData
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from lagbook import clock
from lagbook.sources import calendars
from lagbook.sources.patience import Patience
from lagbook.sources.source import Delay, Download, Failure, Reply

CONCURRENCY = 4
TIMEOUT_SECONDS = 15
PAUSES = (1.0, 4.0)
"""Seconds before the second and third attempts."""
DELAYS = {"MUTUALFUND": Delay(usual=timedelta(hours=3), longest=timedelta(hours=17))}
"""A fund works out its value after the close, and Yahoo may have it only the next morning."""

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
_LIMITED = Failure(
    "limited",
    "Yahoo is limiting requests (HTTP 429)",
    "The next run resumes; wait an hour.",
    had_its_turn=False,
)
_UNREACHABLE = Failure(
    "unreachable", "Yahoo could not be reached", "Check the network or proxy, then run again."
)
_MISSING = Failure(
    "missing",
    "Yahoo gave no prices",
    "Check the symbol. If it is delisted, run `lagbook retire TICKER`.",
)
_BROKEN = Failure(
    "broken", "Yahoo's reply could not be read", "Run again later, or upgrade yfinance."
)


class _Session(Session):
    """Keeps each thread's last HTTP status, since yfinance words an outage as a delisting."""

    seen = threading.local()

    def get(self, url: str, **options: Any) -> Any:
        response = super().get(url, **options)
        if "/chart/" in url:
            self.seen.status = response.status_code
            if response.status_code >= 500:  # or yfinance would send it again at once
                response.raise_for_status()
        return response


_SESSION = _Session(impersonate="chrome")
"""One for the process, as yfinance's cookie is."""


class Yahoo:
    """One run's requests. It stops asking once Yahoo refuses, fails or cannot be reached."""

    lists_actions = True
    obstacle = None

    def __init__(self, cache: Path) -> None:
        yf.config.debug.hide_exceptions = False
        logging.getLogger("yfinance").setLevel(logging.CRITICAL)
        _drop_damaged(cache / "yfinance")
        yf.set_tz_cache_location(str(cache / "yfinance"))
        self._patience = Patience(PAUSES)

    def serves(self, ticker: str) -> bool:
        return True

    def download(self, starts: Mapping[str, date]) -> Iterator[tuple[str, Reply]]:
        def patiently(ticker: str) -> tuple[str, Reply]:
            return ticker, self._patience.ask(lambda: _attempt(ticker, starts[ticker]))

        with ThreadPoolExecutor(CONCURRENCY) as pool:
            try:
                yield from pool.map(patiently, starts)
            except BaseException:
                self._patience.stop()
                raise


def _attempt(ticker: str, start: date) -> Reply:
    _SESSION.seen.status = None
    try:
        return _request(ticker, start) or _MISSING
    except Exception as error:  # yfinance raises whatever its parser meets
        return _failure(error, _SESSION.seen.status)


def _failure(error: Exception, status: int | None) -> Failure:
    if isinstance(error, YFRateLimitError):
        return _LIMITED
    if status in (400, 404):
        return _MISSING
    if status and status > 400:
        remedy = "The fault is Yahoo's. Run again later"
        remedy += ", or upgrade yfinance if it lasts." if status < 500 else "."
        return Failure("down", f"Yahoo is failing (HTTP {status})", remedy)
    if isinstance(error, YFTickerMissingError):
        return _MISSING
    unreachable = isinstance(error, OSError) and not isinstance(error, ValueError)
    return _UNREACHABLE if unreachable else _BROKEN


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
    client = yf.Ticker(_yahoos_spelling(ticker), session=_SESSION)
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
    listed = _moment(facts.get("firstTradeDate"), zone)
    running = np.flatnonzero((days > days[keep[-1]]) & (bars[:, 0] > 0))[:1]
    return Download(
        table,
        name,
        facts.get("currency"),
        DELAYS.get(facts.get("instrumentType"), Delay()),
        listed and listed.date(),
        next(((history.index[row].date(), float(bars[row, 0])) for row in running), None),
    )


def _yahoos_spelling(ticker: str) -> str:
    """Other sources write a class of shares as BRK.B. No exchange of Yahoo's has such a suffix."""
    return re.sub(r"^([A-Z]+)\.([AB])$", r"\1-\2", ticker)


def _period_end(facts: Mapping[str, Any], zone: str) -> pd.Timestamp | None:
    """When the current or latest trading day ends, in the exchange's time."""
    end = (facts.get("currentTradingPeriod") or {}).get("regular", {}).get("end")
    return _moment(end, zone)


def _moment(stamp: pd.Timestamp | int | None, zone: str) -> pd.Timestamp | None:
    if stamp is None:
        return None
    return (
        stamp if isinstance(stamp, pd.Timestamp) else pd.Timestamp(stamp, unit="s", tz="UTC")
    ).tz_convert(zone)
