"""Giving each ticker the calendar that dates its bars and forecasts."""

import hashlib
from importlib.metadata import version

import numpy as np

from lagbook import sql
from lagbook.sources import calendars
from lagbook.store import schema
from lagbook.store.calendars import put_calendar
from lagbook.store.connection import Connection, column
from lagbook.store.design import fetch_rows
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage


def assign_calendars(run: Run) -> None:
    """Mark for checking the tickers whose calendar is new, or all if the checks have changed."""
    con, settings = run.con, run.config.settings
    ends = [day for span in coverage(con).values() for day in span]
    ends += [run.started_at.date()] if run.config.source.online else []
    years = calendars.years_for(calendars.as_days([min(ends), max(ends)]))
    _start_over_if_rules_changed(con, settings.calendar, years)
    _assign_calendars(con, settings.calendar, years)


def _start_over_if_rules_changed(con: Connection, default: str, years: tuple[int, int]) -> None:
    scripts = sorted([*sql.FOLDER.glob("checks/*.sql"), *sql.FOLDER.glob("features/*.sql")])
    rules = [version("lagbook"), version("exchange-calendars"), default, years]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in scripts) + repr(rules).encode())
    if schema.get(con, "rules") != digest.hexdigest():
        con.execute(
            "delete from internal.calendar_days; update internal.tickers set calendar = null"
        )
        schema.put(con, "rules", digest.hexdigest())


def _assign_calendars(con: Connection, default: str, years: tuple[int, int]) -> None:
    # New bars on an exchange's own trading days cannot change the choice of that exchange.
    doubtful = column(
        con,
        """
        select ticker from internal.tickers
        where source_calendar is null and first_date is not null and (
            calendar is null
            or (dirty_from is not null and contains(calendar, ' '))
            or ticker in (
                select ticker from internal.bars
                join internal.tickers using (ticker)
                join internal.calendar_days using (calendar, date)
                where date >= dirty_from and not is_open
            )
        )
        """,
    )
    chosen: list[str] = []
    if doubtful:
        bars = fetch_rows(con, "internal.bars", doubtful)
        owners = np.repeat(np.arange(len(doubtful)), np.diff(bars.offsets))
        chosen = calendars.choose(doubtful, owners, bars.day, default, years)
    con.execute(
        """
        update internal.tickers set calendar = new.calendar, dirty_from = first_date
        from (
            select unnest(?::varchar[]) as ticker, unnest(?::varchar[]) as calendar
            union all
            select ticker, source_calendar from internal.tickers where source_calendar is not null
        ) new
        where tickers.ticker = new.ticker and tickers.calendar is distinct from new.calendar
        """,
        [doubtful, chosen],
    )
    missing = (
        "select calendar from internal.tickers except select calendar from internal.calendar_days"
    )
    for name in filter(None, column(con, missing)):
        table = calendars.calendar(name, *years)
        put_calendar(con, name, table.days, table.is_open, table.closes_at)
