"""Giving each ticker the calendar that dates its bars and forecasts."""

import hashlib
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version

from lagbook import sql
from lagbook.concerns import Concern
from lagbook.sources import calendars
from lagbook.sources.inferring import infer_calendars
from lagbook.store import calendars as stored
from lagbook.store import concerns, schema
from lagbook.store.connection import Connection
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage


def assign_calendars(run: Run) -> None:
    """Mark for checking the tickers whose calendar is new, or all if the checks have changed."""
    con, default = run.con, run.config.settings.calendar
    ends = [day for span in coverage(con).values() for day in span]
    ends += [run.started_at.date()] if run.config.source.online else []
    years = calendars.years_for(calendars.as_days([min(ends), max(ends)]))
    _start_over_if_rules_changed(con, default, years)
    if undecided := stored.undecided(con):
        stored.assign(con, _choose(con, undecided, default, years))
    for name in stored.not_yet_stored(con):
        stored.add(con, name, calendars.calendar(name, *years))
    concerns.replace(con, "dating", _notices(con))


def _start_over_if_rules_changed(con: Connection, default: str, years: tuple[int, int]) -> None:
    folders = ("calendars", "checks", "features")
    scripts = sorted(path for name in folders for path in (sql.FOLDER / name).rglob("*.sql"))
    rules = [version("lagbook"), version("exchange-calendars"), default, years]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in scripts) + repr(rules).encode())
    if schema.get(con, "rules") != digest.hexdigest():
        stored.forget_all(con)
        schema.put(con, "rules", digest.hexdigest())


def _choose(
    con: Connection, undecided: list[stored.Undecided], default: str, years: tuple[int, int]
) -> dict[str, str]:
    """The user's word comes first, then an exchange that the source names, and then the bars."""
    chosen = {one.ticker: one.source_calendar or "" for one in undecided}
    free = [one for one in undecided if not one.users_calendar]
    # A source that names no exchange has only guessed that the market opens on weekdays.
    asked = [one for one in free if (one.source_calendar or "weekdays").startswith("weekdays")]
    if tickers := [one.ticker for one in asked]:
        names = infer_calendars(
            tickers,
            *stored.days_of_bars(con, tickers),
            default,
            years,
            given=[one.source_calendar for one in asked],
            filled_in=partial(stored.filled_in, con),
        )
        chosen |= zip(tickers, names, strict=True)
    currencies = [one.ticker for one in free if chosen[one.ticker] == calendars.FX]
    chosen |= dict.fromkeys(stored.without_range(con, currencies), calendars.FX_CLOSES_ALONE)
    for one in undecided:
        if one.users_calendar:
            chosen[one.ticker] = calendars.in_full(one.users_calendar)
        elif one.close_is_open:
            chosen[one.ticker] = calendars.closing_at_next_open(chosen[one.ticker])
    return chosen


def _notices(con: Connection) -> Iterator[Concern]:
    lacking = stored.without_holidays(con)
    for ticker, name in stored.of_tickers(con).items():
        if name == calendars.FX_CLOSES_ALONE:
            detail = "Yahoo's close for a currency may be the price at the start of the day"
            remedy = "Import a file that also has the open, high and low."
        else:
            detail = "neither the symbol nor the holidays name an exchange"
            remedy = (
                "Name it with `lagbook import FILE --calendar XTKS`, or give the days and the "
                'closing time, as in `--calendar "weekdays 16:00 America/New_York"`.'
            )
        if not calendars.has_known_close(name):
            detail += ", so other markets are seen a day late and fewer forecasts are live"
            yield Concern("unknown_closing_time", detail, remedy, ticker, severity="notice")
        if name in lacking:
            yield Concern(
                "holidays_run_out",
                f"the holidays of {name} are not listed for {lacking[name]}, so they show as gaps "
                "and a forecast may be dated on one",
                "Upgrade the list with `pip install --upgrade exchange-calendars`.",
                ticker,
                severity="notice",
            )
