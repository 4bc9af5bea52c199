"""Daily bars of US stocks and funds, from Alpaca's market data API."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd

from lagbook import clock
from lagbook.sources import calendars
from lagbook.sources.patience import Patience
from lagbook.sources.source import Download, Failure, Reply

URL = "https://data.alpaca.markets/v2/stocks/bars"
KEYS = {"APCA-API-KEY-ID": "APCA_API_KEY_ID", "APCA-API-SECRET-KEY": "APCA_API_SECRET_KEY"}
"""Each header, and the environment variable that holds its value."""
CALENDAR, ZONE = "XNYS", "America/New_York"
SYMBOLS_PER_REQUEST = 100
BARS_PER_PAGE = 10_000
TOO_RECENT = timedelta(minutes=15, seconds=30)
"""The free plan refuses a request that reaches into the last 15 minutes."""
TIMEOUT_SECONDS = 30
PAUSES = (1.0, 4.0)
"""Seconds before the second and third attempts."""
LONGEST_WAIT_SECONDS = 65
"""The limit counts requests by the minute, so a longer wait is for something else."""

_COLUMNS = {"o": "open", "h": "high", "l": "low", "c": "close", "v": "volume"}
_SET_KEYS = f"Set {' and '.join(KEYS.values())} in the environment that runs lagbook."
_NO_KEYS = Failure("refused", "Alpaca's keys are missing or mistyped", _SET_KEYS, False)
_UNREACHABLE = Failure(
    "unreachable", "Alpaca could not be reached", "Check the network or proxy, then run again."
)
_MISSING = Failure(
    "missing",
    "Alpaca gave no prices",
    "Check the symbol: Alpaca has US stocks and funds only. "
    "If it is delisted, run `lagbook retire TICKER`.",
)
_BROKEN = Failure("broken", "Alpaca's reply could not be read", "Run again later.")

BarsBySymbol = dict[str, list[dict[str, Any]]]
"""Each symbol's bars, as Alpaca writes them."""


