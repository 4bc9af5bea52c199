"""The commands that change stored prices without fitting, and so need no Prefect."""

import dataclasses
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from lagbook.concerns import command, listed
from lagbook.config import load
from lagbook.config.calendar_names import calendar_name
from lagbook.errors import InputError, nearest
from lagbook.sources.files import Reading, parse_columns
from lagbook.steps.price_files import PriceFile, matching, name_of, read_files, store_files
from lagbook.steps.publish import conclude_edit
from lagbook.steps.results import Outcome
from lagbook.store import choices, names, prices, refusals, removals, renames
from lagbook.store.connection import transaction
from lagbook.store.prices import Merged
from lagbook.store.runs import Run, start_run, timed
from lagbook.store.tickers import coverage
from lagbook.store.workspace import Workspace


@dataclasses.dataclass(frozen=True)
class Edit:
    """What a command did."""

    said: list[str]
    outcome: Outcome
    merged: Merged | None = None

    @property
    def summary(self) -> str:
        done = self.merged or Merged()
        return (
            f"Run {self.outcome.run_id}: {done.new:,} new bars, {done.corrected:,} corrected, "
            f"{done.removed:,} removed."
        )


def import_files(
    workspace: Workspace,
    patterns: Sequence[Path],
    *,
    ticker: str | None = None,
    date_format: str | None = None,
    columns: str | None = None,
    calendar: str | None = None,
    replace: bool = False,
) -> Edit:
    """If any file cannot be read, none is stored, and the error names them all."""
    named_columns = parse_columns(columns)
    calendar = calendar and calendar_name(calendar)
    paths: dict[Path, Path] = {}
    errors = []
    for pattern in patterns:
        try:
            paths |= {path.resolve(): path for path in matching(Path.cwd(), str(pattern))}
        except InputError as error:
            errors.append(error)
    with start_run(workspace, "import") as run:
        con, ticker = run.con, ticker and run.config.symbol(ticker)
        date_format = date_format or run.config.settings.date_format
        alike = len({path.name for path in paths.values()}) < len(paths)
        files = {
            name_of(path if alike else path.name): PriceFile(
                path, ticker, date_format, named_columns, calendar
            )
            for path in paths.values()
        }
        with timed(run, "fetch"):
            readings, bad = read_files(run, files)
            if errors or bad:
                raise _nothing_imported([*errors, *bad.values()])
            _require_one_company(list(readings.values()))
            new_names = names.new_names(con)
            as_read = {name for reading in readings.values() for name in reading.tickers}
            tickers = {new_names.get(name, name) for name in as_read}
            with transaction(con):
                merged = store_files(run, readings, nightly=False, replace=replace)
                if calendar:
                    choices.choose_calendar(con, sorted(tickers - set(merged.refused)), calendar)
        said = [reading.describe() for reading in readings.values()]
        said += [f"{old} is stored as {new}." for old, new in new_names.items() if old in as_read]
        return Edit(said, conclude_edit(run, merged.new, sorted(tickers)), merged)


def _nothing_imported(errors: Sequence[InputError]) -> InputError:
    heading = [f"Nothing was imported. {len(errors):,} files cannot be read:"] * (len(errors) > 1)
    return InputError("\n".join([*heading, *map(str, errors)]))


def _require_one_company(readings: Sequence[Reading]) -> None:
    own = sorted({reading.renamed_from for reading in readings if reading.renamed_from})
    if len(own) > 1:
        raise InputError(
            f"--ticker would give one name to {listed(own)}. Import each file by itself."
        )


def _stored_ticker(run: Run, typed: str) -> str:
    """A ticker that has prices, as it is stored."""
    stored, new_names = coverage(run.con), names.new_names(run.con)
    ticker = typed if typed in stored else run.config.symbol(typed)
    if ticker in new_names:
        raise InputError(f"{ticker} was renamed to {new_names[ticker]}. Use that name.")
    if ticker not in stored:
        raise InputError(f"No prices for {ticker}. {nearest(ticker, stored) if stored else ''}")
    return ticker


