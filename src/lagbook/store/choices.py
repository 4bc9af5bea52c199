"""The user's word on a ticker: that it is retired, its calendar, and findings to overrule."""

from collections.abc import Iterable, Sequence
from datetime import date

from lagbook.store.connection import Connection, value
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script


def is_retired(con: Connection, ticker: str) -> bool:
    return bool(value(con, "select retired from internal.tickers where ticker = ?", ticker))


def set_retired(con: Connection, ticker: str, retired: bool) -> None:
    con.execute(
        "update internal.tickers set retired = ?, fetch_error = null where ticker = ?",
        [retired, ticker],
    )


def choose_calendar(con: Connection, tickers: Sequence[str], calendar: str) -> None:
    run_script(con, "mending/choose_calendar", tickers=list(tickers), calendar=calendar)


def findings(con: Connection, ticker: str, day: date | None) -> list[tuple[date, str, str]]:
    """Date, rule and detail of a ticker's findings on one day, or else of those that hold it."""
    return run_script(con, "mending/findings", ticker=ticker, day=day)


def overrule(run: Run, ticker: str, days: Iterable[date]) -> None:
    run_script(run.con, "mending/overrule", ticker=ticker, days=list(days), now=run.started_at)
