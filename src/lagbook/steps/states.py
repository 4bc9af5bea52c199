"""Each ticker's state: whether the bar that is due has come, and can be used."""

from collections.abc import Sequence

from lagbook.steps.holdings import needed_tickers
from lagbook.store import tickers
from lagbook.store.runs import Run


def update_states(run: Run, asked: Sequence[str] = ()) -> None:
    """`asked` are tickers wanted on this run, whatever the settings name."""
    needed = list({*needed_tickers(run), *asked})
    now = run.started_at.timestamp() if run.config.source.online else None
    tickers.update_states(run.con, needed, now)
