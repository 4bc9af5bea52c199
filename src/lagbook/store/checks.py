"""Running the checks in sql/checks/ on the bars that changed."""

from lagbook import sql
from lagbook.store.connection import Connection, value

FIRST_CHECKS = ("bad_price", "bad_range", "gap", "stale_feed", "unapplied_split")
JUMP_CHECKS = ("unit_flip", "spike", "large_move")
"""Each sees only the jumps that the ones before it left unexplained."""

CONTEXT_BARS = 45
"""More than any check or feature looks back."""


def run_checks(con: Connection) -> None:
    """Check the dirty tickers, inside a transaction.

    It leaves the temporary relations `scope` (ticker, dirty_from) and `checked`, whose bars from
    `dirty_from` on take the place of the stored features.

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
    con.execute(
        f"""
        delete from internal.findings old using scope
        where old.ticker = scope.ticker and old.date >= dirty_from;
        insert into internal.findings by name select * exclude (accepted) from found new
        semi join scope on new.ticker = scope.ticker and new.date >= scope.dirty_from;
        create or replace temp view checked as {sql.read("features/checked")}
        """
    )


def drop_working_tables(con: Connection) -> None:
    con.execute("drop view checked; drop view unexplained; drop table moves; drop table jumps")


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
        where (ticker, date) in (select ticker, date from internal.accepted);
        update found set doubts_move = rule = 'large_move' and action <> 'noted'
        """
    )
