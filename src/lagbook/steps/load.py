"""Storing the prices in saved files."""

import glob
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from lagbook.errors import InputError
from lagbook.progress import progress
from lagbook.sources import calendars, sample
from lagbook.sources.files import MAX_BYTES, Reading, read
from lagbook.store import prices
from lagbook.store.connection import transaction
from lagbook.store.runs import Run

UNFINISHED = "the trading day has not closed"


def load_changed_files(run: Run) -> int:
    """Read each of the settings' files that is new, or has changed since it was last read."""
    settings = run.config.settings
    paths = [sample.PATH] if run.config.source.made_for_demo else []
    for pattern in settings.files:
        paths += matching(run.workspace.root, pattern)
    loaded = dict(run.con.execute("from internal.loaded_files").fetchall())
    signatures = {path: _signature(path, settings.date_format) for path in paths}
    changed = [path for path in signatures if loaded.get(_key(run, path)) != signatures[path]]
    if not changed:
        return 0
    readings, bars = load_files(run, changed, None, settings.date_format)
    for reading in readings:
        if UNFINISHED not in reading.left_out:
            loaded[_key(run, reading.path)] = signatures[reading.path]
    with transaction(run.con):
        run.con.execute("delete from internal.loaded_files")
        run.con.execute(
            "insert into internal.loaded_files select unnest(?::varchar[]), unnest(?::varchar[])",
            [list(loaded), list(loaded.values())],
        )
    return bars


def matching(root: Path, pattern: str) -> list[Path]:
    """The file of that name, or else those that the pattern matches, but for Excel's lock files."""
    named = root / Path(pattern).expanduser()
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=root, recursive=True)  # noqa: PTH207
    paths = [named] if named.is_file() else [root / name for name in sorted(found)]
    paths = [path for path in paths if path.is_file() and not path.name.startswith("~$")]
    if not paths:
        raise InputError(f"No file matches {named}. Check the path and its spelling.")
    return paths


def _key(run: Run, path: Path) -> str:
    root = run.workspace.root
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def _signature(path: Path, date_format: str | None) -> str:
    """By content, so that an old file that is only copied or touched overrules no newer one."""
    if path.stat().st_size > MAX_BYTES:
        return "too large"  # the reader says so
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {date_format}"


def load_files(
    run: Run, paths: Sequence[Path], ticker: str | None, date_format: str | None
) -> tuple[list[Reading], int]:
    """Store all the files or none. Gives what was read, and the number of new bars."""
    con, readings = run.con, {}
    with progress("Reading", len(paths)) as advance:
        for number, path in enumerate(paths):
            table = f"file_{number}"
            readings[table] = _finished(
                run, read(con, path, table, ticker=ticker, date_format=date_format), table
            )
            advance(1)
    with transaction(con):
        bars = _store(run, readings)
    return list(readings.values()), bars


def _store(run: Run, readings: dict[str, Reading]) -> int:
    """Merge in as few rounds as keep each ticker's files in order: the one that ends last wins."""
    con, bars, sampled = run.con, 0, all(r.path == sample.PATH for r in readings.values())
    rounds: dict[tuple[int, bool, bool], list[str]] = {}
    turn: dict[str, int] = {}
    for table in sorted(
        readings, key=lambda t: (readings[t].last, readings[t].path.stat().st_mtime_ns)
    ):
        reading = readings[table]
        number = 1 + max(turn.get(name, 0) for name in reading.tickers)
        turn |= dict.fromkeys(reading.tickers, number)
        rounds.setdefault((number, reading.as_traded, "adj_close" in reading.columns), []).append(
            table
        )
    for (_, as_traded, adjusted), (first, *others) in sorted(rounds.items()):
        con.execute(f"alter table {first} rename to incoming")
        for table in others:
            con.execute(f"insert into incoming from {table}; drop table {table}")
        if not adjusted:
            prices.adjust(con, "as_traded" if as_traded else "unadjusted")
        bars += prices.merge(run, "sample" if sampled else "files").new
    return bars


def _finished(run: Run, reading: Reading, table: str) -> Reading:
    """Leave out days that have not closed: a forecast from one could never be taken back."""
    if reading.first.year < calendars.EARLIEST_YEAR:
        raise InputError(
            f"{reading.path.name} has a bar dated {reading.first}, which is too early to be true. "
            "Mend that date, or give --date-format."
        )
    recent = run.started_at.date() - timedelta(days=1)
    if reading.last < recent:
        return reading
    bars = run.con.execute(f"select ticker, date from {table} where date >= ?", [recent]).fetchall()
    default = run.config.settings.calendar
    early = [
        (ticker, day)
        for ticker, day in bars
        if not calendars.closed_by(
            calendars.from_symbol(ticker, default), calendars.as_days([day]), run.started_at
        )[0]
    ]
    if not early:
        return reading
    if len(early) == reading.rows:
        raise InputError(
            f"{reading.path.name} has no bar of a day that has closed. Check its dates."
        )
    run.con.execute(
        f"delete from {table} where (ticker, date) in (select unnest(?), unnest(?))",
        list(map(list, zip(*early, strict=True))),
    )
    (last,) = run.con.execute(f"select max(date) from {table}").fetchall()[0]
    left_out = reading.left_out | {UNFINISHED: len(early)}
    return replace(reading, last=last, rows=reading.rows - len(early), left_out=left_out)
