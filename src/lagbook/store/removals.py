"""Bars that the user has removed. They stay out until an import or an undo brings them back."""

from datetime import date

from lagbook import sql
from lagbook.sql import literal
from lagbook.store.bars import add_missing_days, take_out
from lagbook.store.connection import Connection, column, value
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script


def remove(run: Run, ticker: str, first: date | None, last: date | None) -> int:
    """Inside a transaction. Gives the number of bars removed."""
    span = {"first": first or date.min, "last": last or date.max}
    run_script(run.con, "mending/remove", ticker=ticker, run=run.id, **span)
    return take_out(run)


def restore(run: Run, ticker: str, first: date | None, last: date | None) -> int:
    """Put removed bars back, on today's basis. Gives their number."""
    con, span = run.con, {"first": first or date.min, "last": last or date.max}
    runs = "select distinct run_id from internal.removed_bars where ticker = ? order by 1 desc"
    count = 0
    for run_id in column(con, runs, ticker):
        given = span | {"ticker": ticker, "run": run_id, "now": run.started_at}
        bars = sql.read("mending/removed").format(**{k: literal(v) for k, v in given.items()})
        count += add_missing_days(con, bars, chained=True)
    run_script(con, "mending/restored", ticker=ticker, **span)
    return count


def _any(con: Connection) -> bool:
    tables = "select 1 from internal.removed_bars union all select 1 from internal.removed_history"
    return bool(value(con, f"{tables} limit 1"))


def keep_out(con: Connection) -> None:
    """Take the removed days out of `incoming`."""
    if _any(con):
        run_script(con, "loading/keep_out")


def let_in(con: Connection, *, whole: bool) -> None:
    """Forget that the days in `incoming` were removed; or, with `whole`, any of its tickers'."""
    if _any(con):
        run_script(con, "loading/let_in", whole=whole)


def tickers(con: Connection) -> list[str]:
    return column(con, "select distinct ticker from internal.removed_bars where not is_neighbour")
