"""Bringing stored prices up to date from the workspace's source."""

from collections.abc import Sequence
from datetime import date, timedelta

import pandas as pd

from lagbook.errors import InputError, nearest
from lagbook.progress import progress
from lagbook.steps import load
from lagbook.steps.results import Fetched
from lagbook.store import prices
from lagbook.store.changes import unchecked
from lagbook.store.connection import transaction
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage, note_errors, note_source

BATCH = 200
"""Tickers stored at a time, so that a run that is stopped keeps what came."""
OVERLAP = timedelta(days=14)
ASK_AGAIN_DAYS = 90
"""A gap or a bad bar this recent is asked for on every run, in case it has been mended."""
DEFAULT_HISTORY = timedelta(days=3653)


def fetch(run: Run, only: Sequence[str] = ()) -> Fetched:
    """Fetch or read what the settings name. `only` narrows that, keeping benchmark and peers."""
    settings = run.config.settings
    bars = load.load_changed_files(run) if settings.source != "yahoo" else 0
    stored = list(coverage(run.con))
    wanted = run.config.needed(stored)
    for ticker in only:
        if ticker not in wanted and (settings.tickers or settings.source != "yahoo"):
            raise InputError(
                f"{ticker} is not one of this workspace's tickers. {nearest(ticker, wanted)}"
            )
    if only:
        wanted = list(dict.fromkeys([*run.config.inputs, *only]))
    if not wanted:
        raise InputError(
            "There are no tickers yet. List them under `tickers` or `files` in lagbook.toml, "
            "or load prices with `lagbook import FILE`."
        )
    if settings.source == "yahoo":
        bars += _from_yahoo(run, wanted)
    else:
        absent = sorted(set(wanted) - set(stored))
        reason = "no file has its prices. {} Import them, or mend lagbook.toml"
        note_errors(run.con, {t: reason.format(nearest(t, stored)) for t in absent}, mended=stored)
    return Fetched(bars, unchecked(run.con))


def _starts(run: Run, tickers: list[str]) -> tuple[dict[str, date], dict[str, date]]:
    """Where each ticker's request begins, and where a reload of it would."""
    start = run.config.settings.start or run.started_at.date() - DEFAULT_HISTORY
    usual, whole = dict.fromkeys(tickers, start), dict.fromkeys(tickers, start)
    stored = run.con.execute(
        """
        with doubted as (
            select ticker, min(date) as since
            from internal.findings f join internal.tickers t using (ticker)
            where rule <> 'large_move' and f.last_date >= t.last_date - ?
            group by all
        ), before_doubt as (
            select ticker, max(date) as day from internal.bars join doubted using (ticker)
            where date < since group by all
        )
        select ticker, first_date, last_date, fetched_from, day
        from internal.tickers left join before_doubt using (ticker)
        where first_date is not null
        """,
        [ASK_AGAIN_DAYS],
    ).fetchall()
    for ticker, first, last, fetched_from, doubted in stored:
        if ticker in usual:
            whole[ticker] = min(start, first)
            extends_back = fetched_from is None or start < fetched_from
            usual[ticker] = whole[ticker] if extends_back else min(last - OVERLAP, doubted or last)
    return usual, whole


def _from_yahoo(run: Run, tickers: list[str]) -> int:
    from lagbook.sources.yahoo import Download, Yahoo

    con, yahoo = run.con, Yahoo(run.workspace.private / "yfinance")
    usual, whole = _starts(run, tickers)
    bars = 0

    def stage(replies: dict[str, Download | str]) -> dict[str, Download]:
        came = {ticker: reply for ticker, reply in replies.items() if isinstance(reply, Download)}
        if came:
            prices.stage(con, pd.concat([download.bars for download in came.values()]))
        return came

    with progress("Fetching", len(tickers)) as advance:
        for at in range(0, len(tickers), BATCH):
            replies: dict[str, Download | str] = {}
            for ticker, reply in yahoo.download({t: usual[t] for t in tickers[at : at + BATCH]}):
                replies[ticker] = reply
                advance(1)
            came = stage(replies)
            reloads = {
                t: whole[t] for t in (prices.restated(con) if came else []) if whole[t] < usual[t]
            }
            if reloads:
                replies |= dict(yahoo.download(reloads))
                came = stage(replies)
            with transaction(con):
                if came:
                    bars += prices.merge(run, "yahoo", complete=True).new
                    facts = [(t, d.calendar, d.currency, usual[t]) for t, d in came.items()]
                    note_source(con, facts)
                failed = {t: reply for t, reply in replies.items() if isinstance(reply, str)}
                note_errors(con, failed, mended=list(came))
    return bars
