"""The steps that run once each, in the flow's own process. docs/flows.md shows how to use them."""

from collections.abc import Sequence
from datetime import date

from prefect import get_run_logger

from lagbook.concerns import grouped
from lagbook.steps import check as checking
from lagbook.steps import feature_files, load, risk, series
from lagbook.steps import fetch as fetching
from lagbook.steps import publish as publishing
from lagbook.steps import score as scoring
from lagbook.steps.results import (
    Checked,
    Fetched,
    Forecasted,
    Measured,
    Outcome,
    Renewed,
    Reported,
    Scored,
)
from lagbook.store.changes import unchecked
from lagbook.store.runs import Run, timed
from lagbook.tasks.policy import step


@step(hours=6)
def fetch(run: Run, tickers: Sequence[str] = (), reload: bool = False) -> Fetched:
    """Bring the stored prices up to date from the workspace's source."""
    with timed(run, "fetch"):
        return fetching.fetch(run, tickers, reload)


@step(hours=2)
def read_files(run: Run) -> Fetched:
    """Read the settings' files that have changed, and ask no other source."""
    with timed(run, "fetch"):
        return Fetched(load.load_changed_files(run), unchecked(run.con))


@step(hours=2)
def check(run: Run, tickers: Sequence[str] = ()) -> Checked:
    """Check the bars that changed, build their features, and mark the results that they outdate."""
    with timed(run, "check"):
        return checking.check(run, tickers)


@step(hours=2)
def load_series(run: Run, download: bool = True, reload: bool = False) -> Renewed:
    """Bring the user's series up to date from their files and, with `download`, their URLs."""
    with timed(run, "fetch"):
        return series.load_series(run, download=download, reload=reload)


@step(hours=2)
def build_features(run: Run) -> Renewed:
    """Run the workspace's features/*.sql, and check those that changed for look-ahead."""
    with timed(run, "check"):
        return feature_files.build_features(run)


@step(hours=2)
def score(run: Run) -> Scored:
    """Score the forecasts that have come due, or whose outcome has changed."""
    with timed(run, "score"):
        return scoring.score(run)


@step(hours=2)
def measure_risk(run: Run, first: date | None = None, last: date | None = None) -> Measured:
    """Value the portfolios, forecast their risk, and score the forecasts that have come due."""
    with timed(run, "fit"):
        return risk.measure_risk(run, first, last)


@step(hours=1)
def review(run: Run, outcome: Outcome, tickers: Sequence[str] = ()) -> Outcome:
    """Find what needs a person, among these tickers or else all."""
    outcome = publishing.reviewed(run, outcome, [*tickers, *run.config.inputs] if tickers else [])
    _log_concerns(outcome)
    return outcome


@step(hours=1)
def report(run: Run) -> Reported:
    """Write the morning report."""
    return publishing.report(run)


@step(hours=2)
def publish(run: Run, outcome: Outcome) -> Outcome:
    """Replace lagbook.duckdb."""
    published = publishing.publish(run, outcome)
    _log_concerns(published, beyond=len(outcome.concerns))
    return published


def finish(
    run: Run,
    fetched: Fetched | None = None,
    forecasted: Forecasted | None = None,
    tickers: Sequence[str] = (),
    *,
    with_report: bool = True,
) -> Outcome:
    """Run the tasks that end a run: review, report and publish."""
    outcome = review(run, Outcome.of(run.id, fetched, forecasted), tickers)
    if with_report:
        return publishing.report_and_publish(run, outcome, report, publish)
    return publish(run, outcome)


def _log_concerns(outcome: Outcome, beyond: int = 0) -> None:
    for group in grouped(outcome.concerns[beyond:]):
        get_run_logger().warning("%s: %s", group.concern.code, group)
