"""From stored prices to checked features, and each ticker's state."""

from collections.abc import Sequence

from lagbook.steps.dating import assign_calendars
from lagbook.steps.results import Checked
from lagbook.steps.states import update_states
from lagbook.store import features
from lagbook.store.connection import transaction
from lagbook.store.following import follow_changes
from lagbook.store.market import update_market
from lagbook.store.runs import Run, add
from lagbook.store.tickers import coverage


def check(run: Run, asked: Sequence[str] = ()) -> Checked:
    """`asked` are tickers wanted on this run, whatever the settings name."""
    con, settings = run.con, run.config.settings
    with transaction(con):
        if coverage(con):
            assign_calendars(run)
        changed = features.rebuild(con)
        update_states(run, asked)
        only = list(asked) if run.config.source.online and asked else None
        update_market(con, settings.benchmarks, settings.tickers, only)
        voided = follow_changes(con)
        add(run, "forecasts_voided", voided)
        return Checked(changed, voided)
