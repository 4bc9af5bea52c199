"""The exchanges that lagbook knows: how symbols name them, and what their holidays are."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lagbook.models.base import Ints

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
    "XBOG": ("CL", "BVC"),
    "XBSE": ("RO", "BVB"),
    "XTAL": ("TL", "TAL"),
    "XRIS": ("RG", "RIS"),
    "XLIT": ("VS", "LIT"),
    "XDFM": ("AE", "DFM"),
    "XKAR": ("KA", "KAR"),
    "XPHS": ("PS", "PHS PHP"),
    # exchange-calendars has no holidays for these.
    "sun-thu 13:15 Asia/Qatar": ("QA", "DOH"),
    "sun-thu 13:15 Asia/Kuwait": ("KW", "KUW"),
    "sun-thu 14:30 Africa/Cairo": ("CA", "CAI"),
}
BY_SUFFIX = {s: name for name, (suffixes, _) in _EXCHANGES.items() for s in suffixes.split()}
BY_YAHOO_CODE = {code: name for name, (_, codes) in _EXCHANGES.items() for code in codes.split()}
BY_INDEX = {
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
NAMES = [name for name in _EXCHANGES if " " not in name]

EARLIER_WEEKS = {"XDFM": "1111001"}
"""The days on which an exchange opened before the years that exchange-calendars knows."""

FEWEST_HOLIDAYS = 4
"""Fewer skipped days than this name no exchange."""


@cache
def rules(code: str) -> Any:
    """The exchange's class in exchange-calendars."""
    from exchange_calendars import ExchangeCalendar

    kinds: list[Any] = [ExchangeCalendar]
    for kind in kinds:
        if kind.name == code:
            return kind
        kinds += kind.__subclasses__()
    raise KeyError(code)


def _listing(code: str) -> Any:
    """The exchange's documented properties, without the slow work of laying out its days."""
    return object.__new__(rules(code))


def regular_hours(code: str) -> str:
    return f"{_listing(code).close_times[-1][1]:%H:%M} {_listing(code).tz}"


def week(code: str) -> str:
    """The days on which the exchange opens nowadays, from Monday to Sunday, as in "1111100"."""
    return str(_listing(code).weekmask)


def known_span(code: str, first: pd.Timestamp, last: pd.Timestamp) -> tuple[Any, Any]:
    """The part of a span of dates for which the library has the exchange's holidays."""
    kind = rules(code)
    return max(first, kind.bound_min() or first), min(last, kind.bound_max() or last)


@lru_cache(maxsize=512)
def holidays(code: str, first_year: int, last_year: int) -> Ints:
    """The listed holidays, as days since 1970, read from the rules without making the calendar."""
    listing = _listing(code)
    dates = pd.DatetimeIndex(list(listing.adhoc_holidays))
    if (regular := listing.regular_holidays) is not None:
        span = pd.Timestamp(first_year, 1, 1), pd.Timestamp(last_year, 12, 31)
        dates = dates.append(regular.holidays(*span))
    return np.unique(np.asarray(dates, "datetime64[D]").astype(np.int64))


def by_holidays(days: Ints) -> str | None:
    """The exchange whose holidays are the days that these ascending bars skip, if they decide it.

    Exchanges with the same holidays and closing time, such as Paris and Amsterdam, count as one.
    """
    return _by_holidays(tuple(days[days > days[-1] - 5 * 365].tolist()))


@lru_cache(maxsize=64)
def _by_holidays(recent_days: tuple[int, ...]) -> str | None:
    days = np.array(recent_days)
    span = np.arange(days[0], days[-1] + 1)
    span = span[(span + 3) % 7 < 4]  # every market is open from Monday to Thursday
    skipped = ~np.isin(span, days)
    if skipped.sum() < FEWEST_HOLIDAYS:
        return None
    first, last = (pd.Timestamp(int(day), unit="D") for day in days[[0, -1]])
    mistakes = {}
    for code in NAMES:
        start, end = (np.datetime64(day, "D").astype(int) for day in known_span(code, first, last))
        closed = np.isin(span, holidays(code, first.year, last.year))
        known = (span >= start) & (span <= end)
        explained = (closed & skipped).sum()
        if (
            explained >= max(FEWEST_HOLIDAYS, 0.75 * (skipped & known).sum(), 0.5 * skipped.sum())
            and explained >= 0.9 * closed.sum()
        ):
            mistakes[code] = (closed != skipped).sum()
    best = sorted(mistakes, key=mistakes.__getitem__)
    rivals = [code for code in best if mistakes[code] <= mistakes[best[0]] + 1]
    closing_times = {_closing_instant(code, last) for code in rivals}
    return best[0] if len(closing_times) == 1 else None


def _closing_instant(code: str, day: pd.Timestamp) -> float:
    time, zone = regular_hours(code).split()
    return float(pd.Timestamp(f"{day.date()} {time}", tz=zone).timestamp())
