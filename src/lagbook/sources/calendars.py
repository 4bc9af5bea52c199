"""Trading days and closing times.

A calendar's name is an exchange's code, such as XNYS, or days, a closing time and a time zone,
such as "weekdays 24:00 Europe/London". The days are `weekdays`, `sun-thu`, `daily` or an
exchange's.
A closing time that is not known is a range, such as 03:00-24:00, or the word `unknown`.
"""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lagbook.config.calendar_names import UNKNOWN_MARKET, WEEKS, market_of
from lagbook.kernels.hours import Hours
from lagbook.models.base import Bools, Ints
from lagbook.sources import exchanges

CRYPTO = "daily 24:00 UTC"
FX = "weekdays 24:00 Europe/London"
FUTURES = "XNYS 24:00 America/New_York"
FX_CLOSES_ALONE = "weekdays 00:00-24:00 Europe/London"
"""Without a high and a low, nothing shows whether the close is of the day's start or end."""
ANY_TIME = "03:00-24:00 UTC"
"""From before New Zealand's close until after every other market's."""
NEXT_OPEN = "next-open Europe/London"
"""The close is the price at the midnight that begins the next trading day."""
EARLIEST_YEAR = 1850
SETTLING = timedelta(minutes=15)
"""A fetched bar is finished this long after the close, since quotes are delayed."""


def as_days(dates: Any) -> Ints:
    return np.asarray(dates, "datetime64[D]").astype(np.int64)


def years_for(days: Ints) -> tuple[int, int]:
    """Years that cover the days, the trading day before them, and the longest horizon after."""
    first, last = np.array([days.min(), days.max()], "datetime64[D]").astype("datetime64[Y]")
    return int(first.astype(int)) + 1970 - 1, int(last.astype(int)) + 1970 + 2


@lru_cache(maxsize=128)
def calendar(name: str, first_year: int, last_year: int) -> Hours:
    """Every day of some whole years."""
    dates = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31")
    pattern, (time, zone) = name.split()[0], closing_time(name).split()
    days = as_days(dates)
    is_open = np.is_busday(days.astype("M8[D]"), WEEKS.get(pattern) or exchanges.week(pattern))

    def instants(time: str) -> Ints:
        local = dates + pd.Timedelta(f"{time}:00")
        zoned = local.tz_localize(zone, np.zeros(len(dates), bool), nonexistent="shift_forward")
        return np.array(zoned.as_unit("s").asi8)

    times = ["24:00"] if time == "next-open" else time.split("-")
    earliest_close, closes_at = instants(times[0]), instants(times[-1])
    if pattern not in WEEKS:
        # Outside the years that the library knows, an exchange is taken to have no holidays.
        start, end = exchanges.known_span(pattern, dates[0], dates[-1])
        if earlier_week := exchanges.EARLIER_WEEKS.get(pattern):
            is_open[dates < start] = np.is_busday(days[dates < start].astype("M8[D]"), earlier_week)
        if start < end:
            known = exchanges.rules(pattern)(start=start, end=end).closes
            at = as_days(known.index) - days[0]
            is_open[(dates >= start) & (dates <= end)] = False
            is_open[at] = True
            if name == pattern:
                earliest_close[at] = closes_at[at] = pd.DatetimeIndex(known).as_unit("s").asi8
    if time == "next-open":
        following = np.append(np.flatnonzero(is_open), len(days))[is_open.cumsum()]
        closes_at = closes_at[following - 1]
    return Hours(days, is_open, closes_at, earliest_close, market_of(name))


def closed_by(name: str, days: Ints, moment: datetime) -> Bools:
    """Which of the days had closed by that moment."""
    today = as_days(moment.date())
    closed = days < today - 1
    near = ~closed & (days <= today + 1)
    if near.any():
        table = calendar(name, moment.year - 1, moment.year + 1)
        closed[near] = table.closes_at[table.at(days[near])] <= moment.timestamp()
    return closed


def closing_time(name: str) -> str:
    """The closing time and the time zone."""
    hours = name.partition(" ")[2] or exchanges.regular_hours(name)
    return ANY_TIME if hours == UNKNOWN_MARKET else hours


def in_full(name: str) -> str:
    """The calendar that a user's name stands for. Days alone say nothing of the closing time."""
    return CRYPTO if name == "daily" else f"{name} {ANY_TIME}" if name in WEEKS else name


def closing_at_next_open(name: str) -> str:
    return f"{name.split()[0]} {NEXT_OPEN}"


def has_known_close(name: str) -> bool:
    return not re.match(r"[\d:]+-", closing_time(name)) if " " in name else True


def from_yahoo(instrument: str | None, exchange: str | None, zone: str, closes: str) -> str:
    """The calendar for what Yahoo says of a symbol. `closes` is its local closing time."""
    by_instrument = {"CRYPTOCURRENCY": CRYPTO, "CURRENCY": FX, "FUTURE": FUTURES}
    if known := by_instrument.get(instrument or "") or exchanges.BY_YAHOO_CODE.get(exchange or ""):
        return known
    return f"weekdays {closes} {zone}"


def from_symbol(ticker: str, default: str) -> str:
    if ticker.endswith(("=X", "=F")):
        return FX if ticker.endswith("=X") else FUTURES
    if ticker.endswith(("-USD", "-USDT", "-USDC", "-EUR", "-GBP", "-BTC", "-ETH")):
        return CRYPTO
    suffix = ticker.rpartition(".")[2] if "." in ticker else ""
    return exchanges.BY_INDEX.get(ticker) or exchanges.BY_SUFFIX.get(suffix) or in_full(default)
