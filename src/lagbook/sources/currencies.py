"""What a ticker's prices are quoted in, and which stored ticker converts them."""

import re
from collections.abc import Collection
from typing import NamedTuple

from lagbook.sources import exchanges

_MINOR = {
    "GBp": ("GBP", 0.01),
    "GBX": ("GBP", 0.01),
    "ZAc": ("ZAR", 0.01),
    "ZAC": ("ZAR", 0.01),
    "ILA": ("ILS", 0.01),
    "USX": ("USD", 0.01),
    "KWF": ("KWD", 0.001),
}
_EXCHANGES = {
    "USD": "XNYS XNAS",
    "EUR": "XETR XFRA XDUS XHAM XSTU XPAR XAMS XBRU XLIS XMAD XMIL XWBO XDUB XHEL ASEX "
    "XTAL XRIS XLIT",
    "CAD": "XTSE",
    "GBp": "XLON",
    "CHF": "XSWX",
    "SEK": "XSTO",
    "NOK": "XOSL",
    "DKK": "XCSE",
    "ISK": "XICE",
    "PLN": "XWAR",
    "CZK": "XPRA",
    "HUF": "XBUD",
    "TRY": "XIST",
    "RUB": "XMOS",
    "ILA": "XTAE",
    "SAR": "XSAU",
    "ZAc": "XJSE",
    "INR": "XBOM",
    "JPY": "XTKS",
    "HKD": "XHKG",
    "CNY": "XSHG",
    "KRW": "XKRX",
    "TWD": "XTAI",
    "SGD": "XSES",
    "MYR": "XKLS",
    "THB": "XBKK",
    "IDR": "XIDX",
    "AUD": "XASX",
    "NZD": "XNZE",
    "BRL": "BVMF",
    "MXN": "XMEX",
    "ARS": "XBUE",
    "CLP": "XSGO",
    "AED": "XDFM",
    "PHP": "XPHS",
    "COP": "XBOG",
    "RON": "XBSE",
    "PKR": "XKAR",
}
_BY_EXCHANGE = {name: currency for currency, names in _EXCHANGES.items() for name in names.split()}
_BY_SUFFIX = {"US": "USD", "IL": "USD", "QA": "QAR", "KW": "KWF", "CA": "EGP"}
"""The suffixes whose currency is not that of an exchange above."""
_PAIR = re.compile(r"(?:[A-Z]{3})?([A-Z]{3})=X|.+-(USD|EUR|GBP|BTC|ETH)[TC]?")


class Rate(NamedTuple):
    ticker: str
    power: int
    """1 if a price is multiplied by it, and −1 if it is divided."""


def major(currency: str) -> tuple[str, float]:
    """The whole unit, and what one of the given unit is worth in it. A penny is 0.01 GBP."""
    return _MINOR.get(currency, (currency, 1.0))


def currency_of_symbol(ticker: str, calendar: str, default: str = "USD") -> str | None:
    """By the symbol's suffix, or without one by the calendar. None for an unknown suffix.

    `default` is for a calendar that is of no country.
    """
    if pair := _PAIR.fullmatch(ticker):
        return pair[1] or pair[2]
    suffix = ticker.rpartition(".")[2] if "." in ticker else ""
    if known := _BY_SUFFIX.get(suffix) or _BY_EXCHANGE.get(exchanges.BY_SUFFIX.get(suffix, "")):
        return known
    # One letter that names no exchange is a class of share, as in BRK.B.
    return _BY_EXCHANGE.get(calendar.split()[0], default) if len(suffix) < 2 else None


def rate_between(currency: str, into: str, stored: Collection[str]) -> Rate:
    """The stored ticker that converts one whole unit into another, or else the one to ask for."""
    rates = [Rate(f"{currency}{into}", 1), Rate(f"{into}{currency}", -1)]
    rates = [Rate(f"{pair}{end}", power) for end in ("=X", "") for pair, power in rates]
    if "USD" in (currency, into):
        rates.append(Rate(f"{into}=X", 1) if currency == "USD" else Rate(f"{currency}=X", -1))
    return next((rate for rate in rates if rate.ticker in stored), rates[0])


def rates_between(currency: str, into: str, stored: Collection[str]) -> tuple[Rate, ...]:
    """The direct rate, or if only those are stored, each currency's rate against the dollar."""
    if currency == into:
        return ()
    direct = rate_between(currency, into, stored)
    legs = rate_between(currency, "USD", stored), rate_between("USD", into, stored)
    crossed = direct.ticker not in stored and all(leg.ticker in stored for leg in legs)
    return legs if crossed else (direct,)
