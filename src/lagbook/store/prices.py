"""Adding a download to the stored prices, losing nothing.

A download is the temporary table `incoming`: ticker, date, the FIELDS, and `file` if it has one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from lagbook import sql
from lagbook.sql import literal
from lagbook.store import refusals, removals
from lagbook.store.bars import add_missing_days, take_out
from lagbook.store.connection import Connection, column, registered, value
from lagbook.store.restating import FROM_FILES, differing_pairs, differs, find_unmatched, restate
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script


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


def stage(con: Connection, bars: Any) -> None:
    """Make a frame of bars the temporary table `incoming`."""
    with registered(con, frame=bars):
        con.execute(
            "create or replace temp table incoming as "
            "select * replace (date::date as date), null::varchar as file from frame"
        )
    follow_renames(con)
    removals.keep_out(con)


def follow_renames(con: Connection) -> None:
    """Give `incoming`'s tickers their present names."""
    if value(con, "select count(*) from internal.renames"):
        run_script(con, "loading/follow_renames")


def restated(con: Connection) -> list[str]:
    """Tickers whose `incoming` bars move a stored close, or bring an action not yet stored."""
    query = sql.read("loading/restated").format(
        actions_differ=differs("dividend", "split"), closes_differ=differs("close", "adj_close")
    )
    return column(con, query)


def adjust(con: Connection, how: Literal["as_traded", "unadjusted"], *, alone: bool) -> None:
    """Work out the adjusted closes that `incoming` lacks. `alone` ignores the stored bars."""
    query = sql.read(f"loading/{how}")
    con.execute(f"create or replace temp table incoming as {query}", {"alone": alone})


def merge(
    run: Run,
    source: str,
    *,
    complete: bool = False,
    covers: Mapping[str, tuple[date, date]] | None = None,
    replace: bool = False,
    overrules: bool = False,
    fallback: bool = False,
    nightly: bool = False,
    has_both_closes: bool | None = None,
) -> Merged:
    """Store `incoming` and drop it, inside a transaction.

    `complete`: it lists every dividend and split on its days.
    `covers`: the first and last day on which it has every bar of a ticker. Others there go.
    `replace`: it takes the place of its tickers' histories.
    `overrules`: it takes the place of the days that it has, however much it changes them.
    `fallback`: it only adds days that are missing, on the basis of the stored bars.
    `nightly`: its files are read again when they change, so each bar remembers its own. Other
    files are imported, which brings removed days back.
    `has_both_closes` is given for files adjusted by others, whose seams the checks must look at.
    """
    con = run.con
    imported = source == "files" and not nightly
    if not imported:
        removals.keep_out(con)
    stored = value(con, "select count(*) from internal.bars")
    merged, unmatched = Merged(), "unmatched" if stored else "incoming"
    if stored:
        find_unmatched(con, source, nightly=nightly)
        merged = _meet_stored_bars(run, source, complete, replace or overrules, fallback)
        if replace or covers:
            spans = covers or {}
            firsts, lasts = ([span[end] for span in spans.values()] for end in (0, 1))
            given = {"tickers": list(spans), "firsts": firsts, "lasts": lasts}
            run_script(con, "loading/lacking", everywhere=replace, **given)
            merged += Merged(removed=take_out(run))
    if imported:
        removals.let_in(con, whole=False)
    if not fallback and value(con, "select count(*) from internal.seams"):
        run_script(con, "loading/close_seams")
    if has_both_closes is not None and (
        stored or value(con, "select min(file) <> max(file) from incoming")
    ):
        seams = sql.read("loading/open_seams").format(unmatched=unmatched)
        con.execute(seams, {"has_both_closes": has_both_closes})
    if stored and nightly and not fallback:
        run_script(con, "loading/claim")
    file = "file" if nightly else "null"
    bars = sql.read("loading/as_bars").format(
        bars="incoming" if fallback else unmatched,
        source=literal(source),
        file=file,
        now=literal(run.started_at),
    )
    new = add_missing_days(con, bars, chained=fallback)
    con.execute("drop table if exists unmatched; drop table incoming")
    return merged + Merged(new)


def clear_for_arrivals(run: Run) -> int:
    """Remove the stored bars of the tickers in `arrived` on all other days. Gives their number."""
    run_script(run.con, "loading/not_arrived")
    return take_out(run)


def _meet_stored_bars(
    run: Run, source: str, complete: bool, replace: bool, fallback: bool
) -> Merged:
    """Restate the days that `incoming` shares with the store, or set a ticker's download aside."""
    con, corrected = run.con, 0
    objections: dict[str, str] = {}
    if source not in FROM_FILES and not replace:
        for ticker, last, first in run_script(con, "loading/detached", files=list(FROM_FILES)):
            objections[ticker] = f"begins on {first}, long after the stored bars end on {last}"
    for pairs in differing_pairs(con, source, among="unmatched"):
        if not replace:
            objections |= {pair.ticker: why for pair in pairs if (why := pair.objection())}
        if not fallback and (pairs := [pair for pair in pairs if pair.ticker not in objections]):
            corrected += restate(run, pairs, source, complete=complete, replace=replace)
    refusals.note(run, source, objections)
    if objections:
        con.execute("delete from unmatched where list_contains(?, ticker)", [list(objections)])
    return Merged(corrected=corrected, refused=tuple(objections))
