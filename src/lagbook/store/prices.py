"""Adding a download to the stored prices, losing nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from lagbook import sql
from lagbook.models.base import Floats, Ints
from lagbook.store.connection import Connection, column, registered, value
from lagbook.store.design import fetch_rows
from lagbook.store.runs import Run
from lagbook.store.vintages import FIELDS, LINKS, TOLERANCE, Change, compare, relink

_LINKED = f"({' or '.join(f'{link} <> 1' for link in LINKS)})"


@dataclass(frozen=True)
class Merged:
    """What storing a download did, in bars."""

    new: int = 0
    corrected: int = 0
    removed: int = 0
    refused: tuple[str, ...] = ()
    """Tickers whose download looks like another company's, and was not stored."""

    def __add__(self, other: "Merged") -> "Merged":
        return Merged(
            self.new + other.new,
            self.corrected + other.corrected,
            self.removed + other.removed,
            self.refused + other.refused,
        )


def _differs(*fields: str) -> str:
    return " or ".join(
        f"coalesce(abs(new.{f} - old.{f}) > {TOLERANCE} * abs(old.{f}), "
        f"new.{f} is distinct from old.{f})"
        for f in fields
    )


def stage(con: Connection, bars: Any) -> None:
    """Make a frame of bars the temporary table `incoming`."""
    with registered(con, frame=bars):
        con.execute(
            "create or replace temp table incoming as "
            "select * replace (date::date as date) from frame"
        )


def restated(con: Connection) -> list[str]:
    """Tickers whose `incoming` bars move a stored close, or bring an action not yet stored."""
    return column(
        con,
        f"""
        select distinct ticker from incoming new
        semi join internal.tickers known
            on known.ticker = new.ticker and known.first_date is not null
        left join internal.bars old using (ticker, date)
        where {_differs("dividend", "split")}
            or (old.date is not null and ({_differs("close", "adj_close")}))
        """,
    )


def adjust(con: Connection, how: Literal["as_traded", "unadjusted"]) -> None:
    """Work out `incoming`'s adjusted closes, which its file did not give."""
    con.execute(f"create or replace temp table incoming as {sql.read(f'loading/{how}')}")


def merge(
    run: Run,
    source: str,
    *,
    complete: bool = False,
    covers: Mapping[str, tuple[date, date]] | None = None,
    replace: bool = False,
    fallback: bool = False,
) -> Merged:
    """Store the temporary table `incoming`, inside a transaction.

    `complete`: it lists every dividend and split on its days.
    `covers`: the first and last day on which it has every bar of a ticker. Others there go.
    `replace`: it takes the place of its tickers' histories.
    `fallback`: it only adds days that are missing, on the basis of the stored bars.
    """
    con = run.con
    con.execute(
        """
        insert into internal.tickers (ticker)
        select distinct ticker from incoming except select ticker from internal.tickers
        """
    )
    count = "select count(*) from internal.bars"
    before = value(con, count)
    if before:
        changed = column(
            con,
            f"""
            select distinct ticker from incoming new join internal.bars old using (ticker, date)
            where {_differs(*FIELDS)} or {_LINKED} order by all
            """,
        )
        for start in range(0, len(changed), 250):
            _restate(run, changed[start : start + 250], complete)
        con.execute(
            "delete from incoming new using internal.bars old "
            "where (new.ticker, new.date) = (old.ticker, old.date)"
        )
    con.execute(
        "insert into internal.bars by name select *, 1 as price_link, 1 as adj_link, "
        "1 as volume_link, ? as stored_at, ? as source from incoming",
        [run.started_at, source],
    )
    con.execute(
        """
        update internal.tickers set
            dirty_from = least(dirty_from, new.first),
            first_date = least(first_date, new.first),
            last_date = greatest(last_date, new.last),
            fetch_error = null
        from (select ticker, min(date) as first, max(date) as last from incoming group by all) new
        where tickers.ticker = new.ticker
        """
    )
    # The newest bar sets the basis, even if an older download came last.
    con.execute(
        f"""
        update internal.bars
        set {", ".join(f"{link} = bars.{link} / newest.{link}" for link in LINKS)}
        from (
            from internal.bars join internal.tickers using (ticker)
            where date = last_date and {_LINKED}
        ) newest
        where bars.ticker = newest.ticker
        """
    )
    con.execute("drop table incoming")
    return Merged(new=int(value(con, count) - before))


