"""The names that a user may give to a calendar."""

import re
from zoneinfo import available_timezones

from lagbook.errors import InputError, nearest

WEEKS = {"weekdays": "1111100", "sun-thu": "1111001", "daily": "1111111"}
"""The days on which a calendar without holidays is open, from Monday to Sunday."""

UNKNOWN_MARKET = "unknown"
"""Stands for the closing time of tickers whose holidays are those of no known exchange."""

_CLOSING_TIME = r"([01]\d|2[0-3]):[0-5]\d|24:00"


def calendar_name(text: str) -> str:
    """The usual spelling of a calendar's name. Anything else is refused with an InputError."""
    from exchange_calendars import aliases_to_names, get_calendar_names

    names = {name: name for name in (*get_calendar_names(False), *WEEKS)} | aliases_to_names()
    names = {alias.upper(): name for alias, name in names.items() if "/" not in name}
    days, *hours = text.split() or [""]
    if days.upper() not in names:
        raise InputError(f"{text!r} is not a calendar. {nearest(days, set(names.values()))}")
    if hours and not (
        len(hours) == 2
        and re.fullmatch(_CLOSING_TIME, hours[0])
        and hours[1] in available_timezones()
    ):
        raise InputError(
            f"{text!r} is not a calendar. After the days, give the closing time and the time zone, "
            'as in "sun-thu 13:15 Asia/Qatar".'
        )
    return " ".join([names[days.upper()], *hours])


def market_of(name: str) -> str | None:
    """The market that a calendar's tickers share, or None if they may be on different ones."""
    return None if name.endswith(UNKNOWN_MARKET) else name
