"""The calendars in use, and which ticker has which."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lagbook import sql
from lagbook.kernels.hours import Hours
from lagbook.models.base import Bools, Ints
from lagbook.store.connection import Connection, column, registered
from lagbook.store.design import fetch_rows


class Undecided(NamedTuple):
    """A ticker whose calendar is to be chosen, and what is known of it beside its days."""

    ticker: str
    users_calendar: str | None
    source_calendar: str | None
    close_is_open: bool


def forget_all(con: Connection) -> None:
    con.execute("delete from internal.calendar_days; update internal.tickers set calendar = null")


def undecided(con: Connection) -> list[Undecided]:
    recognised = sql.read("calendars/closes_that_are_opens")
    con.execute(sql.read("calendars/close_is_open").format(recognised=recognised))
    return [Undecided(*row) for row in con.execute(sql.read("calendars/undecided")).fetchall()]


def days_of_bars(con: Connection, tickers: Sequence[str]) -> tuple[Ints, Ints]:
    """Each bar's ticker, as a place in `tickers`, and its day."""
    bars = fetch_rows(con, "internal.bars", tickers)
    return np.repeat(np.arange(len(tickers)), np.diff(bars.offsets)), bars.day


def filled_in(con: Connection, tickers: Sequence[str]) -> list[Bools]:
    """For each ticker, which bars repeat the close before them with no new volume."""
    bars = fetch_rows(con, "internal.bars", tickers, ("close", "volume"))
    close, volume = bars.columns["close"], np.nan_to_num(bars.columns["volume"])
    repeats = (close == np.roll(close, 1)) & ((volume == 0) | (volume == np.roll(volume, 1)))
    repeats[bars.offsets[:-1]] = False
    return [repeats[first:end] for first, end in pairwise(bars.offsets)]


def without_range(con: Connection, tickers: Sequence[str]) -> list[str]:
    return column(con, sql.read("calendars/without_range"), list(tickers)) if tickers else []


def assign(con: Connection, chosen: Mapping[str, str]) -> None:
    names = {"tickers": list(chosen), "calendars": list(chosen.values())}
    con.execute(sql.read("calendars/assign"), names)


def not_yet_stored(con: Connection) -> list[str]:
    in_use = "select calendar from internal.tickers where calendar is not null"
    return column(con, f"{in_use} except select calendar from internal.calendar_days")


def add(con: Connection, name: str, hours: Hours) -> None:
    fields = ("is_open", "closes_at", "earliest_close")
    days = {"day": hours.days} | {field: getattr(hours, field) for field in fields}
    with registered(con, days=days):
        con.execute(sql.read("calendars/add_days"), [name])


def of_tickers(con: Connection) -> dict[str, str]:
    """The calendar of each ticker that has bars and is not retired."""
    query = (
        "select ticker, calendar from internal.tickers where last_date is not null and not retired"
    )
    return dict(con.execute(query).fetchall())


def without_holidays(con: Connection) -> dict[str, int]:
    """The calendars whose holidays have run out, each with the year that it lacks."""
    return dict(con.execute(sql.read("calendars/without_holidays")).fetchall())