class Alpaca:
    """One run's requests. It waits for its limit, and stops asking once Alpaca refuses or fails."""

    lists_actions = False

    def __init__(self, cache: Path) -> None:
        self._headers = {header: os.environ.get(name, "").strip() for header, name in KEYS.items()}
        usable = all(re.fullmatch(r"[!-~]+", key) for key in self._headers.values())
        self.obstacle = None if usable else _NO_KEYS
        self._patience = Patience(PAUSES)
        self._wait_until = 0.0

    def serves(self, ticker: str) -> bool:
        return bool(re.fullmatch(r"[A-Z]+(-[A-Z]|\.[AB])?", ticker))

    def download(self, starts: Mapping[str, date]) -> Iterator[tuple[str, Reply]]:
        if self.obstacle:
            yield from dict.fromkeys(starts, self.obstacle).items()
            return
        together: dict[date, list[str]] = {}
        for ticker, start in starts.items():
            if re.fullmatch(r"[A-Z]+([.-][A-Z]{1,3})?", ticker):
                together.setdefault(start, []).append(ticker)
            else:
                yield ticker, _MISSING
        with httpx.Client(headers=self._headers, timeout=TIMEOUT_SECONDS) as http:
            for start, tickers in together.items():
                for at in range(0, len(tickers), SYMBOLS_PER_REQUEST):
                    yield from self._batch(http, tickers[at : at + SYMBOLS_PER_REQUEST], start)

    def _batch(
        self, http: httpx.Client, tickers: list[str], start: date
    ) -> Iterator[tuple[str, Reply]]:
        symbols = {ticker: ticker.replace("-", ".") for ticker in tickers}
        now = clock.now()
        query = {
            "symbols": ",".join(dict.fromkeys(symbols.values())),
            "timeframe": "1Day",
            "start": start.isoformat(),
            "end": f"{now - TOO_RECENT:%Y-%m-%dT%H:%M:%SZ}",
            "feed": "sip",
            "limit": str(BARS_PER_PAGE),
        }
        traded = self._pages(http, query | {"adjustment": "split"})
        if traded == _MISSING and len(tickers) > 1:  # one bad symbol fails all, so find it
            half = len(tickers) // 2
            yield from self._batch(http, tickers[:half], start)
            yield from self._batch(http, tickers[half:], start)
        elif isinstance(traded, Failure):
            yield from dict.fromkeys(tickers, traded).items()
        elif isinstance(adjusted := self._pages(http, query | {"adjustment": "all"}), Failure):
            yield from dict.fromkeys(tickers, adjusted).items()
        else:
            for ticker, symbol in symbols.items():
                yield ticker, _download(ticker, traded.get(symbol), adjusted.get(symbol), now)

    def _pages(self, http: httpx.Client, query: dict[str, str]) -> BarsBySymbol | Failure:
        """Every page or none, since a history that is cut short would pass for a whole one."""
        rows: BarsBySymbol = {}
        tokens: set[str] = set()
        while True:
            page = self._patience.ask(partial(self._page, http, query))
            if isinstance(page, Failure):
                return page
            bars, token = page
            for symbol, more in bars.items():
                rows.setdefault(symbol, []).extend(more)
            if not token:
                return rows
            if token in tokens:
                return _BROKEN
            tokens.add(token)
            query = query | {"page_token": token}

    def _page(
        self, http: httpx.Client, query: dict[str, str]
    ) -> tuple[BarsBySymbol, str] | Failure:
        if 0 < (wait := self._wait_until - time.time()) <= LONGEST_WAIT_SECONDS:
            time.sleep(wait)
        try:
            response = http.get(URL, params=query)
        except httpx.HTTPError:
            return _UNREACHABLE
        spent = response.status_code == 429 or response.headers.get("X-RateLimit-Remaining") == "0"
        if spent and (reset := response.headers.get("X-RateLimit-Reset", "")).isdecimal():
            self._wait_until = float(reset)
        if response.status_code != 200:
            return _failure(response.status_code)
        try:
            body = response.json()
            bars = {symbol: list(rows) for symbol, rows in (body["bars"] or {}).items()}
            return bars, str(body.get("next_page_token") or "")
        except (ValueError, KeyError, TypeError, AttributeError):
            return _BROKEN


def _failure(status: int) -> Failure:
    if status in (400, 422):
        return _MISSING
    if status in (401, 403):
        remedy = f"{_SET_KEYS} If they are right, check that this machine's clock is not ahead."
        return Failure("refused", f"Alpaca refused the keys (HTTP {status})", remedy, False)
    if status == 429:
        remedy = "The next run resumes; wait a minute."
        return Failure("limited", "Alpaca is limiting requests (HTTP 429)", remedy, False)
    remedy = "The fault is Alpaca's. Run again later."
    return Failure("down", f"Alpaca is failing (HTTP {status})", remedy)


def _download(ticker: str, traded: list | None, adjusted: list | None, now: datetime) -> Reply:
    """Alpaca has no adjusted close, so that is the close of a second, fully adjusted download."""
    if not traded:
        return _MISSING
    try:
        bars, closes = _by_day(traded), _by_day(adjusted or [])["close"]
    except (ValueError, KeyError, TypeError):
        return _BROKEN
    bars.insert(4, "adj_close", closes)
    finished = calendars.closed_by(
        CALENDAR, calendars.as_days(bars.index), now - calendars.SETTLING
    )
    bars = bars[finished].dropna(subset=["close", "adj_close"])
    if bars.empty:
        return _MISSING
    bars = bars.assign(dividend=np.nan, split=np.nan).reset_index()
    bars.insert(0, "ticker", ticker)
    return Download(bars, CALENDAR, "USD")


def _by_day(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    midnights = pd.DatetimeIndex(pd.to_datetime(table["t"], utc=True)).tz_convert(ZONE)
    bars = table[list(_COLUMNS)].rename(columns=_COLUMNS).astype(float)
    bars.index = midnights.tz_localize(None).normalize().as_unit("s").rename("date")
    return bars[~bars.index.duplicated(keep="last")].sort_index()
