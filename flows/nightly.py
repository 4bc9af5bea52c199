"""The night: catch up to the last closed trading day."""

from datetime import date

from prefect import flow

from lagbook.steps.forecast import Request
from lagbook.steps.results import Outcome
from lagbook.store.runs import timed
from lagbook.tasks import steps
from lagbook.tasks.catching_up import already_caught_up
from lagbook.tasks.fitting import forecast
from lagbook.tasks.tracking import final_state, notify_of_crash, tracked


@flow(name="lagbook-nightly", persist_result=False, on_crashed=[notify_of_crash])
def nightly(
    workspace: str,
    tickers: list[str] | None = None,
    models: list[str] | None = None,
    as_of: date | None = None,
) -> Outcome:
    """Fetch, check, fit, score, publish and report.

    Args:
        workspace: The folder with lagbook.toml.
        tickers: Only these tickers. Empty means all.
        models: Only these models. Empty means all.
        as_of: Fit on no bar after this day.
    """
    if skipped := already_caught_up(workspace):
        return skipped
    with tracked(workspace, "run", whole=not (tickers or models or as_of)) as run:
        request = Request.of(run.config, tickers, models, last=as_of)
        fetched = steps.fetch(run, request.tickers)
        steps.check(run, request.tickers)
        with timed(run, "fit"):
            made = forecast(run, request)
        steps.score(run)
        outcome = Outcome(run.id, made.as_of, fetched.bars, made.written)
        outcome = steps.publish(run, outcome, request.tickers)
        outcome = steps.report(run, outcome)
    return final_state(run, outcome)
