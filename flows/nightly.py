"""The night: catch up to the last closed trading day."""

from datetime import date

from prefect import flow

from lagbook.steps.plan import Request
from lagbook.steps.results import Outcome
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
    """Fetch, check, fit, score, report and publish.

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
        steps.load_series(run)
        steps.build_features(run)
        forecasted = forecast(run, request)
        steps.score(run)
        steps.measure_risk(run, last=as_of)
        outcome = steps.finish(run, fetched, forecasted, request.tickers)
    return final_state(run, outcome)
