"""The first steps of a night, without Prefect and without fitting."""

from lagbook.steps.fetch import fetch
from lagbook.steps.publish import conclude_edit
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace


def fetch_and_check(book):
    with start_run(Workspace(book.root), "fetch") as run:
        return conclude_edit(run, fetch(run).bars)


def problems(outcome):
    return sorted((c.code, c.ticker) for c in outcome.concerns if c.severity == "problem")


def days(book, ticker):
    return list(book.query("select date from prices where ticker = ? order by 1", ticker).date)
