"""Numbers as text. static/formats.js does the same for the rows that the page's script draws."""

import math
from collections.abc import Callable


def _fixed(value: float, places: int, sign: str = "") -> str:
    """Never a minus before a zero."""
    return f"{value:{sign}z,.{places}f}"


def _significant(value: float, digits: int) -> str:
    """In plain notation between a millionth and a trillion."""
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    if -7 < int(power) < 12:
        return _fixed(value, max(digits - 1 - int(power), 0)) if value else "0"
    return f"{mantissa}e{int(power):+}"


def _trimmed(text: str) -> str:
    digits, e, power = text.partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + e + power


NUMBERS: dict[str, Callable[[float], str]] = {
    "count": lambda x: _fixed(x, 0),
    "ratio": lambda x: _fixed(x, 4),
    "two": lambda x: _fixed(x, 2),
    "sigmas": lambda x: f"{_fixed(x, 1, '+')}σ",
    "share": lambda x: f"{_fixed(100 * x, 1)}%",
    "percent": lambda x: f"{_fixed(100 * x, 2)}%",
    "change": lambda x: f"{_fixed(100 * x, 2, '+')}%",
    "money": lambda x: _fixed(x, 0 if abs(x) >= 1000 else 2),
    "gain": lambda x: _fixed(x, 0 if abs(x) >= 1000 else 2, "+"),
    "p": lambda x: "<0.001" if x < 0.001 else _fixed(x, 3),
    "digits": lambda x: _significant(x, 4),
    "value": lambda x: _trimmed(_significant(x, 7)),
    "price": lambda x: _fixed(x, 2) if 10 <= x < 1e12 else _significant(x, 5),
}


def number(value: float | None, style: str) -> str:
    """Empty for a value that is missing."""
    return NUMBERS[style](value) if value is not None and math.isfinite(value) else ""
