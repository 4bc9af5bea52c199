"""Reading the user's series from their files and URLs."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from lagbook.concerns import Concern
from lagbook.config.series import Series
from lagbook.errors import InputError
from lagbook.hashing import content_hash, short_hash
from lagbook.sources.files import read_series
from lagbook.sources.files.series import EVENT
from lagbook.steps.results import Renewed
from lagbook.store import concerns, definitions, names
from lagbook.store import series as stored
from lagbook.store.catalogue import catalogue
from lagbook.store.connection import transaction
from lagbook.store.definitions import Definition
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage
from lagbook.variables import Entry, Known

FEW_DATES = 5
"""A download may lack this many of the newest stored dates, and be believed."""
WEEK = 7


def load_series(run: Run, *, download: bool = True, reload: bool = False) -> Renewed:
    """Without `download`, a URL is not asked. `reload` believes a download however short it is."""
    con, wanted = run.con, run.config.series
    known = definitions.stored(con, "series")
    with transaction(con):
        for name in known.keys() - wanted.keys():
            stored.remove(con, name)
            definitions.forget(con, known[name])
    renewed = []
    for name, series in wanted.items():
        before = known.get(name, Definition("series", name))
        try:
            if series.url and not download:
                _keep(run, before, series)
            elif _load(run, before, series, reload):
                renewed.append(name)
        except InputError as error:
            cause, _, remedy = str(error).partition("\n")
            remedy = " ".join(remedy.splitlines()) or f"Mend it, or [series.{name}]."
            _keep(run, replace(before, fault=cause.rstrip("."), remedy=remedy), series)
    concerns.replace(con, "series", _concerns(run))
    return Renewed("series", len(wanted), renewed)


def _load(run: Run, before: Definition, series: Series, reload: bool) -> bool:
    """Whether the file or the settings have changed since the stored rows were read."""
    con, path = run.con, _file(run, series)
    try:
        content = content_hash(path)
    except OSError as error:
        raise InputError(
            f"{series.file} cannot be read ({error.strerror}).\nCheck the path and its permissions."
        ) from None
    reading = series.model_dump(mode="json", exclude={"file", "url"})
    made_from = short_hash(
        [content, reading, names.new_names(con), run.config.source.name, list(coverage(con))]
    )
    if made_from == before.made_from and not before.fault:
        return False
    values = _values(run, before, series, path)
    if series.url and not (reload or series.in_advance):
        _refuse_if_cut_short(run, before.name, values)
    with transaction(con):
        _store(run, Definition("series", before.name, made_from), series, values)
    return True


def _file(run: Run, series: Series) -> Path:
    if not series.url:
        return run.workspace.root / Path(series.file or "").expanduser()
    from lagbook.sources.urls import download

    path = run.workspace.scratch / "the download"
    download(series.url, path)
    return path


def _values(run: Run, before: Definition, series: Series, path: Path) -> stored.Values:
    con, name = run.con, before.name
    try:
        read = read_series(con, path, column=series.column, date_format=series.date_format)
    except InputError:
        if not series.url:
            raise
        # The reader's words quote the reply, and a server's error page may repeat the key.
        raise InputError(
            "the download is not a table of dated numbers, or lacks the `column`.\n"
            "Check the series' url. To learn more, save the reply and name it in `file`."
        ) from None
    if read.columns == [EVENT] and not series.column and not series.in_advance:
        raise InputError("it has dates and no numbers.\nFor a calendar, add in_advance = true.")
    alone = len(series.column or read.columns) == 1
    variables = {header: name if alone else f"{name}_{_word(header)}" for header in read.columns}
    taken = {*catalogue(con)} - {entry.name for entry in definitions.entries(con, before)}
    for variable in variables.values():
        if variable in taken:
            raise InputError(
                f"there is another variable named {variable}.\n"
                "Give the series another name, or choose its columns with `column`."
            )
        taken.add(variable)
    spelt = _as_stored(run, {row.ticker for row in read.rows if row.ticker})
    return {
        (variables[row.column], row.ticker and spelt[row.ticker], row.date): row.value
        for row in read.rows
    }


def _as_stored(run: Run, written: set[str]) -> dict[str, str]:
    """Each ticker under its present name. `brk.b` is BRK-B, if only that has prices."""
    present, priced = names.new_names(run.con), coverage(run.con)
    symbols = {ticker: run.config.symbol(ticker) for ticker in written}
    symbols = {ticker: present.get(symbol, symbol) for ticker, symbol in symbols.items()}
    alike = {_loosely(ticker): ticker for ticker in sorted(priced.keys() - symbols.values())}
    return {t: s if s in priced else alike.get(_loosely(s), s) for t, s in symbols.items()}


def _loosely(ticker: str) -> str:
    return re.sub(r"[ ./-]+", "-", unicodedata.normalize("NFKC", ticker).upper()).strip("-")


def _word(header: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", header.lower()))


def _refuse_if_cut_short(run: Run, name: str, values: stored.Values) -> None:
    days = {day for _, _, day in values}
    total, later = stored.dates_stored(run.con, name, after=max(days))
    if later > FEW_DATES or len(days) < total / 2:
        raise InputError(
            f"the download has {len(days):,} dates to {max(days)}, where {total:,} are stored.\n"
            "If it is right, run `lagbook fetch --reload`."
        )


def _keep(run: Run, definition: Definition, series: Series) -> None:
    """The stored rows stay, and follow any change to when they are known."""
    with transaction(run.con):
        _store(run, definition, series, None)


def _store(run: Run, definition: Definition, series: Series, values: stored.Values | None) -> None:
    con, name = run.con, definition.name
    # A forecast reads a calendar as far ahead as its longest horizon, holidays included.
    reach = 2 * max(run.config.settings.horizons) + 2 * WEEK if series.in_advance else 0
    stored.replace(con, name, series, values, reach)
    rhythms, fault = stored.rhythms(con, name), ""
    gap = max((rhythm.usual_gap or 0 for rhythm in rhythms), default=0)
    if gap > WEEK and series.delay is None and not series.in_advance:
        fault = f"series.{name} has rows {gap:.0f} days apart, so it needs a `delay`"
    entries = [
        Entry(
            rhythm.name,
            Known.IN_ADVANCE if series.in_advance else Known.AT_INSTANT,
            stored.rows_of(rhythm.name),
            fingerprint=short_hash([str(series.timing), _chosen(series)]),
            default=0.0 if series.in_advance else None,
            fault=fault,
            overdue_at=rhythm.overdue_at,
        )
        for rhythm in rhythms
    ]
    definitions.save(con, definition, entries)


def _chosen(series: Series) -> str:
    """The lone column that was asked for. Among several, a variable's name says which it is."""
    return _word(series.column[0]) if len(series.column) == 1 else ""


