"""Making the ledger follow its inputs: what is void, what must go, and what must be made again."""

from datetime import date, timedelta

from lagbook import sql
from lagbook.store import bands
from lagbook.store.connection import Connection, value
from lagbook.store.scripts import run_script

CORRECTION_LIMIT = 0.01
"""A live forecast is void once its origin close has been corrected by more than this."""

FOLLOWING_ROWS = {
    "forecasts": "mode = 'backtest'",
    "bands": "live_run = 0",
    "fits": "true",
    "coefficients": "true",
}
"""Which rows of each table follow their inputs. The others are live, and are kept."""

_MARGIN = timedelta(days=40)
"""It reaches back to the fit of a month's first trading day."""


def follow_changes(con: Connection) -> int:
    """Act on the recorded changes, inside a transaction. Gives the number of forecasts voided."""
    if not value(con, "select count(*) from internal.changes"):
        return 0
    since = value(con, "select min(since) from internal.changes where input = 'bars'")
    voided = 0
    if since:
        bands.mark_stale(con, since)
        reached = "select max(greatest(newest_fit, newest_forecast)) from internal.progress"
        has_void = value(con, "select count(*) from internal.void_forecasts")
        if has_void or since <= (value(con, reached) or date.min):
            voided = _follow_bars(con, since)
    con.execute(f"create or replace temp table affected as {sql.read('changes/affected')}")
    con.execute(sql.read("changes/mark_stale"))
    return voided


def _follow_bars(con: Connection, since: date) -> int:
    judged = sql.read("ledger/judge_live").format(faults=sql.read("ledger/origin_faults"))
    con.execute(
        f"create or replace temp table judged as {judged}",
        {"since": since, "limit": CORRECTION_LIMIT},
    )
    voided, lifted = con.execute(
        "select count(*) filter (reason is not null and not was_void), "
        "count(*) filter (reason is null and was_void) from judged"
    ).fetchall()[0]
    con.execute(sql.read("ledger/move_void"))
    con.execute("drop table judged")
    dropped = 0
    for table, may_go in FOLLOWING_ROWS.items():
        query = sql.read("ledger/drop_orphans").format(table=table, may_go=may_go)
        dropped += con.execute(query, {"since": since}).fetchall()[0][0]
    if voided or lifted or dropped:
        recount(con, since)
    return int(voided)


def recount(con: Connection, since: date = date.min) -> None:
    """Find each model's newest origins again, after rows from some day on have come or gone.

    The ledger is read from a little before that day, and whole only if that leaves any in doubt.
    """
    for first in (since - _MARGIN, date.min) if since > date.min + _MARGIN else (date.min,):
        if not run_script(con, "ledger/newest_origins", since=first):
            break
    con.execute(sql.read("ledger/recount"))
