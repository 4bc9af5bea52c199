"""Bringing stored prices up to date from the workspace's source."""

from collections.abc import Collection, Sequence

from lagbook.concerns import Concern, command
from lagbook.errors import InputError, nearest
from lagbook.progress import progress
from lagbook.sources.source import Failure, connect
from lagbook.steps import asking, load
from lagbook.steps.downloading import REREADS, download
from lagbook.steps.falling_back import fall_back
from lagbook.steps.holdings import needed_tickers
from lagbook.steps.results import Fetched
from lagbook.store import concerns, fetching
from lagbook.store.changes import unchecked
from lagbook.store.fetching import Attempt
from lagbook.store.names import new_names
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage, retired

TOO_MANY_TO_VANISH = 4
"""If this many tickers with prices are all unknown to the source at once, the fault is its own."""


def fetch(run: Run, only: Sequence[str] = (), reload: bool = False) -> Fetched:
    """Fetch or read what the settings name. `only` narrows that, keeping benchmark and peers.

    `reload` asks for whole histories, or reads the files though they have not changed.
    """
    if run.config.source.online:
        wanted = _wanted(run, only, any_symbol=not run.config.settings.tickers)
        bars, found = _download(run, wanted, reload)
    else:
        if reload:
            fetching.forget_files(run.con)
        bars, found = load.load_changed_files(run), []
        wanted = _wanted(run, only, any_symbol=False)
        _note_absent(run, wanted)
    concerns.replace(run.con, "fetch", found, wanted if only else None)
    return Fetched(bars, unchecked(run.con))


def _wanted(run: Run, only: Sequence[str], any_symbol: bool) -> list[str]:
    wanted = needed_tickers(run)
    for ticker in only:
        if ticker not in wanted and not any_symbol:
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
    ended, renamed = retired(run.con), new_names(run.con)
    present = dict.fromkeys(renamed.get(ticker, ticker) for ticker in wanted)
    return [ticker for ticker in present if ticker not in ended]


def _note_absent(run: Run, wanted: Sequence[str]) -> None:
    stored = coverage(run.con)
    absent = [
        Attempt(
            t, "no file has its prices", f"{nearest(t, stored)} Import them, or mend lagbook.toml."
        )
        for t in wanted
        if t not in stored
    ]
    fetching.note_attempts(run, [*absent, *map(Attempt, stored)])


def _download(run: Run, tickers: Sequence[str], reload: bool) -> tuple[int, list[Concern]]:
    source, asks = run.config.source, asking.asks_in_turn(run, tickers, reload)
    client = connect(source, run.workspace.private)
    bars, refused, found = 0, set[str](), list[Concern]()
    failures: dict[str, Failure] = {}
    with progress("Fetching", len(asks)) as advance:
        for batch in asking.batches(asks):
            stored = download(run, client, batch, advance, reload)
            bars += stored.bars
            failures |= stored.failures
            refused.update(stored.refused)
            found += [_unconfirmed(run, t) for t in stored.withheld if t not in stored.refused]
    if len(failures) == len(asks):
        _doubt_delistings(run, [t for t in asks if asks[t].known.last_date], failures)
    if fallback := run.config.fallback:
        more, notices = fall_back(run, fallback, [t for t in asks if t not in refused], failures)
        return bars + more, found + notices
    return bars, found


def _doubt_delistings(run: Run, priced: Collection[str], failures: dict[str, Failure]) -> None:
    """The source gave nothing at all. It may be saying so as it would of a delisted ticker."""
    vanished = [ticker for ticker in priced if failures[ticker].trouble == "missing"]
    if len(vanished) >= TOO_MANY_TO_VANISH:
        cause = f"{run.config.source.title} gave no prices for any ticker"
        remedy = "The fault is probably its own. Run again later."
        failures |= dict.fromkeys(vanished, Failure("down", cause, remedy))
        fetching.note_attempts(run, [Attempt(ticker, cause, remedy) for ticker in vanished])


def _unconfirmed(run: Run, ticker: str) -> Concern:
    return Concern(
        "unconfirmed",
        f"{run.config.source.title} now gives older prices with a jump that they did not have, "
        "and those are not stored yet",
        f"They will be if it says the same on {REREADS} more days. "
        f"To take them now, run {command('fetch --reload --ticker', ticker)}.",
        ticker,
        severity="notice",
    )
