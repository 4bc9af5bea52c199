"""Trading days and closing times.

A calendar's name is an exchange's code, such as XNYS, or days, a closing time and a time zone,
such as "weekdays 24:00 Europe/London". The days are `weekdays`, `daily` or an exchange's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lagbook.models.base import Bools, Floats, Ints

CRYPTO = "daily 24:00 UTC"
FX = "weekdays 24:00 Europe/London"
FUTURES = "XNYS 24:00 America/New_York"
EARLIEST_YEAR = 1850
SETTLING = timedelta(minutes=15)
"""A fetched bar is finished this long after the close, since quotes are delayed."""

# Each exchange's suffixes, then its codes in Yahoo's replies.
_EXCHANGES = {
    "XNYS": ("", "NMS NGM NCM NYQ NYS ASE PCX BTS PNK OQB OQX OEM OID NAS NIM SNP DJI WCB CXI"),
    "XTSE": ("TO V CN NE", "TOR VAN CNQ NEO"),
    "XLON": ("L IL", "LSE IOB FGI"),
    "XETR": ("DE", "GER"),
    "XFRA": ("F BE MU", "FRA BER MUN"),
    "XDUS": ("DU", "DUS"),
    "XHAM": ("HM HA", "HAM HAN"),
    "XSTU": ("SG", "STU"),
    "XPAR": ("PA", "PAR"),
    "XAMS": ("AS", "AMS"),
    "XBRU": ("BR", "BRU"),
    "XLIS": ("LS", "LIS"),
    "XMAD": ("MC", "MCE"),
    "XMIL": ("MI", "MIL"),
    "XSWX": ("SW", "EBS ZRH"),
    "XWBO": ("VI", "VIE"),
    "XDUB": ("IR", "ISE"),
    "XSTO": ("ST", "STO"),
    "XOSL": ("OL", "OSL"),
    "XCSE": ("CO", "CPH"),
    "XHEL": ("HE", "HEL"),
    "XICE": ("IC", "ICE"),
    "XWAR": ("WA", "WSE"),
    "XPRA": ("PR", "PRA"),
    "XBUD": ("BD", "BUD"),
    "ASEX": ("AT", "ATH"),
    "XIST": ("IS", "IST"),
    "XMOS": ("ME", "MCX"),
    "XTAE": ("TA", "TLV"),
    "XSAU": ("SR", "SAU"),
    "XJSE": ("JO", "JNB"),
    "XBOM": ("NS BO", "NSI BSE"),
    "XTKS": ("T", "JPX OSA"),
    "XHKG": ("HK", "HKG"),
    "XSHG": ("SS SZ", "SHH SHZ"),
    "XKRX": ("KS KQ", "KSC KOE"),
    "XTAI": ("TW TWO", "TAI TWO"),
    "XSES": ("SI", "SES"),
    "XKLS": ("KL", "KLS"),
    "XBKK": ("BK", "SET"),
    "XIDX": ("JK", "JKT"),
    "XASX": ("AX", "ASX"),
    "XNZE": ("NZ", "NZE"),
    "BVMF": ("SA", "SAO"),
    "XMEX": ("MX", "MEX"),
    "XBUE": ("BA", "BUE"),
    "XSGO": ("SN", "SGO"),
}
_BY_SUFFIX = {s: name for name, (suffixes, _) in _EXCHANGES.items() for s in suffixes.split()}
_BY_CODE = {code: name for name, (_, codes) in _EXCHANGES.items() for code in codes.split()}
_INDICES = {
    "^FTSE": "XLON",
    "^GDAXI": "XETR",
    "^FCHI": "XPAR",
    "^SSMI": "XSWX",
    "^GSPTSE": "XTSE",
    "^N225": "XTKS",
    "^HSI": "XHKG",
    "^KS11": "XKRX",
    "^AXJO": "XASX",
    "^BVSP": "BVMF",
    "^NSEI": "XBOM",
    "^BSESN": "XBOM",
}


@dataclass(frozen=True)
class Calendar:
    """Every day of some whole years. Days are counted from 1970, and so are seconds."""

    days: Ints
    is_open: Bools
    closes_at: Ints

    def at(self, days: Ints) -> Ints:
        return days - self.days[0]

    @property
    def day_number(self) -> Ints:
        """Trading days up to and including each day."""
        return self.is_open.cumsum()

    def after(self, days: Ints, steps: Ints | int) -> Ints:
        """The trading day that comes `steps` trading days after each of `days`."""
        return self.days[self.is_open][self.day_number[self.at(days)] + steps - 1]


def as_days(dates: Any) -> Ints:
    return np.asarray(dates, "datetime64[D]").astype(np.int64)


def years_for(days: Ints) -> tuple[int, int]:
    """Years that cover the days, the trading day before them, and the longest horizon after."""
    first, last = np.array([days.min(), days.max()], "datetime64[D]").astype("datetime64[Y]")
    return int(first.astype(int)) + 1970 - 1, int(last.astype(int)) + 1970 + 2


@lru_cache(maxsize=128)
def calendar(name: str, first_year: int, last_year: int) -> Calendar:
    dates = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31")
    pattern, *hours = (name if " " in name else f"{name} {_regular_hours(name)}").split()
    closes = (dates + pd.Timedelta(f"{hours[0]}:00")).tz_localize(
        hours[1], ambiguous=np.zeros(len(dates), bool), nonexistent="shift_forward"
    )
    days, closes_at = as_days(dates), closes.as_unit("s").asi8.copy()
    is_open = np.full(len(days), True) if pattern == "daily" else np.is_busday(days.astype("M8[D]"))
    if pattern not in ("daily", "weekdays"):
        # Outside the years that the library knows, an exchange is taken to open on weekdays.
        exchange = _exchange(pattern)
        start = max(dates[0], exchange.bound_min() or dates[0])
        end = min(dates[-1], exchange.bound_max() or dates[-1])
        if start < end:
            known = exchange(start=start, end=end).closes
            at = as_days(known.index) - days[0]
            is_open[(dates >= start) & (dates <= end)] = False
            is_open[at] = True
            if name == pattern:
                closes_at[at] = pd.DatetimeIndex(known).as_unit("s").asi8
    return Calendar(days, is_open, closes_at)


def closed_by(name: str, days: Ints, moment: datetime) -> Bools:
    """Which of the days had closed by that moment."""
    today = as_days(moment.date())
    closed = days < today - 1
    near = ~closed & (days <= today + 1)
    if near.any():
        table = calendar(name, moment.year - 1, moment.year + 1)
        closed[near] = table.closes_at[table.at(days[near])] <= moment.timestamp()
    return closed


def _exchange(code: str) -> Any:
    from exchange_calendars.calendar_utils import _default_calendar_factories

    return _default_calendar_factories[code]


def _regular_hours(name: str) -> str:
    if " " in name:
        return name.split(maxsplit=1)[1]
    exchange = _exchange(name)
    return f"{exchange.close_times[-1][1]:%H:%M} {exchange.tz}"


def from_yahoo(instrument: str | None, exchange: str | None, zone: str, closes: str) -> str:
    """The calendar for what Yahoo says of a symbol. `closes` is its local closing time."""
    by_instrument = {"CRYPTOCURRENCY": CRYPTO, "CURRENCY": FX, "FUTURE": FUTURES}
    if known := by_instrument.get(instrument or "") or _BY_CODE.get(exchange or ""):
        return known
    return f"weekdays {closes} {zone}"


def from_symbol(ticker: str, default: str) -> str:
    if ticker.endswith(("=X", "=F")):
        return FX if ticker.endswith("=X") else FUTURES
    if re.search(r"-(USD[TC]?|EUR|GBP|BTC|ETH)$", ticker):
        return CRYPTO
    suffix = ticker.rpartition(".")[2] if "." in ticker else ""
    default = {"daily": CRYPTO, "weekdays": "weekdays 24:00 UTC"}.get(default, default)
    return _INDICES.get(ticker) or _BY_SUFFIX.get(suffix, default)


def choose(
    tickers: Sequence[str], owners: Ints, days: Ints, default: str, years: tuple[int, int]
) -> list[str]:
    """Each ticker's calendar by its symbol or the default, unless its bars follow another pattern.

    Bar i is dated `days[i]` and belongs to ticker `owners[i]`.
    """
    names = np.array([from_symbol(ticker, default) for ticker in tickers], dtype=object)

    def count(marked: Bools) -> Ints:
        return np.bincount(owners[marked], minlength=len(tickers))

    bars = np.bincount(owners, minlength=len(tickers))
    weekend = count((days + 3) % 7 >= 5)
    chosen = names.copy()
    for name in set(names):
        table = calendar(name, *years)
        while_shut = count(~table.is_open[table.at(days)])
        # Weekday bars on every holiday would be about 3.5% of the bars.
        misfit = (names == name) & (while_shut > np.maximum(1, 0.015 * bars))
        chosen[misfit] = f"weekdays {_regular_hours(name)}"
    chosen[(weekend > 0.24 * bars) & (weekend > 1)] = CRYPTO
    chosen[names == CRYPTO] = CRYPTO
    return list(chosen)


def row_numbers(known: Ints, days: Ints, ticker: str) -> Floats:
    """Each day's place among the ascending `known` ones. Outside them, their rhythm goes on."""
    if np.median(np.diff(known)) <= 1:
        years = years_for(np.concatenate([known, days]))
        table = calendar(choose([ticker], np.zeros_like(known), known, "XNYS", years)[0], *years)
        beyond = (
            table.day_number[table.at(days)]
            - table.day_number[table.at(days.clip(*known[[0, -1]]))]
        )
    else:
        beyond = np.round((days - days.clip(*known[[0, -1]])) / np.diff(known).mean())
    return np.interp(days, known, np.arange(len(known))) + beyond
