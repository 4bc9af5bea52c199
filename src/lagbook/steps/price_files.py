"""Reading saved price files together, and storing them in order."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from lagbook.errors import InputError
from lagbook.progress import progress
from lagbook.sources import calendars
from lagbook.sources.files import Reading, read
from lagbook.store import arrivals, names, prices, removals
from lagbook.store.prices import Merged
from lagbook.store.runs import Run

UNFINISHED = "the trading day has not closed"


@dataclass(frozen=True)
class PriceFile:
    """A file, and what the user says of it."""

    path: Path
    ticker: str | None = None
    date_format: str | None = None
    columns: Mapping[str, str] | None = None
    calendar: str | None = None


def matching(root: Path, pattern: str) -> list[Path]:
    """The file of that name, or else those that the pattern matches, but for Excel's lock files."""
    named = root / Path(pattern).expanduser()
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=root, recursive=True)  # noqa: PTH207
    paths = [named] if named.is_file() else [root / name for name in sorted(found)]
    paths = [path for path in paths if path.is_file() and not path.name.startswith("~$")]
    if not paths:
        raise InputError(f"No file matches {named}. Check the path and its spelling.")
    return paths


def name_of(path: Path | str) -> str:
    """A file's path as it is stored. Bytes that are not UTF-8 are written as escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")


def read_files(
    run: Run, files: Mapping[str, PriceFile]
) -> tuple[dict[str, Reading], dict[str, InputError]]:
    """Read files, each under its name, ready to be stored. Gives the good ones and the bad."""
    con = run.con
    readings: dict[str, Reading] = {}
    errors: dict[str, InputError] = {}
    with progress("Reading", len(files)) as advance:
        for name, file in files.items():
            try:
                reading = read(
                    con,
                    file.path,
                    arrivals.READ_INTO,
                    ticker=file.ticker,
                    date_format=file.date_format,
                    columns=file.columns,
                )
                reading = _finished(run, reading, file.calendar)
            except InputError as error:
                errors[name] = error
            else:
                arrivals.add(con, name, files, is_first=not readings)
                readings[name] = reading
            advance(1)
    return readings, errors


def _finished(run: Run, reading: Reading, calendar: str | None) -> Reading:
    """Leave out days that have not closed: a forecast from one could never be taken back."""
    if reading.first.year < calendars.EARLIEST_YEAR:
        raise InputError(
            f"{reading.path.name} has a bar dated {reading.first}, which is too early to be true. "
            "Mend that date, or give --date-format."
        )
    recent = run.started_at.date() - timedelta(days=1)
    if reading.last < recent:
        return reading
    default = run.config.settings.calendar
    early = [
        (ticker, day)
        for ticker, day in arrivals.just_read_since(run.con, recent)
        if not calendars.closed_by(
            calendar or calendars.from_symbol(ticker, default),
            calendars.as_days([day]),
            run.started_at,
        )[0]
    ]
    if not early:
        return reading
    if len(early) == reading.rows:
        raise InputError(
            f"{reading.path.name} has no bar of a day that has closed. Check its dates."
        )
    last = arrivals.leave_out(run.con, early)
    left_out = reading.left_out | {UNFINISHED: len(early)}
    return replace(reading, last=last, rows=reading.rows - len(early), left_out=left_out)


def store_files(
    run: Run,
    readings: Mapping[str, Reading],
    source: str = "files",
    *,
    nightly: bool,
    replace: bool = False,
) -> Merged:
    """Store what `read_files` read, inside a transaction."""
    con, merged = run.con, Merged()
    if replace:
        merged = Merged(removed=prices.clear_for_arrivals(run))
    for reading in staged_rounds(run, readings, alone=replace):
        if replace:
            removals.let_in(con, whole=True)
        merged += prices.merge(
            run,
            source,
            overrules=replace,
            nightly=nightly,
            has_both_closes=None if reading.as_traded else "adj_close" in reading.columns,
        )
    return merged


def staged_rounds(
    run: Run, readings: Mapping[str, Reading], *, alone: bool = False
) -> Iterator[Reading]:
    """Make each round of files `incoming` in turn, and give one of its readings.

    `alone` adjusts the first round without regard to the stored bars.
    """
    con, rounds = run.con, _rounds(readings, names.new_names(run.con))
    for (turn, as_traded, adjusted), files in sorted(rounds.items()):
        arrivals.stage(con, files if len(rounds) > 1 else None)
        prices.follow_renames(con)
        if not adjusted:
            prices.adjust(con, "as_traded" if as_traded else "unadjusted", alone=alone and not turn)
        yield readings[files[0]]
    arrivals.discard(con)


def _rounds(
    readings: Mapping[str, Reading], new_names: Mapping[str, str]
) -> dict[tuple[int, bool, bool], list[str]]:
    """As few groups as keep a ticker's overlapping files in order: the one that ends last wins."""
    rounds: dict[tuple[int, bool, bool], list[str]] = {}
    latest: dict[str, tuple[int, date, tuple[bool, bool]]] = {}
    for name in sorted(readings, key=lambda n: (readings[n].last, _modified(readings[n].path))):
        reading = readings[name]
        form = reading.as_traded, "adj_close" in reading.columns
        tickers = [new_names.get(ticker, ticker) for ticker in reading.tickers]
        earlier = {latest[ticker] for ticker in tickers if ticker in latest}
        turn = max(
            (turn + (last >= reading.first or other != form) for turn, last, other in earlier),
            default=0,
        )
        latest |= dict.fromkeys(tickers, (turn, reading.last, form))
        rounds.setdefault((turn, *form), []).append(name)
    return rounds


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
