"""Keeping the stored prices in step with the nightly files."""

import logging
from collections.abc import Mapping
from pathlib import Path

from lagbook.concerns import MOST_LISTED, Concern, command
from lagbook.errors import InputError
from lagbook.hashing import content_hash
from lagbook.sources import sample
from lagbook.sources.files import MAX_BYTES, Reading, parse_columns
from lagbook.steps.price_files import (
    UNFINISHED,
    PriceFile,
    matching,
    name_of,
    read_files,
    staged_rounds,
    store_files,
)
from lagbook.store import concerns, names, nightly_files, prices, refusals
from lagbook.store.connection import transaction
from lagbook.store.nightly_files import READ_AGAIN, Shortfall
from lagbook.store.prices import Merged
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage

log = logging.getLogger(__name__)


def load_changed_files(run: Run) -> int:
    """Read each of the settings' files that has changed. Gives the number of new bars.

    A file that cannot be read is a concern, unless that leaves no prices at all.
    """
    con = run.con
    files, unmatched = _nightly_files(run)
    signatures = {name: _signature(file) for name, file in files.items()}
    loaded = nightly_files.signatures(con)
    changed = {name: file for name, file in files.items() if loaded.get(name) != signatures[name]}
    readings, errors = read_files(run, changed)
    if (unmatched or errors) and not (readings or coverage(con)):
        raise InputError("\n".join(map(str, [*unmatched, *errors.values()])))
    for name in [name for name in readings if name not in loaded][:MOST_LISTED]:
        if not run.config.source.made_for_demo:
            log.info(readings[name].describe())

    refusals.forget_source(con, "files")  # a nightly file that was refused is read again now
    merged, shortfalls = Merged(), list[Shortfall]()
    if readings:
        others = {name: file for name, file in files.items() if name not in changed}
        merged, shortfalls = _store(run, readings, others)
        refused, short = set(merged.refused), {shortfall.file for shortfall in shortfalls}
        refused |= {old for old, new in names.new_names(con).items() if new in refused}
        for name, reading in readings.items():
            if name in short or UNFINISHED in reading.left_out or refused & set(reading.tickers):
                signatures[name] = READ_AGAIN
        with transaction(con):
            nightly_files.note_read(con, {n: (signatures[n], files[n].calendar) for n in readings})
    if merged.corrected or merged.removed:
        log.info(f"The files corrected {merged.corrected:,} bars, and removed {merged.removed:,}.")
    found = [_from_error("no_file", error) for error in unmatched]
    found += [_from_error("bad_file", error, name) for name, error in errors.items()]
    concerns.replace(con, "load", [*found, *map(_cut_short, shortfalls)])
    return merged.new


def _nightly_files(run: Run) -> tuple[dict[str, PriceFile], list[InputError]]:
    """The files by their names within the workspace, and an error for each pattern without any."""
    settings, root = run.config.settings, run.workspace.root
    columns = parse_columns(settings.columns)
    paths = [sample.PATH] if run.config.source.made_for_demo else []
    unmatched = []
    for pattern in settings.files:
        try:
            paths += matching(root, pattern)
        except InputError as error:
            unmatched.append(error)
    calendars: dict[Path, str] = {}
    for pattern, calendar in settings.file_calendar.items():
        try:
            calendars |= dict.fromkeys(matching(root, pattern) if pattern else paths, calendar)
        except InputError as error:
            unmatched.append(error)
    return {
        name_of(path.relative_to(root) if path.is_relative_to(root) else path): PriceFile(
            path, None, settings.date_format, columns, calendars.get(path)
        )
        for path in paths
    }, unmatched


def _signature(file: PriceFile) -> str:
    """By content, so that an old file that is only copied or touched overrules no newer one."""
    try:
        if file.path.stat().st_size > MAX_BYTES:
            return "too large"  # the reader says so
        content = content_hash(file.path)
    except OSError:
        return "unreadable"  # the reader says why
    said = filter(None, [file.columns, file.calendar])
    return " ".join(map(str, [content, file.date_format, *said]))


def _store(
    run: Run, readings: Mapping[str, Reading], others: Mapping[str, PriceFile]
) -> tuple[Merged, list[Shortfall]]:
    """Store the changed files, and remove the bars that they dropped and no other file holds."""
    con, source = run.con, run.config.source.name
    with transaction(con):
        unfinished = [name for name, reading in readings.items() if UNFINISHED in reading.left_out]
        may_have_dropped = nightly_files.find_dropped(con, unfinished)
        merged = store_files(run, readings, source, nightly=True)
    if not may_have_dropped:
        return merged, []
    holders = nightly_files.other_holders(con, list(others), merged.refused)
    held, _ = read_files(run, {name: others[name] for name in holders})
    with transaction(con):
        if held:
            nightly_files.pass_on(con)
        removed, shortfalls = nightly_files.remove_dropped(run)
        for _ in staged_rounds(run, held):
            nightly_files.keep_only_replacements(con)
            replaced = prices.merge(run, source, fallback=True, nightly=True).new
            merged += Merged(corrected=replaced, removed=-replaced)
        nightly_files.forget_dropped(con)
    return merged + Merged(removed=removed), shortfalls


def _from_error(code: str, error: InputError, file: str = "") -> Concern:
    """The reader's message begins with the file's bare name, so its folder is put before it."""
    cause, _, remedy = str(error).replace("\n", " ").partition(". ")
    folder = file.removesuffix(Path(file).name)
    return Concern(code, folder + cause.removesuffix("."), remedy)


def _cut_short(lack: Shortfall) -> Concern:
    remove = command(f"remove --from {lack.first} --to {lack.last}", lack.ticker)
    detail = (
        f"{lack.file} lacks {lack.count:,} bars that it had, from {lack.first} to {lack.last}, "
        "so it may be incomplete and they were kept"
    )
    remedy = f"Save the file again. If all those days should go, run {remove}."
    return Concern("file_cut_short", detail, remedy, lack.ticker)
