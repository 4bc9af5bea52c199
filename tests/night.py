"""The night's steps without Prefect, for tests that run many nights."""

from lagbook.steps import check, feature_files, fetch, plan, publish, recording, risk, score, series
from lagbook.steps.results import Outcome
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace


def night(book, tickers=()):
    with start_run(Workspace(book.root), "run", whole=not tickers) as run:
        run.con.execute("set threads = 1")  # quicker on little data. The flows' tests use them all
        fetched = fetch.fetch(run, tickers)
        check.check(run, tickers)
        series.load_series(run)
        feature_files.build_features(run)
        planned = plan.plan(run, plan.Request(tickers))
        fitted = [planned.chunk(share).fit() for share in planned.shares(workers=1)]
        forecasted = recording.record_results(run, planned, fitted)
        score.score(run)
        risk.measure_risk(run)
        outcome = publish.reviewed(run, Outcome.of(run.id, fetched, forecasted), tickers)
        return publish.publish(run, outcome)
