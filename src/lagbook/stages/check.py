"""From stored prices to checked features, and each ticker's state."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from lagbook import sql
from lagbook.sources import calendars
from lagbook.store import features, prices, schema
from lagbook.store.design import fetch_rows
from lagbook.store.engine import Connection, column, transaction
from lagbook.store.runs import Run

MOST_LISTED = 8


def check(run: Run) -> None:
    con, settings = run.con, run.config.settings
    with run.stage("check"), transaction(con):
        if spans := prices.coverage(con):
            ends = [day for span in spans.values() for day in span]
            ends += [run.started_at.date()] if settings.source == "yahoo" else []
            years = calendars.years_for(calendars.as_days([min(ends), max(ends)]))
            _start_over_if_rules_changed(con, settings.calendar, years)
            _assign_calendars(con, settings.calendar, years)
            features.rebuild(con)
            features.rebuild_market(con, settings.benchmark)
        con.execute(
            sql.read("checks/states"),
            {
                "needed": run.config.needed(list(spans)),
                "now": run.started_at.timestamp() if settings.source == "yahoo" else None,
            },
        )


def review(run: Run, only: Sequence[str] = (), *, inputs: bool = True) -> None:
    """Add to the outcome the tickers that need a person, one line for each cause."""
    troubled = run.con.execute(
        """
        select state, reason, list(ticker order by ticker) from internal.tickers
        where state in ('not fetched', 'held') and (len($1::varchar[]) = 0 or list_contains($1, ticker))
        group by all order by all
        """,
        [[*only, *(run.config.inputs if inputs else ())] if only else []],
    ).fetchall()
    for state, reason, tickers in troubled:
        more = f" and {len(tickers) - MOST_LISTED} more" if len(tickers) > MOST_LISTED else ""
        remedy = " If the prices are right, run `lagbook accept TICKER`." if state == "held" else ""
        run.outcome.attention.append(f"{', '.join(tickers[:MOST_LISTED])}{more} {state}: {reason}.{remedy}")
        run.outcome.status = "partial"


def _start_over_if_rules_changed(con: Connection, default: str, years: tuple[int, int]) -> None:
    scripts = sorted([*sql.FOLDER.glob("checks/*.sql"), *sql.FOLDER.glob("features/*.sql")])
    rules = [version("lagbook"), version("exchange-calendars"), default, years]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in scripts) + repr(rules).encode())
    if schema.get(con, "rules") != digest.hexdigest():
        con.execute("delete from internal.calendar_days; update internal.tickers set calendar = null")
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
    missing = "select calendar from internal.tickers except select calendar from internal.calendar_days"
    for name in filter(None, column(con, missing)):
        table = calendars.calendar(name, *years)
        features.put_calendar(con, name, table.days, table.is_open, table.closes_at)
