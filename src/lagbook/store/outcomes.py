"""What happened on the forecasts' target days. Days are counted from 1970."""

from collections.abc import Sequence
from datetime import date

from lagbook import sql
from lagbook.models.tables import Table
from lagbook.store.connection import Connection, registered, value
from lagbook.store.design import Rows, fetch_rows
from lagbook.store.scripts import run_script


def note_rescales(con: Connection) -> None:
    """While the features are rebuilt, note the factors that forecasts of levels will need."""
    if value(con, "select count(*) from internal.specs where quantity <> 'ret'"):
        con.execute(sql.read("scoring/note_rescales"))


def renew_returns(con: Connection) -> list[str]:
    """Drop the outcomes that may have changed, and make the return's again.

    Gives the other quantities that wait for theirs, which `finish` must follow.
    """
    since = run_script(con, "scoring/changed")[0][0] or date.max
    earliest = run_script(con, "scoring/drop_outcomes", since=since)[0][0] or date.max
    return [name for (name,) in run_script(con, "scoring/add_returns", earliest=earliest)]


def due(con: Connection, quantity: str, tickers: Sequence[str]) -> Table:
    """The series, origin and target of the outcomes that a quantity waits for."""
    about = {"quantity": quantity, "tickers": list(tickers)}
    return con.execute(sql.read("scoring/due"), about).fetchnumpy()


def rescaled_since(
    con: Connection, quantity: str, tickers: Sequence[str], bases: Sequence[str]
) -> Table:
    """Those of `due` that were rescaled after a run forecast them, with run_id and factors."""
    about = {"quantity": quantity, "tickers": list(tickers), "bases": list(bases)}
    return con.execute(sql.read("scoring/rescaled_since"), about).fetchnumpy()


def recent_rows(con: Connection, tickers: Sequence[str], fields: list[str], since: date) -> Rows:
    return fetch_rows(con, f"(from internal.daily where date >= date '{since}')", tickers, fields)


def add(con: Connection, quantity: str, tickers: Sequence[str], found: Table) -> None:
    """Store actuals. Those with a run_id are for that run's forecasts alone."""
    table = "rebased_outcomes" if "run_id" in found else "outcomes"
    with registered(con, found=found):
        con.execute(
            sql.read("scoring/add_outcomes").format(table=table),
            {"quantity": quantity, "tickers": list(tickers)},
        )


def finish(con: Connection) -> None:
    """Leaves in internal.unscored only what bears on a score, by ticker and model."""
    con.execute(sql.read("scoring/narrow_changes"))
