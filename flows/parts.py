"""Parts of the night, on their own."""

from datetime import date

from prefect import flow

from lagbook.steps.again import report_again
from lagbook.steps.plan import Request
from lagbook.steps.results import Outcome
from lagbook.tasks import steps
from lagbook.tasks.fitting import forecast
from lagbook.tasks.tracking import final_state, notify_of_crash, tracked


@flow(name="lagbook-fetch", persist_result=False)
def fetch(workspace: str, tickers: list[str] | None = None, reload: bool = False) -> Outcome:
    """Bring prices and features up to date, and fit nothing. `reload` gets whole histories."""
    with tracked(workspace, "fetch") as run:
        request = Request.of(run.config, tickers, None)
        fetched = steps.fetch(run, request.tickers, reload)
        steps.check(run, request.tickers)
        steps.load_series(run, reload=reload)
        steps.build_features(run)
        outcome = steps.finish(run, fetched, tickers=request.tickers, with_report=False)
    return final_state(run, outcome)


@flow(name="lagbook-backtest", persist_result=False, on_crashed=[notify_of_crash])
def backtest(
    workspace: str,
    start: date | None = None,
    end: date | None = None,
    tickers: list[str] | None = None,
    models: list[str] | None = None,
) -> Outcome:
    """Fill the ledger from the stored prices, with a refit at every origin.

    Args:
        workspace: The folder with lagbook.toml.
        start: The first origin. Empty means as many origins as the `backtest` setting.
        end: The last origin. Empty means the newest.
        tickers: Only these tickers. Empty means all.
        models: Only these models. Empty means all.
    """
    with tracked(workspace, "backtest") as run:
        request = Request.of(run.config, tickers, models, first=start, last=end)
        fetched = steps.read_files(run)
        steps.check(run, request.tickers)
        steps.load_series(run, download=False)
        steps.build_features(run)
        forecasted = forecast(run, request)
        steps.score(run)
        steps.measure_risk(run, start, end)
        outcome = steps.finish(run, fetched, forecasted, request.tickers, with_report=False)
    return final_state(run, outcome)


@flow(name="lagbook-report", persist_result=False, on_crashed=[notify_of_crash])
def report(workspace: str) -> Outcome:
    """Write the report again from what is stored."""
    with tracked(workspace, "report") as run:
        outcome = report_again(run, steps.report)
    return final_state(run, outcome)
