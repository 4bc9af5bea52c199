"""What the nightly files held when they were last read, and the bars that they have dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from lagbook.store.bars import take_out, usual_end
from lagbook.store.connection import Connection, value
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script

READ_AGAIN = ""
"""The signature of a file that was not stored whole. No file has it, so the next run reads it."""
FEW_BARS = 5
"""A file may drop this many of a ticker's bars, wherever they are, and be believed."""


@dataclass(frozen=True)
class Shortfall:
    """Bars that a file lacks, and that stay because it seems to have been cut short."""

    file: str
    ticker: str
    count: int
    first: date
    last: date


def signatures(con: Connection) -> dict[str, str]:
    return dict(con.execute("select path, signature from internal.loaded_files").fetchall())


def note_read(con: Connection, files: Mapping[str, tuple[str, str | None]]) -> None:
    """Record each file's signature and calendar, and what `find_dropped` saw it hold."""
    signatures, calendars = map(list, zip(*files.values(), strict=True))
    if any(calendars) or value(con, "select count(calendar) from internal.loaded_files"):
        run_script(con, "loading/file_calendars", files=list(files), calendars=calendars)
    run_script(
        con,
        "loading/files_read",
        files=list(files),
        signatures=signatures,
        calendars=calendars,
        stored_whole=[file for file, (signature, _) in files.items() if signature != READ_AGAIN],
    )


def find_dropped(con: Connection, unfinished: Sequence[str]) -> bool:
    """Before `arrived` is stored, find the bars that its files held and now lack.

    False if there can be none. Otherwise they are in `dropped` until `forget_dropped`.
    The `unfinished` files had their last days left out, which says nothing of those days.
    """
    [(incomplete,)] = run_script(con, "loading/spans", usual_end=usual_end(con))
    if incomplete:
        run_script(con, "loading/dropped", unfinished=list(unfinished), few=FEW_BARS)
    con.execute("drop table incomplete")
    return bool(incomplete)


def forget_dropped(con: Connection) -> None:
    con.execute("drop table dropped; drop table broken_off")


def other_holders(con: Connection, files: Sequence[str], refused: Sequence[str]) -> list[str]:
    """Which of these unchanged files may hold a dropped bar too."""
    rows = run_script(con, "loading/other_holders", files=list(files), refused=list(refused))
    return [file for (file,) in rows]


def pass_on(con: Connection) -> None:
    """A dropped bar that a file in `arrived` has alike stays, as that file's."""
    run_script(con, "loading/pass_on")


def remove_dropped(run: Run) -> tuple[int, list[Shortfall]]:
    """Gives the number removed, and what was kept in doubt."""
    doubted = [
        Shortfall(*row) for row in run_script(run.con, "loading/doubt_dropped", few=FEW_BARS)
    ]
    return take_out(run), doubted


def keep_only_replacements(con: Connection) -> None:
    """Leave in `incoming` the days that were dropped, and those stored, which show its basis."""
    run_script(con, "loading/replacements")
