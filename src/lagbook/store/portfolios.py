"""Portfolios' stored rows: share counts, risk forecasts with their holdings, and their scores."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from lagbook import sql
from lagbook.store.connection import Connection, column, registered, value
from lagbook.store.following import CORRECTION_LIMIT

if TYPE_CHECKING:
    from lagbook.store.design import Rows

Columns = Mapping[str, Any]
"""Arrays of one length. Dates are `datetime64`."""
BAR_FIELDS = ("closes_at", "ret", "intraday", "hl_range", "rel_volume", "price", "beta")


class Listing(NamedTuple):
    """A ticker that has prices."""

    calendar: str
    currency: str | None
    """The source's word. Files give none."""
    state: str
    last_date: date


class SplitSigns(NamedTuple):
    since: date
    listed: float
    """New shares for each old one, by the splits that the source lists."""
    implied: float
    """The same, by how the prices have been adjusted."""


def listings(con: Connection) -> dict[str, Listing]:
    rows = con.execute(sql.read("portfolios/listings"))
    return {ticker: Listing(*facts) for ticker, *facts in rows.fetchall()}


def any_stored(con: Connection) -> bool:
    tables = ("risk", "contributions")
    return any(value(con, f"select count(*) from internal.{table}") for table in tables)


def awaited(con: Connection) -> list[str]:
    """The tickers whose prices a live row's result waits for, though they may have been sold."""
    return column(con, sql.read("portfolios/awaited")) if any_stored(con) else []


def bars(con: Connection, tickers: Sequence[str]) -> "Rows":
    from lagbook.store.design import fetch_rows

    return fetch_rows(con, f"({sql.read('portfolios/bars')})", tickers, BAR_FIELDS)


def trading_days(con: Connection, calendar: str) -> Columns:
    """`day` counts from 1970, and `closes_at` is in seconds."""
    return con.execute(sql.read("portfolios/trading_days"), [calendar]).fetchnumpy()


def split_signs(
    con: Connection, portfolio: str, shares: Mapping[str, float], as_of: date | None
) -> dict[str, SplitSigns]:
    """Note the counts that are new, and look for splits since each was noted, or since `as_of`."""
    given = {"portfolio": portfolio, "tickers": list(shares), "shares": list(shares.values())}
    con.execute(f"create temp table counts as {sql.read('portfolios/count_shares')}", given)
    con.execute("delete from internal.share_counts where portfolio = ?", [portfolio])
    con.execute("insert into internal.share_counts from counts; drop table counts")
    rows = con.execute(sql.read("portfolios/splits"), {"portfolio": portfolio, "as_of": as_of})
    return {ticker: SplitSigns(*signs) for ticker, *signs in rows.fetchall()}


def judge_live(con: Connection) -> None:
    """Find which live rows are void, by the rule for forecasts."""
    con.execute("delete from internal.void_risk")
    query = sql.read("portfolios/void").format(faults=sql.read("ledger/origin_faults"))
    con.execute(f"insert into internal.void_risk {query}", {"limit": CORRECTION_LIMIT})


def origins(con: Connection, portfolio: str) -> Columns:
    return con.execute(sql.read("portfolios/origins"), {"portfolio": portfolio}).fetchnumpy()


def keep_only_live(con: Connection, portfolios: Sequence[str]) -> None:
    """Clear what every run makes again, and the share counts of portfolios that are gone."""
    for table in ("risk", "risk_holdings"):
        con.execute(f"delete from internal.{table} where mode <> 'live'")
    con.execute("delete from internal.contributions")
    gone = "not list_contains(?::varchar[], portfolio)"
    con.execute(f"delete from internal.share_counts where {gone}", [list(portfolios)])


def add(con: Connection, table: str, columns: Columns, **constants: object) -> None:
    """Append to `risk`, `risk_holdings`, `contributions` or `risk_scoreboard`."""
    if len(next(iter(columns.values()))):
        named = "".join(f", ${name} as {name}" for name in constants)
        with registered(con, arrays=columns):
            con.execute(
                f"insert into internal.{table} by name select *{named} from arrays", constants
            )


def settle(con: Connection) -> Columns:
    """Work out every result again, and clear the scoreboard. Gives the counts for a new one."""
    con.execute("delete from internal.risk_outcomes; delete from internal.risk_scoreboard")
    con.execute(f"insert into internal.risk_outcomes {sql.read('portfolios/outcomes')}")
    return con.execute(sql.read("portfolios/breaches")).fetchnumpy()
