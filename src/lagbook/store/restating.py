"""Rewriting the stored bars that a download changes, and recording what they were."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np

from lagbook import sql
from lagbook.models.base import Bools, Floats, Ints
from lagbook.sql import literal
from lagbook.store import vintages
from lagbook.store.bars import LINKED, usual_end
from lagbook.store.connection import Connection, registered, value
from lagbook.store.design import fetch_rows
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script
from lagbook.store.vintages import CLOSE, DIVIDEND, FIELDS, LINKS, TOLERANCE, Change, Overlap

FROM_FILES = ("files", "sample")
"""The sources that are not a vendor's service."""
TICKERS_AT_A_TIME = 250
WIDTH = len(FIELDS)


def differs(*fields: str) -> str:
    """SQL: the rows `new` and `old` differ by more than noise."""
    return " or ".join(
        f"coalesce(abs(new.{f} - old.{f}) > {TOLERANCE} * abs(old.{f}), "
        f"new.{f} is distinct from old.{f})"
        for f in fields
    )


@dataclass(frozen=True)
class Pair:
    """A ticker's stored bars beside those in `incoming`."""

    ticker: str
    days: Ints
    stored: Floats
    """(days, FIELDS and LINKS)"""
    of_other_vendor: Bools
    shared: Ints
    """The places in `stored` of the days that the download has too."""
    new: Floats
    """(shared, FIELDS)"""
    extends: bool

    def overlap(self, part: slice = slice(None)) -> Overlap:
        rows = self.shared[part]
        closes = np.concatenate([[np.nan], self.stored[:, CLOSE] * self.stored[:, WIDTH], [np.nan]])
        old, links = np.hsplit(self.stored[rows], [WIDTH])
        before, after = closes[rows[0]], closes[rows[-1] + 2]
        return Overlap(old, self.new[part], links, before, after, self.extends)

    def objection(self) -> str | None:
        """Why the download cannot be of the same company, if it cannot."""
        overlap = self.overlap()
        with np.errstate(all="ignore"):
            if not vintages.is_another_history(overlap, len(self.days)):
                return None
            changed, compared = vintages.changed_returns(overlap)
        return f"differs from the stored bars in {changed:,} of {compared:,} returns"


def _of_other_vendor(source: str) -> str:
    """SQL: a stored bar came from another vendor than `source`."""
    if source in FROM_FILES:
        return "false"
    return f"coalesce(source not in ({', '.join(map(literal, (source, *FROM_FILES)))}), false)"


def find_unmatched(con: Connection, source: str, *, nightly: bool) -> None:
    """Make the temporary table `unmatched`: the part of `incoming` that may hold anything new."""
    first = value(con, "select min(date) from incoming") or date.max
    epoch = date.fromordinal(usual_end(con).toordinal() % 360 + 1)  # so that a period ends there
    query = sql.read("loading/unmatched").format(
        fields=", ".join((*FIELDS, "file::varchar") if nightly else FIELDS),
        first=literal(first),
        epoch=f"date {literal(epoch)}",
        needs_a_look=f"{LINKED} or {_of_other_vendor(source)}",
    )
    con.execute(query)


def differing_pairs(con: Connection, source: str, among: str = "incoming") -> Iterator[list[Pair]]:
    """In batches, the tickers whose `incoming` bars are not simply those stored.

    Differences are sought in the relation `among`, which is `incoming` or a part of it.
    """
    vendors_differ = _of_other_vendor(source)
    query = sql.read("loading/differing").format(
        bars=among, differs=f"{differs(*FIELDS)} or {LINKED} or {vendors_differ}"
    )
    tickers = [ticker for (ticker,) in con.execute(query).fetchall()]
    bars = f"(select *, {vendors_differ} as other from internal.bars)"
    for start in range(0, len(tickers), TICKERS_AT_A_TIME):
        names, pairs = tickers[start : start + TICKERS_AT_A_TIME], []
        stored = _by_ticker(con, bars, names, (*FIELDS, *LINKS, "other"))
        downloads = _by_ticker(con, "incoming", names, FIELDS)
        for name, (days, old), (new_days, new) in zip(names, stored, downloads, strict=True):
            shared, seen = np.flatnonzero(np.isin(days, new_days)), np.isin(new_days, days)
            pairs.append(
                Pair(name, days, old[:, :-1], old[:, -1] == 1, shared, new[seen], not seen.all())
            )
        yield pairs