def _concerns(run: Run) -> list[Concern]:
    con, found = run.con, []
    for name, definition in definitions.stored(con, "series").items():
        entries = definitions.entries(con, definition)
        if definition.fault:
            kept = "; its stored rows are kept" if entries else ""
            code = "series_not_fetched" if run.config.series[name].url else "bad_series"
            detail = f"series.{name}: {definition.fault}{kept}"
            found.append(Concern(code, detail, definition.remedy or ""))
        elif not entries:
            detail, remedy = f"series.{name} has not been downloaded", "Run `lagbook fetch`."
            found.append(Concern("series_not_fetched", detail, remedy, severity="notice"))
        if entries and entries[0].fault:
            remedy = "Set it to the number of days after its date by which a row is published."
            found.append(Concern("bad_series", entries[0].fault, remedy))
        elif entries:
            found += _stopped(run, name, entries)
    return found


def _stopped(run: Run, name: str, entries: list[Entry]) -> list[Concern]:
    """It is judged by the newest bar and not by the clock, so old prices raise no alarm."""
    now = stored.newest_close(run.con)
    late = {entry.name for entry in entries if entry.overdue_at and entry.overdue_at < now}
    if not late:
        return []
    last = max(each.last_date for each in stored.rhythms(run.con, name) if each.name in late)
    which = f"series.{name}" if len(late) == len(entries) else ", ".join(sorted(late))
    remedy = "Bring it up to date."
    if not run.config.series[name].in_advance:
        remedy += " If its rows always come this late, say so with `delay`."
    detail = f"{which} has no row after {last}, and the prices have gone on"
    return [Concern("series_stopped", detail, remedy, severity="notice")]
