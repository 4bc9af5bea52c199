"""Trading days and closing times.

A calendar's name is an exchange's code, such as XNYS, or days, a closing time and a time zone,
such as "weekdays 24:00 Europe/London". The days are `weekdays`, `sun-thu`, `daily` or an
exchange's.
A closing time that is not known is a range, such as 03:00-24:00, or the word `unknown`.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lagbook.config.calendar_names import UNKNOWN_MARKET, WEEKS, market_of
from lagbook.kernels.hours import Hours
from lagbook.models.base import Bools, Floats, Ints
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
    pattern, (time, zone) = name.split()[0], _hours(name).split()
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


def _hours(name: str) -> str:
    """The closing time and the time zone."""
    hours = name.partition(" ")[2] or exchanges.regular_hours(name)
    return ANY_TIME if hours == UNKNOWN_MARKET else hours


def in_full(name: str) -> str:
    """The calendar that a user's name stands for. Days alone say nothing of the closing time."""
    return CRYPTO if name == "daily" else f"{name} {ANY_TIME}" if name in WEEKS else name


def closing_at_next_open(name: str) -> str:
    return f"{name.split()[0]} {NEXT_OPEN}"


def has_known_close(name: str) -> bool:
    return not re.match(r"[\d:]+-", _hours(name)) if " " in name else True


def from_yahoo(instrument: str | None, exchange: str | None, zone: str, closes: str) -> str:
    """The calendar for what Yahoo says of a symbol. `closes` is its local closing time."""
    by_instrument = {"CRYPTOCURRENCY": CRYPTO, "CURRENCY": FX, "FUTURE": FUTURES}
    if known := by_instrument.get(instrument or "") or exchanges.BY_YAHOO_CODE.get(exchange or ""):
        return known
    return f"weekdays {closes} {zone}"


def from_symbol(ticker: str, default: str) -> str:
    if ticker.endswith(("=X", "=F")):
        return FX if ticker.endswith("=X") else FUTURES
    if re.search(r"-(USD[TC]?|EUR|GBP|BTC|ETH)$", ticker):
        return CRYPTO
    suffix = ticker.rpartition(".")[2] if "." in ticker else ""
    return exchanges.BY_INDEX.get(ticker) or exchanges.BY_SUFFIX.get(suffix) or in_full(default)


def choose(
    tickers: Sequence[str],
    owners: Ints,
    days: Ints,
    default: str,
    years: tuple[int, int],
    *,
    given: Sequence[str | None] | None = None,
    filled_in: Callable[[list[str]], list[Bools]] | None = None,
) -> list[str]:
    """Each ticker's calendar by its symbol or the default, unless its bars follow another pattern.

    Bar i is dated `days[i]` and belongs to ticker `owners[i]`; both ascend. `given` is a source's
    word for each ticker. `filled_in` says of some tickers which bars only repeat the one before.
    """
    told = given or [None] * len(tickers)
    placed = [name or from_symbol(ticker, "") for ticker, name in zip(tickers, told, strict=True)]
    names = np.array([name or in_full(default) for name in placed], dtype=object)
    offsets = np.searchsorted(owners, np.arange(len(tickers) + 1))
    misfit = np.zeros(len(tickers), bool)
    for name in set(names) - {CRYPTO}:
        table = calendar(name, *years)
        shut = (~table.is_open).take(days - table.days[0], mode="clip")
        while_shut = np.bincount(owners[shut], minlength=len(tickers))
        misfit |= (names == name) & _too_many(while_shut, np.diff(offsets))
    unplaced = [tickers[number] for number in np.flatnonzero(misfit).tolist() if not placed[number]]
    repeats = (
        dict(zip(unplaced, filled_in(unplaced), strict=True)) if filled_in and unplaced else {}
    )
    for number in np.flatnonzero(misfit).tolist():
        own = days[offsets[number] : offsets[number + 1]]
        traded = own[~repeats[tickers[number]]] if tickers[number] in repeats else own
        # A default that the user set is believed as to the closing time, if no holiday denies it.
        names[number] = _by_bars(
            names[number], own, None if placed[number] else traded, years, trusted=default != "XNYS"
        )
    return list(names)


def _too_many(while_shut: Any, bars: Any) -> Any:
    """A market that shares half of New York's holidays has 1.8% of its bars on the other half."""
    return while_shut > np.maximum(1, 0.012 * bars)


def _by_bars(
    name: str, days: Ints, traded: Ints | None, years: tuple[int, int], *, trusted: bool
) -> str:
    """The calendar of bars that misfit `name`. `traded` is None if their place is known."""

    def fits(name: str, days: Ints) -> bool:
        table = calendar(name, *years)
        return not _too_many((~table.is_open[table.at(days)]).sum(), len(days))

    friday, saturday, sunday = np.bincount((days + 3) % 7, minlength=7)[4:] / len(days)
    if saturday + sunday > 0.24:
        return CRYPTO
    week = "sun-thu" if sunday > 2 * friday + 0.05 else "weekdays"
    if traded is None or fits(name, traded):
        return f"{week} {_hours(name)}"
    if code := exchanges.by_holidays(traded):
        return code if fits(code, days) else f"{week} {_hours(code)}"
    span = traded[[0, -1]].astype("M8[D]")
    skipped = np.busday_count(span[0], span[1] + 1, WEEKS[week]) - len(traded)
    if _too_many(skipped, len(traded)):
        return f"{week} {UNKNOWN_MARKET}"
    return f"{week} {_hours(name) if trusted else ANY_TIME}"


def row_numbers(known: Ints, days: Ints, ticker: str) -> Floats:
    """Each day's place among the ascending `known` ones. Outside them, their rhythm goes on."""
    if np.median(np.diff(known)) <= 1:
        years = years_for(np.concatenate([known, days]))
        table = calendar(choose([ticker], np.zeros_like(known), known, "XNYS", years)[0], *years)
        day_number = table.is_open.cumsum()
        beyond = day_number[table.at(days)] - day_number[table.at(days.clip(*known[[0, -1]]))]
    else:
        beyond = np.round((days - days.clip(*known[[0, -1]])) / np.diff(known).mean())
    return np.interp(days, known, np.arange(len(known))) + beyond