def _by_ticker(
    con: Connection, table: str, tickers: list[str], fields: tuple[str, ...]
) -> list[tuple[Ints, Floats]]:
    """Each ticker's days and values, oldest first."""
    rows = fetch_rows(con, table, tickers, fields)
    values = rows.matrix(fields)
    return [(rows.day[lo:hi], values[lo:hi]) for lo, hi in pairwise(rows.offsets)]


def restate(run: Run, pairs: list[Pair], source: str, *, complete: bool, replace: bool) -> int:
    """Gives the number of bars corrected."""
    # A download without some column says nothing of it, unless it takes the history's place.
    kept = np.full(WIDTH, not replace)
    kept[vintages.CLOSES] = False
    kept[DIVIDEND:] &= not complete
    rewritten: list[Floats] = []
    changes: list[tuple[Any, ...]] = []
    for number, pair in enumerate(pairs):
        with np.errstate(all="ignore"):
            bars, superseded, found = _restated(pair, kept, replace and bool(pair.objection()))
        old = pair.stored
        moved = ((bars != old) & ~(np.isnan(bars) & np.isnan(old))).any(axis=1) | superseded
        numbers = np.full(len(bars), number)
        rewritten.append(np.column_stack([numbers, pair.days, superseded, bars])[moved])
        changes += [(pair.ticker, *change) for change in found]

    names = ("series", "day", "superseded", *FIELDS, *LINKS)
    arrays = dict(zip(names, np.concatenate(rewritten).T.copy(), strict=True))
    with registered(run.con, arrays=arrays):
        tickers = [pair.ticker for pair in pairs]
        run_script(run.con, "loading/rewrite", tickers=tickers, source=source, now=run.started_at)
    if changes:
        columns = zip(("ticker", *Change._fields), zip(*changes, strict=True), strict=True)
        table = {
            name: np.array(x, dtype=object if isinstance(x[0], str) else None)
            for name, x in columns
        }
        with registered(run.con, found_changes=table):
            run_script(run.con, "loading/record_changes", run=run.id, now=run.started_at)
    return sum(kind == "correction" for _, _, _, kind, *_ in changes)


def _restated(pair: Pair, kept: Bools, unrelated: bool) -> tuple[Floats, Bools, list[Change]]:
    """The bars to store, which of the old ones to keep, and the changes with their days.

    Where one vendor's bars give way to another's, the old ones are kept but none was wrong.
    """
    bars, superseded = pair.stored.copy(), np.zeros(len(pair.days), bool)
    handed_over = pair.of_other_vendor[pair.shared] & (not unrelated)
    factors, changes = [], []
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(handed_over)) + 1), len(handed_over)]):
        overlap, rows = pair.overlap(slice(start, end)), pair.shared[start:end]
        find = vintages.one_stretch if handed_over[start] else vintages.steady_stretches
        found = vintages.compare(overlap, [] if unrelated else find(overlap), kept=kept)
        bars[rows, :WIDTH], superseded[rows] = found.bars, found.corrected | handed_over[start]
        factors.append(found.factors)
        days = pair.days[rows]
        changes += [
            change._replace(first=days[change.first], last=days[change.last])
            for change in found.changes
            if not handed_over[start] or abs(change.price_factor - 1) > vintages.VENDOR_NOISE
        ]
    is_shared = np.isin(np.arange(len(bars)), pair.shared)
    bars[:, WIDTH:] = vintages.relink(pair.stored[:, WIDTH:], is_shared, np.concatenate(factors))
    return bars, superseded, changes