def _by_ticker(
    con: Connection, table: str, tickers: list[str], fields: tuple[str, ...]
) -> list[tuple[Ints, Floats]]:
    """Each ticker's days and values, oldest first."""
    rows = fetch_rows(con, table, tickers, fields)
    values = rows.matrix(fields)
    return [(rows.day[lo:hi], values[lo:hi]) for lo, hi in pairwise(rows.offsets)]


def _restate(run: Run, tickers: list[str], complete: bool) -> None:
    """Rewrite the stored bars that `incoming` changes, and record what they were."""
    con, width = run.con, len(FIELDS)
    stored = _by_ticker(con, "internal.bars", tickers, (*FIELDS, *LINKS))
    downloads = _by_ticker(con, "incoming", tickers, FIELDS)
    rewritten: list[Floats] = []
    changes: list[tuple[Any, ...]] = []
    for series, ((days, old), (new_days, new)) in enumerate(zip(stored, downloads, strict=True)):
        overlap, seen = np.isin(days, new_days), np.isin(new_days, days)
        found = compare(old[overlap, :width], new[seen], extends=not seen.all(), complete=complete)
        bars, corrected = old.copy(), np.zeros(len(days))
        bars[overlap, :width], corrected[overlap] = found.bars, found.corrected
        bars[:, width:] = relink(old[:, width:], overlap, found.factors)
        moved = ((bars != old) & ~(np.isnan(bars) & np.isnan(old))).any(axis=1)
        rewritten.append(
            np.column_stack([np.full(len(days), series), days, corrected, bars])[moved]
        )
        shared = days[overlap]
        changes += [
            (tickers[series], shared[c.first], shared[c.last], *c[2:]) for c in found.changes
        ]

    names = ("series", "day", "corrected", *FIELDS, *LINKS)
    with registered(con, arrays=dict(zip(names, np.concatenate(rewritten).T.copy(), strict=True))):
        con.execute(
            """
            create or replace temp table rewritten as
            select new.*, old.stored_at, old.source from (
                select $1[series::integer + 1] as ticker, date '1970-01-01' + day::integer as date,
                    * exclude (series, day)
                from arrays
            ) new
            join internal.bars old using (ticker, date)
            """,
            [tickers],
        )
    con.execute(
        """
        insert into internal.superseded by name
        select * exclude (price_link, adj_link, volume_link), $1 as replaced_at from internal.bars
        semi join (from rewritten where corrected = 1) using (ticker, date)
        """,
        [run.started_at],
    )
    con.execute(
        "delete from internal.bars old using rewritten new "
        "where (new.ticker, new.date) = (old.ticker, old.date)"
    )
    con.execute(
        """
        insert into internal.bars by name
        select * exclude (corrected) replace (if(corrected = 1, $1, stored_at) as stored_at)
        from rewritten order by ticker, date
        """,
        [run.started_at],
    )
    con.execute(
        """
        update internal.tickers set dirty_from = least(dirty_from, first)
        from (select ticker, min(date) as first from rewritten group by all) new
        where tickers.ticker = new.ticker;
        drop table rewritten
        """
    )
    if changes:
        _record(run, changes)


def _record(run: Run, changes: list[tuple[Any, ...]]) -> None:
    columns = zip(("ticker", *Change._fields), zip(*changes, strict=True), strict=True)
    table = {
        name: np.array(x, dtype=object if isinstance(x[0], str) else None) for name, x in columns
    }
    with registered(run.con, changes=table):
        run.con.execute(
            """
            insert into internal.restatements by name
            select
                * exclude (first, last),
                date '1970-01-01' + first::integer as first_date,
                date '1970-01-01' + last::integer as date,
                $1 as run_id,
                $2 as seen_at
            from changes
            """,
            [run.id, run.started_at],
        )
