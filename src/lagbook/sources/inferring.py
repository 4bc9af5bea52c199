"""Telling a ticker's calendar from the days of its bars."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lagbook.config.calendar_names import UNKNOWN_MARKET, WEEKS
from lagbook.models.base import Bools, Floats, Ints
from lagbook.sources import exchanges
from lagbook.sources.calendars import (
    ANY_TIME,
    CRYPTO,
    calendar,
    closing_time,
    from_symbol,
    in_full,
    years_for,
)


def infer_calendars(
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
        return f"{week} {closing_time(name)}"
    if code := exchanges.by_holidays(traded):
        return code if fits(code, days) else f"{week} {closing_time(code)}"
    span = traded[[0, -1]].astype("M8[D]")
    skipped = np.busday_count(span[0], span[1] + 1, WEEKS[week]) - len(traded)
    if _too_many(skipped, len(traded)):
        return f"{week} {UNKNOWN_MARKET}"
    return f"{week} {closing_time(name) if trusted else ANY_TIME}"


def row_numbers(known: Ints, days: Ints, ticker: str) -> Floats:
    """Each day's place among the ascending `known` ones. Outside them, their rhythm goes on."""
    if np.median(np.diff(known)) <= 1:
        years = years_for(np.concatenate([known, days]))
        (name,) = infer_calendars([ticker], np.zeros_like(known), known, "XNYS", years)
        table = calendar(name, *years)
        day_number = table.is_open.cumsum()
        beyond = day_number[table.at(days)] - day_number[table.at(days.clip(*known[[0, -1]]))]
    else:
        beyond = np.round((days - days.clip(*known[[0, -1]])) / np.diff(known).mean())
    return np.interp(days, known, np.arange(len(known))) + beyond
