"""Downloads that look like another company's. They wait, with a concern, for `accept`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lagbook.concerns import Concern, command
from lagbook.store import concerns
from lagbook.store.connection import Connection, column
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script

STEP = "merge"


@dataclass(frozen=True)
class Waiting:
    source: str
    is_patch: bool
    """It is short, and joins on to the stored bars beside it, so those should stay."""


def note(run: Run, source: str, objections: Mapping[str, str]) -> None:
    """Move these tickers out of `incoming`. For its others, earlier runs' refusals lapse."""
    con = run.con
    outdated = "select distinct ticker from internal.refused_bars where run_id < ?"
    forget(con, column(con, f"{outdated} and ticker in (select ticker from incoming)", run.id))
    if not objections:
        return
    tickers = list(objections)
    files = dict(run_script(con, "loading/refuse", tickers=tickers, source=source, run=run.id))
    raised = [_concern(t, files.get(t), source, why) for t, why in objections.items()]
    concerns.replace(con, STEP, raised, tickers)


def _concern(ticker: str, file: str | None, source: str, objection: str) -> Concern:
    what = file or f"the download from {source}"
    otherwise = (
        "So does `lagbook import --replace`. If they are wrong, mend the file or its ticker."
        if file
        else f"If the old company is gone, run {command('retire', ticker)}."
    )
    remedy = (
        f"If the new prices are right, {command('accept', ticker)} stores them in place of the "
        f"old. {otherwise}"
    )
    detail = f"{what} {objection}, so it looks like another company's and was not stored"
    return Concern("refused", detail, remedy, ticker)


def forget(con: Connection, tickers: Sequence[str]) -> None:
    if tickers:
        con.execute("delete from internal.refused_bars where list_contains(?, ticker)", [tickers])
        concerns.replace(con, STEP, [], tickers)


def forget_source(con: Connection, source: str) -> None:
    query = "select distinct ticker from internal.refused_bars where source = ?"
    forget(con, column(con, query, source))


def stage_waiting(con: Connection, ticker: str) -> Waiting | None:
    """Make a ticker's refused download `incoming` again, if it has one."""
    rows = run_script(con, "mending/waiting", ticker=ticker)
    if not rows:
        con.execute("drop table incoming")
        return None
    forget(con, [ticker])
    return Waiting(*rows[0])
