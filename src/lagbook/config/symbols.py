"""How a typed ticker is spelt when it is stored."""

import re

from lagbook.errors import InputError

_YAHOO_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9.^=&_-]{0,31}(?<![.=])")


def yahoo_symbol(ticker: str) -> str:
    symbol = ticker.strip().upper()
    if not _YAHOO_SYMBOL.fullmatch(symbol):
        raise InputError(f"{ticker!r} is not a Yahoo symbol. They look like AAPL, BRK-B or ^GSPC.")
    return symbol
