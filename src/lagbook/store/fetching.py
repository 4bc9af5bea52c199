"""What fetching remembers from run to run, and how a download compares with the stored bars."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from lagbook import sql
from lagbook.store.connection import Connection
from lagbook.store.runs import Run


class FetchState(NamedTuple):
    """What is stored of a ticker. The defaults are those of one never asked for."""

    first_date: date | None = None
    last_date: date | None = None
    fetched_from: date | None = None
    """The earliest day that the source has answered for."""
    sound_until: date | None = None
    """The last bar before any recent one that is in doubt or came from the fallback."""
    calendar: str | None = None
    late_after: int = 0
    answered_run: int | None = None
    failed: bool = False
    read_whole_on: date | None = None
    rereads: int = 0
    withheld: bool = False


class Facts(NamedTuple):
    """What a source has said of a ticker."""

    ticker: str
    calendar: str
    currency: str | None
    asked_from: date
    due_after: int
    late_after: int
    next_open_date: date | None
    next_open: float | None


class Reread(NamedTuple):
    ticker: str
    read_whole_on: date | None
    rereads: int
    """On how many more days its whole history is to be asked for."""
    withheld: bool
    """The older part of the last download was left out, until those days have confirmed it."""


class Attempt(NamedTuple):
    ticker: str
    cause: str | None = None
    """Why it brought nothing."""
    remedy: str | None = None
    had_its_turn: bool = True


class Difference(NamedTuple):
    """How a download would change a ticker's stored returns."""

    last_changed: date
    adds_jump: bool


class Awaited(NamedTuple):
    """A bar that some tickers wait for. Times are in seconds since 1970."""

    tickers: list[str]
    tried_at: float | None
    due_at: int
    next_close: int
    """When the next trading day ends, after which a forecast from the bar is of no use."""


def known(
    con: Connection, doubt_days: int = 0, stand_ins: Sequence[str] = ()
) -> dict[str, FetchState]:
    """Findings, and bars from the sources `stand_ins`, are in doubt for `doubt_days`."""
    rows = con.execute(
        sql.read("fetching/known"), {"days": doubt_days, "stand_ins": list(stand_ins)}
    )
    return {ticker: FetchState(*rest) for ticker, *rest in rows.fetchall()}


def differences(con: Connection, source: str, change: float, jump: float) -> dict[str, Difference]:
    """Where `incoming` moves a return by over `change`, and if it makes one `jump` larger."""
    rows = con.execute(
        sql.read("fetching/differences"), {"source": source, "change": change, "jump": jump}
    )
    return {ticker: Difference(*rest) for ticker, *rest in rows.fetchall()}


def keep_good_bars(con: Connection) -> None:
    """A blank or a zero in `incoming` is a hole in the reply, and corrects nothing."""
    con.execute(sql.read("fetching/keep_good_bars"))


def lacking(con: Connection) -> dict[str, list[date]]:
    """The stored days that `incoming` spans and does not have."""
    return dict(con.execute(sql.read("fetching/lacking")).fetchall())


def recent_days(con: Connection, tickers: Sequence[str], since: date) -> dict[str, list[date]]:
    query = sql.read("fetching/recent_days")
    return dict(con.execute(query, {"tickers": list(tickers), "since": since}).fetchall())


def awaited(con: Connection, bars: int) -> list[Awaited]:
    """Up to so many bars after each ticker's newest."""
    rows = con.execute(sql.read("fetching/awaited"), {"bars": bars}).fetchall()
    return [Awaited(*row) for row in rows]


def note_facts(con: Connection, facts: Sequence[Facts], *, fallback: bool) -> None:
    _note(con, "facts", facts, fallback=fallback)


def note_rereads(con: Connection, rereads: Sequence[Reread]) -> None:
    _note(con, "rereads", rereads)


def note_attempts(run: Run, attempts: Sequence[Attempt]) -> None:
    _note(run.con, "attempts", attempts, run=run.id, now=run.started_at)


def _note(con: Connection, what: str, rows: Sequence[NamedTuple], **same_for_all: object) -> None:
    if rows:
        columns = dict(zip(rows[0]._fields, map(list, zip(*rows, strict=True)), strict=True))
        con.execute(sql.read(f"fetching/note_{what}"), columns | same_for_all)


def forget_files(con: Connection) -> None:
    """Have every file of the settings read again."""
    con.execute("update internal.loaded_files set signature = ''")
