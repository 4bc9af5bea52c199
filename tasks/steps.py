"""The steps that run once each, in the flow's own process."""

from collections.abc import Sequence
from functools import partial

from prefect import task
from prefect.cache_policies import NO_CACHE

from lagbook.report import morning
from lagbook.stages import check as checking
from lagbook.stages import fetch as fetching
from lagbook.stages import load
from lagbook.stages import score as scoring
from lagbook.store.runs import Run

step = partial(task, cache_policy=NO_CACHE, persist_result=False)


@step
def fetch(run: Run, tickers: Sequence[str]) -> None:
    fetching.fetch(run, tickers)


@step
def read_files(run: Run) -> None:
    with run.stage("fetch"):
        load.load_changed_files(run)


@step
def check(run: Run, tickers: Sequence[str]) -> None:
    checking.check(run, tickers)


@step
def score(run: Run) -> None:
    scoring.score(run)


@step
def publish(run: Run, tickers: Sequence[str]) -> None:
    run.review([*tickers, *run.config.inputs] if tickers else [])
    run.publish()


@step
def report(run: Run) -> None:
    with run.stage("report"):
        run.outcome.report = morning.write(run)
