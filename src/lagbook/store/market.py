"""The tickers that make up the market, and the sums of their returns on each day."""

from collections.abc import Sequence
from typing import NamedTuple

from lagbook import sql
from lagbook.models.base import Ints
from lagbook.store import changes
from lagbook.store.connection import Connection
from lagbook.store.features import NOISE


class Member(NamedTuple):
    """A ticker that has bars. Days count from 1970."""

    ticker: str
    calendar: str
    first_day: int
    last_day: int
    modelled: bool
    in_market: bool
    left_out: bool
    """Whether its own return is left out of its market, as it is where there is no benchmark."""
    awaited: bool
    """Whether its next bars are still to come."""


class Sums(NamedTuple):
    """The days on which the market's tickers of one calendar have bars, ascending."""

    day: Ints
    total: Ints
    returns: Ints
    bars: Ints


def update_market(
    con: Connection,
    benchmark: Sequence[str] | None,
    modelled: Sequence[str] | None = None,
    only: Sequence[str] | None = None,
) -> None:
    """Redo the sums from the first day that changed, and record what differs in the past.

    `modelled` is None for every ticker. `only` are the tickers that the source was asked for, if it
    was not asked for all.
    """
    lists = {"benchmark": benchmark, "modelled": modelled, "only": only}
    con.execute(sql.read("market/members"), {k: list(v) if v else None for k, v in lists.items()})
    ((since, ranked_since),) = con.execute(sql.read("market/first_changes")).fetchall()
    if ranked_since:
        changes.record(con, "rank", {None: ranked_since})
    if since:
        summed = f"with market_bars as ({sql.read('market/bars')}) {sql.read('market/sums')}"
        con.execute(f"create temp table sums as {summed}", {"since": since})
        compared = {"since": since, "noise": NOISE}
        ((differs,),) = con.execute(sql.read("market/first_difference"), compared).fetchall()
        if differs:
            changes.record(con, "market", {None: differs})
        con.execute("delete from internal.market_days where date >= ?", [since])
        con.execute("insert into internal.market_days from sums order by date; drop table sums")
    con.execute("delete from internal.market_members")
    con.execute("insert into internal.market_members by name from members; drop table members")


def members(con: Connection) -> list[Member]:
    return [Member(*row) for row in con.execute(sql.read("market/read_members")).fetchall()]


def sums(con: Connection, calendar: str) -> Sums:
    query = "select date - date '1970-01-01', total, n, bars from internal.market_days"
    found = con.execute(f"{query} where calendar = ? order by date", [calendar]).fetchnumpy()
    return Sums(*(values.astype("int64") for values in found.values()))
