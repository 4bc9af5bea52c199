"""The stored bands, and the monthly fits of their model."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from lagbook import sql
from lagbook.store import schema
from lagbook.store.connection import Connection, registered
from lagbook.store.scripts import run_script

if TYPE_CHECKING:
    from lagbook.models.tables import Table

_STALE_FROM, _MADE_BY = "bands_stale_from", "bands_made_by"


def mark_stale(con: Connection, since: date) -> None:
    """Bars from this day on have changed. One may have closed on the day before, in UTC."""
    since = min(since, _stale_from(con))
    schema.put(con, _STALE_FROM, since)
    eve = since - date(1970, 1, 1) - timedelta(days=1)
    con.execute("delete from internal.band_coefficients where cutoff > ?", [eve.total_seconds()])


def stale_rows(con: Connection, made_by: str, tickers: Sequence[str]) -> "Table":
    """Series, day and horizon of the backtest bands to make again. The mark is then lifted.

    `made_by` names the model and its tickers. If either has changed, all are stale.
    """
    if schema.get(con, _MADE_BY) != made_by:
        mark_stale(con, date.min)
        schema.put(con, _MADE_BY, made_by)
    about = {"since": _stale_from(con), "tickers": list(tickers)}
    schema.put(con, _STALE_FROM, date.max)
    return con.execute(sql.read("ledger/stale_bands"), about).fetchnumpy()


def monthly_fits(con: Connection) -> Any:
    return con.execute("select * exclude (spec) from internal.band_coefficients").fetchnumpy()


def store(
    con: Connection, spec: str, tickers: Sequence[str], bands: "Table", fits: Any, since: date
) -> None:
    """`bands` has the stored columns, but numbers the tickers and counts days from 1970.

    `since` is its first origin.
    """
    with registered(con, arrays=bands, fits=fits):
        run_script(con, "ledger/add_bands", tickers=list(tickers), spec=spec, since=since)
        if len(fits["term"]):
            con.execute(
                "insert into internal.band_coefficients by name select *, ? as spec from fits",
                [spec],
            )


def _stale_from(con: Connection) -> date:
    return date.fromisoformat(schema.get(con, _STALE_FROM) or date.max.isoformat())
