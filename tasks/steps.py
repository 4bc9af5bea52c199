"""The steps that run once each, in the flow's own process."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from prefect import task
from prefect.cache_policies import NO_CACHE

from lagbook.report import morning
from lagbook.steps import check as checking
from lagbook.steps import fetch as fetching
from lagbook.steps import load
from lagbook.steps import publish as publishing
from lagbook.steps import score as scoring
from lagbook.steps.results import Fetched, Outcome
from lagbook.store.runs import Run, timed

step = partial(task, cache_policy=NO_CACHE, persist_result=False)


@step
def fetch(run: Run, tickers: Sequence[str]) -> Fetched:
    with timed(run, "fetch"):
        return fetching.fetch(run, tickers)


@step
def read_files(run: Run) -> Fetched:
    with timed(run, "fetch"):
        return Fetched(load.load_changed_files(run))


@step
def check(run: Run, tickers: Sequence[str]) -> None:
    with timed(run, "check"):
        checking.check(run, tickers)


@step
def score(run: Run) -> None:
    with timed(run, "score"):
        scoring.score(run)


@step
def publish(run: Run, outcome: Outcome, tickers: Sequence[str]) -> Outcome:
    return publishing.publish(run, outcome, [*tickers, *run.config.inputs] if tickers else [])


@step
def report(run: Run, outcome: Outcome) -> Outcome:
    with timed(run, "report"):
        return replace(outcome, report=morning.write(run))
