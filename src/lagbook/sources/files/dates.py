"""Dates as people write them. The time of day is dropped here, and judged in `instants`."""

import re
import unicodedata
from calendar import monthrange
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache

from lagbook.sql import literal

YEARS = range(1800, 2200)

_MONTHS = {
    word: month
    for month, words in enumerate(
        (
            "jan januar january janv janvier ene enero gen",
            "feb februar february fev fevr fevrier febrero",
            "mar march marz mrz mars marzo",
            "apr april avr avril abr abril",
            "may mai mayo mag mei",
            "jun june juni juin junio giu",
            "jul july juli juil juillet julio lug",
            "aug august aout ago agosto",
            "sep sept september septembre septiembre set",
            "oct october okt oktober octobre octubre ott out",
            "nov november novembre noviembre",
            "dec december dez dezember decembre dic diciembre",
        ),
        start=1,
    )
    for word in words.split()
}
_TIME = re.compile(
    r"(?:,? +|T)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?[a-z]{0,4} ?(?:[+-][\d:]{1,8})?$",
    re.IGNORECASE,
)
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|[年月日]")
_PART = re.compile(r"\d+|[^\W\d_]+")
_SERIAL = re.compile(r"([1-7]\d{4})(?:[.,]\d+)?")  # a spreadsheet's count of days
_UNIX = re.compile(r"(\d{9,10})(?:\d{3}){0,3}")  # seconds, down to nanoseconds
_PERIOD = re.compile(
    r"(\d{4})(?:[-/: m]?(q[1-4]|\d\d|(?<=\D)\d|[a-z]{3,9}))?|(q[1-4]|\d\d?|[a-z]{3,9})[-/ ](\d{4})"
)


@dataclass(frozen=True)
class Dates:
    """How one file spells its dates."""

    order: str | None = None  # "dmy" or "mdy", for dates such as 01/02/2024
    format: str | None = None  # the user's strptime format, which replaces every other rule
    periods: str | None = None  # "years", or "months" for months and quarters
    stamps: Mapping[str, date] = field(default_factory=dict)  # the day of each instant
    moved: bool = False  # some instants lie on the evening before their day

    def parse(self, cell: str) -> date | None:
        if cell in self.stamps:
            return self.stamps[cell]
        if self.periods:
            return period_end(cell) if (len(cell) == 4) == (self.periods == "years") else None
        if self.format:
            return _formatted(cell, self.format)
        # A spreadsheet in another locale swaps day and month where it can, and leaves the rest as
        # text. So among dates such as 13/01/2024, one in another spelling is not to be trusted.
        if self.order and _spelled(cell, None):
            return None
        return _spelled(cell, self.order)

    def sql(self, column: str, example: str) -> str | None:
        """SQL that parses the dates spelled just like `example`, and fails on any other."""
        if self.stamps:
            cells, days = ("\t".join(map(str, s)) for s in (self.stamps, self.stamps.values()))
            return f"""(SELECT day::DATE FROM (
                SELECT unnest(split({literal(cells)}, chr(9))) AS cell,
                    unnest(split('{days}', chr(9))) AS day) WHERE cell = {column})"""
        text = _TIME.sub("", example)
        pattern = self.format or _pattern(text, self.order)
        if not pattern or not (day := self.parse(example)) or _formatted(text, pattern) != day:
            return None
        if text != example:
            column = f"regexp_replace({column}, '[ T][0-9]+:[0-9].*', '')"
        return f"strptime({column}, {literal(pattern)})::DATE"


def parts(cell: str) -> list[str]:
    """The numbers and words of a date, as written."""
    text = _TIME.sub("", cell[:80]).casefold()
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    if re.fullmatch(r"\d{8}(\d{6})?", text):
        return [text[:4], text[4:6], text[6:8]]
    return _PART.findall(_FILLER.sub(" ", text))


def is_date(cell: str) -> bool:
    """Whether a cell spells out a day, month and year, in whichever order."""
    return len(parts(cell)) == 3 and bool(_spelled(cell, "dmy") or _spelled(cell, "mdy"))


def is_dated(cell: str) -> bool:
    """Whether a cell is a day, or a month, quarter or year."""
    return is_date(cell) or period_end(cell) is not None


@lru_cache(maxsize=65536)
def period_end(cell: str) -> date | None:
    """The last day of a month, quarter or year, such as 202401, Jan 2024, 2024-Q1 or 2024."""
    if not (found := _PERIOD.fullmatch(cell.casefold())):
        return None
    year, part = int(found[1] or found[4]), found[2] or found[3] or "12"
    if part[0] == "q":
        month = 3 * int(part[1])
    else:
        month = int(part) if part.isdecimal() else _MONTHS.get(part, 0)
    if year not in YEARS or not 1 <= month <= 12:
        return None
    return date(year, month, monthrange(year, month)[1])


def _roles(found: list[str], order: str | None) -> str | None:
    """Which part is which, as in "dmy". Only a date that does not show it needs `order`."""
    if len(found) != 3:
        return None
    if found[0] in _MONTHS:
        return "mdy"
    if len(found[0]) == 4:
        return "ymd"
    return "dmy" if found[1] in _MONTHS else order


@lru_cache(maxsize=65536)
def _spelled(cell: str, order: str | None) -> date | None:
    if serial := _SERIAL.fullmatch(cell):
        return date(1899, 12, 30) + timedelta(days=int(serial[1]))
    if unix := _UNIX.fullmatch(cell):
        day = date(1970, 1, 1) + timedelta(seconds=int(unix[1]))
        return day if day.year in YEARS else None
    found = parts(cell)
    if not (roles := _roles(found, order)):
        return None
    year, month, day_of_month = (found[roles.index(role)] for role in "ymd")
    try:
        full_year = _century(2000 + int(year)) if len(year) == 2 else int(year)
        day = date(full_year, _MONTHS.get(month) or int(month), int(day_of_month))
    except (ValueError, OverflowError):
        return None
    return day if day.year in YEARS else None


@lru_cache(maxsize=65536)
def _formatted(cell: str, pattern: str) -> date | None:
    for text in (cell, _TIME.sub("", cell)):
        try:
            day = datetime.strptime(text, pattern).date()
            day = day.replace(year=_century(day.year)) if "%y" in pattern else day
        except (ValueError, re.error):
            continue
        return day if day.year in YEARS else None
    return None


def _century(year: int) -> int:
    """Prices lie in the past, so a year written 62 is 1962."""
    return year - 100 if year > date.today().year + 1 else year


def _pattern(text: str, order: str | None) -> str | None:
    """The strptime format of one date."""
    if len(text) == 8 and text.isdigit():
        return "%Y%m%d"
    found = _PART.findall(text.casefold())
    if not (roles := _roles(found, order)):
        return None
    year, month = found[roles.index("y")], found[roles.index("m")]
    codes = {
        "y": "%y" if len(year) == 2 else "%Y",
        "m": "%m" if month.isdigit() else "%b" if len(month) == 3 else "%B",
        "d": "%d",
    }
    remaining = iter(roles)
    return _PART.sub(lambda _: codes[next(remaining, "d")], text)
