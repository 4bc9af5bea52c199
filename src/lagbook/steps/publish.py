"""The end of every command that writes: review what needs a person, report, and publish."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lagbook.concerns import Concern
from lagbook.steps.check import check
from lagbook.steps.feature_files import build_features
from lagbook.steps.results import Outcome, Reported
from lagbook.steps.review import review
from lagbook.steps.risk import measure_risk
from lagbook.steps.score import score
from lagbook.steps.series import load_series
from lagbook.store import concerns, ledger
from lagbook.store import publish as publishing
from lagbook.store.runs import Run, record_end, timed
from lagbook.store.tickers import coverage


def reviewed(run: Run, outcome: Outcome, only: Sequence[str] = ()) -> Outcome:
    """The outcome with its concerns, which is recorded as the run's."""
    concerns.replace(run.con, "publish", [])
    tickers = tuple(dict.fromkeys(only or run.config.needed(list(coverage(run.con)))))
    return _recorded(run, replace(outcome, concerns=review(run, only), tickers=tickers))


def report(run: Run) -> Reported:
    from lagbook.report import morning

    with timed(run, "report"):
        return Reported(*morning.write(run))


def publish(run: Run, outcome: Outcome) -> Outcome:
    """The outcome, with any concern that publishing raised."""
    before = set(concerns.stored(run.con))
    if obstacle := publishing.publish(run.store):
        concerns.replace(run.con, "publish", [obstacle])
    raised = [concern for concern in concerns.stored(run.con) if concern not in before]
    if not raised:
        return outcome
    return _recorded(run, replace(outcome, concerns=(*outcome.concerns, *raised)))


def report_and_publish(
    run: Run,
    outcome: Outcome,
    report: Callable[[Run], Reported] = report,
    publish: Callable[[Run, Outcome], Outcome] = publish,
) -> Outcome:
    """The report comes first, so that the published file can say how the whole run went."""
    try:
        written = report(run)
    except Exception as error:
        cause = f"the report could not be written: {str(error).rstrip('.')}"
        remedy = "The results are whole. Run `lagbook report` once that is mended."
        concerns.replace(run.con, "publish", [Concern("no_report", cause, remedy)])
        record_end(run, "failed", cause)
        publishing.publish(run.store)
        raise
    published = publish(run, replace(outcome, report=written.path, news=written.news))
    if published.concerns != outcome.concerns:
        report(run)
    return published


def conclude_edit(run: Run, bars: int = 0, only: Sequence[str] = ()) -> Outcome:
    """End a command that changed the stored prices and fits nothing."""
    with timed(run, "check"):
        check(run)
        load_series(run, download=False)
        build_features(run)
    if ledger.has_forecasts(run.con):
        with timed(run, "score"):
            score(run)
    with timed(run, "fit"):
        measure_risk(run, live=False)
    return publish(run, reviewed(run, Outcome(run.id, bars=bars), only))


def _recorded(run: Run, outcome: Outcome) -> Outcome:
    record_end(run, outcome.status, "\n".join(outcome.attention), as_of=outcome.as_of)
    return outcome