def accept(workspace: Workspace, ticker: str, day: date | None) -> Edit:
    """Store a ticker's refused download, or overrule its findings: of a day, or that hold it."""
    with start_run(workspace, "accept") as run:
        con, ticker = run.con, _stored_ticker(run, ticker)
        merged = None
        with transaction(con):
            if waiting := day is None and refusals.stage_waiting(con, ticker):
                merged = prices.merge(
                    run, waiting.source, overrules=True, replace=not waiting.is_patch
                )
                said = [f"Accepted the new prices of {ticker}."]
            elif findings := choices.findings(con, ticker, day):
                choices.overrule(run, ticker, {found_on for found_on, _, _ in findings})
                said = [f"Accepted {ticker} {on} {rule}: {why}." for on, rule, why in findings]
            else:
                what = f"has no finding on {day}" if day else "is not held. Give the finding's date"
                raise InputError(f'{ticker} {what}. `lagbook sql "from problems"` lists them.')
        return Edit(said, conclude_edit(run, merged.new if merged else 0), merged)


def remove(
    workspace: Workspace, ticker: str, first: date | None, last: date | None, *, undo: bool = False
) -> Edit:
    """Take bars out of every result, or put them back."""
    if first and last and first > last:
        raise InputError(f"--from {first} is after --to {last}. Swap them.")
    days = "".join(f" --{end} {day}" for end, day in (("from", first), ("to", last)) if day)
    with start_run(workspace, "remove") as run:
        with transaction(run.con):
            merged, said = (_restore if undo else _remove)(run, ticker, first, last, days)
        return Edit([said], conclude_edit(run, merged.new), merged)


def _remove(
    run: Run, ticker: str, first: date | None, last: date | None, days: str
) -> tuple[Merged, str]:
    ticker = _stored_ticker(run, ticker)
    count = removals.remove(run, ticker, first, last)
    if not count:
        begins, ends = coverage(run.con)[ticker]
        raise InputError(
            f"{ticker} has no bar on those days. Its bars run from {begins} to {ends}."
        )
    refusals.forget(run.con, [ticker])
    undo = command(f"remove --undo{days}", ticker)
    return Merged(removed=count), f"Removed {_bars(count)} of {ticker}. To undo it, run {undo}."


def _restore(
    run: Run, ticker: str, first: date | None, last: date | None, days: str
) -> tuple[Merged, str]:
    removed = removals.tickers(run.con)
    ticker = ticker if ticker in removed else run.config.symbol(ticker)
    count = removals.restore(run, ticker, first, last)
    if not count:
        others = f" {nearest(ticker, removed)}" if removed and ticker not in removed else ""
        raise InputError(f"{ticker} has no removed bars{' on those days' * bool(days)}.{others}")
    return Merged(new=count), f"Put back {_bars(count)} of {ticker}."


def _bars(count: int) -> str:
    return f"{count:,} bar{'s' * (count != 1)}"


def retire(workspace: Workspace, ticker: str, *, undo: bool = False) -> Edit:
    """Stop fetching a ticker and waiting for it, or start again."""
    with start_run(workspace, "retire") as run:
        con, ticker = run.con, _stored_ticker(run, ticker)
        if undo and not choices.is_retired(con, ticker):
            raise InputError(f"{ticker} is not retired.")
        with transaction(con):
            choices.set_retired(con, ticker, not undo)
            refusals.forget(con, [ticker])
        said = f"Retired {ticker}. To undo it, run {command('retire --undo', ticker)}."
        return Edit([f"{ticker} is in use again." if undo else said], conclude_edit(run))


def rename(workspace: Workspace, old: str, new: str) -> Edit:
    """Carry a ticker's history and live record to a new name, which may have some of its own."""
    with start_run(workspace, "rename") as run:
        con, old, new = run.con, _stored_ticker(run, old), run.config.symbol(new.strip())
        new_names = names.new_names(con)
        if new == old or not new or not new.isprintable():
            raise InputError(f"{new!r} is not a new name for {old}. Give another.")
        if objection := renames.objection(con, old, new):
            raise InputError(
                f"{new} has prices of its own, and seems to be another company than {old}: it "
                f"{objection}. If they are wrong, run {command('remove', new)} first."
            )
        with transaction(con):
            renames.rename(run, old, new)
        said = f"Renamed {old} to {new}. To undo it, run {command('rename', new, old)}."
        if new_names.get(new) == old:
            said = f"Undid the renaming of {new} to {old}."
        config = names.with_present_names(load(workspace.settings), con)
        return Edit([said], conclude_edit(dataclasses.replace(run, config=config)))
