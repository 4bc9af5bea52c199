"""Dates bars that are stamped with an instant, which may lie on the evening before their day.

Midnight in Frankfurt is 22:00 UTC of the day before, and so is the open of the currency market. A
bar with such a stamp belongs to the next day. A close, at 21:00 UTC say, belongs to its own.
The weekdays tell the two apart: evenings before run from Sunday, and closes run to Friday.
The end of an American day is the next morning in UTC, and such stamps run from Tuesday to Saturday.
"""

import re
from calendar import FRIDAY, MONDAY, SATURDAY, SUNDAY
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from lagbook.errors import InputError
from lagbook.sources.files.dates import YEARS, Dates, is_date
from lagbook.sources.files.quoting import shown

MAX_STAMPS = 200_000  # daily bars have fewer different stamps; any more keep their written dates

_WHOLE = re.compile(r"-?\d{1,19}(?:[.,]0+)?")
_CLOCK = re.compile(
    r"[ T](\d\d?):(\d\d)(?::[\d.,]+)? ?([ap]m)? ?(z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?$", re.I
)
_EPOCH, _DAY, _HOUR = datetime(1970, 1, 1), timedelta(days=1), 60
_INDIAN_MIDNIGHT, _NEW_YORK_CLOSES = 18 * _HOUR + 30, (20 * _HOUR, 21 * _HOUR)


class _Stamp(NamedTuple):
    day: date  # as written
    minute: int  # of that day, as written
    offset: int | None  # minutes east of UTC, if the stamp says


def with_instants(dates: Dates, sample: list[str], every: Callable[[], Iterable[str]]) -> Dates:
    """`dates`, with the day of each stamp. `every` gives the different cells of the date column."""
    unix = not dates.format and _is_unix(sample)
    clocks = filter(None, (_written(dates, cell) for cell in sample))
    if not unix and all(stamp.offset and not stamp.minute for stamp in clocks):
        return dates  # no times, or local midnights with their offset
    if len(cells := list(every())) > MAX_STAMPS:
        return dates
    found = _unix(cells) if unix else {cell: _written(dates, cell) for cell in cells}
    stamps = {cell: stamp for cell, stamp in found.items() if stamp}
    _require_telling_weekdays(stamps)
    eves = _eves(stamps.values())
    shifts = dict.fromkeys(eves, _DAY) | dict.fromkeys(_mornings_after(stamps.values()), -_DAY)
    if not unix and not shifts:
        return dates
    days = {cell: stamp.day + shifts.get(stamp[1:], timedelta()) for cell, stamp in stamps.items()}
    return replace(dates, stamps=days, moved=bool(shifts))


def _is_unix(sample: list[str]) -> bool:
    """Near 1970 a Unix time is short, but unlike any other number it steps by whole hours."""
    values = sorted({_whole(c) for c in sample if _WHOLE.fullmatch(c) and not is_date(c)})
    step = median_low([b - a for a, b in pairwise(values)] or [1])
    return bool(values) and (abs(median_low(values)) >= 10**8 or step % 3600 == 0)


def _whole(cell: str) -> int:
    return int(re.split("[.,]", cell)[0])


def _unix(cells: list[str]) -> dict[str, _Stamp | None]:
    """Seconds, or thousandths of them down to nanoseconds, as the size of the numbers shows."""
    values = {cell: _whole(cell) for cell in cells if _WHOLE.fullmatch(cell)}
    typical = median_low(map(abs, values.values()))
    unit = next((unit for unit in (1, 10**3, 10**6) if typical < 4 * 10**9 * unit), 10**9)
    times = {
        c: _EPOCH + timedelta(seconds=v // unit)
        for c, v in values.items()
        if abs(v) < 10**10 * unit
    }
    return {
        cell: _Stamp(time.date(), time.hour * _HOUR + time.minute, 0)
        for cell, time in times.items()
        if time.year in YEARS
    }


def _written(dates: Dates, cell: str) -> _Stamp | None:
    if not (clock := _CLOCK.search(cell)) or not (day := dates.parse(cell)):
        return None
    hour, minute, half, utc, sign, hours, minutes = clock.groups("")
    hour_of_day = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    offset = int(f"{sign}1") * (int(hours) * _HOUR + int(minutes or 0)) if sign else None
    return _Stamp(day, hour_of_day * _HOUR + int(minute), 0 if utc and not sign else offset)


def _require_telling_weekdays(stamps: dict[str, _Stamp]) -> None:
    doubtful = [cell for cell, stamp in stamps.items() if _may_be_midnight(*stamp[1:])]
    weekdays = {stamps[cell].day.weekday() for cell in doubtful}
    if 2 * len(doubtful) > len(stamps) and not weekdays & {FRIDAY, SUNDAY}:
        day = stamps[first := min(doubtful)].day
        raise InputError(
            f"nothing in the file tells whether {shown(first)} is a time on {day}, or the "
            f"midnight that begins {day + _DAY} east of Greenwich.\n"
            "Save dates without times, or times with their local offset, or a whole week of days."
        )


def _eves(stamps: Iterable[_Stamp]) -> set[tuple[int, int | None]]:
    """The times of day, with their offsets, whose bars belong to the day after the written one."""
    weekdays: dict[tuple[int, int | None], Counter[int]] = defaultdict(Counter)
    for day, minute, offset in stamps:
        if _may_start_a_day(minute, offset):
            weekdays[minute, offset][day.weekday()] += 1
    eves = set()
    for minute, offset in weekdays:
        # Summer time moves a market's stamps by an hour, so those an hour apart vote together.
        near = [days for (other, _), days in weekdays.items() if abs(other - minute) <= _HOUR]
        fridays, sundays = (sum(days[day] for days in near) for day in (FRIDAY, SUNDAY))
        if sundays > 2 * fridays or (
            _may_be_midnight(minute, offset) and 0 < fridays <= 2 * sundays
        ):
            eves.add((minute, offset))
    return eves


def _mornings_after(stamps: Iterable[_Stamp]) -> set[tuple[int, int | None]]:
    """The times of day, in UTC, whose bars belong to the day before the written one."""
    early = [stamp for stamp in stamps if stamp.offset == 0 and stamp.minute <= 8 * _HOUR]
    weekdays = Counter(stamp.day.weekday() for stamp in early)
    ends_the_day = weekdays[SATURDAY] > 4 * (weekdays[MONDAY] + weekdays[SUNDAY]) + 1
    return {stamp[1:] for stamp in early if ends_the_day}


def _may_be_midnight(minute: int, offset: int | None) -> bool:
    return offset == 0 and minute not in _NEW_YORK_CLOSES and _may_start_a_day(minute, offset)


def _may_start_a_day(minute: int, offset: int | None) -> bool:
    """Whether a time is midnight east of Greenwich, or an open after New York has closed."""
    on_the_hour = minute % _HOUR == 0 or minute == _INDIAN_MIDNIGHT
    if offset:  # a local afternoon is a close, even in a market that trades on Sundays
        return on_the_hour and minute >= 12 * _HOUR and minute - offset >= 21 * _HOUR
    return on_the_hour and minute >= 11 * _HOUR
