"""Running the checks in sql/checks/ and rebuilding the features of bars that changed."""

import numpy as np

from lagbook import sql
from lagbook.store.engine import Connection, registered, value

FIRST_CHECKS = ("bad_price", "bad_range", "gap", "stale_feed", "unapplied_split")
JUMP_CHECKS = ("unit_flip", "spike", "large_move")
"""Each sees only the jumps that the ones before it left unexplained."""

CONTEXT_BARS = 45
"""More than any check or feature looks back."""


def put_calendar(
    con: Connection, name: str, days: np.ndarray, is_open: np.ndarray, closes_at: np.ndarray
) -> None:
    with registered(con, days={"day": days, "is_open": is_open, "closes_at": closes_at}):
        con.execute(
            """
            insert into internal.calendar_days
            select
                ?,
                date '1970-01-01' + day::integer as date,
                is_open,
                count(*) filter (is_open) over (order by day),
                max(date) filter (is_open) over
                    (order by day rows unbounded preceding exclude current row),
                closes_at
            from days
            """,
            [name],
        )


def rebuild(con: Connection) -> None:
    """Check and rebuild the dirty tickers, inside a transaction.

    New bars are checked with only the bars just before them, and appended. A ticker is done whole
    if those show more than a note, since a repair reaches back through its history.
    """
    con.execute(
        f"""
        create or replace temp table scope as
        with context as (
            select ticker, max(date, {CONTEXT_BARS})[-1] as since
            from internal.bars join internal.tickers using (ticker)
            where date < dirty_from
            group by all
        )
        select ticker, calendar, first_date, last_date, dirty_from,
            coalesce(since, first_date) as since
        from internal.tickers left join context using (ticker)
        where dirty_from is not null
        """
    )
    _check(con)
    troubled = """
        select ticker from scope
        join (select ticker, last_date as until, action from internal.findings
              union all select ticker, last_date, action from found) using (ticker)
        where action <> 'noted' and until >= since
    """
    whole = f"ticker in ({troubled})"
    again = value(con, f"select count(*) from scope where since > first_date and {whole}")
    con.execute(f"update scope set since = first_date, dirty_from = first_date where {whole}")
    if again:
        _check(con)
    for table in ("findings", "daily"):
        con.execute(
            f"delete from internal.{table} old using scope "
            "where old.ticker = scope.ticker and old.date >= dirty_from"
        )
    changed = "semi join scope on new.ticker = scope.ticker and new.date >= scope.dirty_from"
    con.execute(
        f"""
        insert into internal.findings by name select * exclude (accepted) from found new {changed};
        create or replace temp view checked as {sql.read("features/checked")};
        insert into internal.daily by name from ({sql.read("features/daily")}) new {changed};
        update internal.tickers set dirty_from = null;
        drop view checked; drop view unexplained; drop table moves; drop table jumps
        """
    )


def _check(con: Connection) -> None:
    con.execute(
        f"""
        create or replace temp table moves as {sql.read("checks/moves")};
        create or replace temp table jumps as {sql.read("checks/jumps")};
        create or replace temp table found as
            select *, false as accepted from internal.findings limit 0;
        create or replace temp view unexplained as {sql.read("checks/unexplained")}
        """
    )
    for rule in (*FIRST_CHECKS, *JUMP_CHECKS):
        con.execute(
            f"insert into found by name select *, '{rule}' as rule, false as accepted "
            f"from ({sql.read(f'checks/{rule}')})"
        )
    # Accepting lifts a hold, but cannot give a return to a price that is not positive.
    con.execute(
        """
        update found set
            accepted = true,
            action = if(rule = 'bad_price', 'excluded', 'noted'),
            detail = 'accepted: ' || detail
        where (ticker, date) in (select ticker, date from internal.accepted)
        """
    )


def rebuild_market(con: Connection, benchmark: str | None, only: list[str] | None = None) -> None:
    """`only` are the tickers that were asked for, if the source was not asked for all."""
    con.execute("delete from internal.market_days")
    query = sql.read("features/market_days")
    con.execute(f"insert into internal.market_days {query}", {"benchmark": benchmark, "only": only})
