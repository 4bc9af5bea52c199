"""A workspace that only fetches, for tests of many nights' downloads."""

from contextlib import contextmanager

import numpy as np

from lagbook.steps.check import check
from lagbook.steps.fetch import fetch
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import Book


class Fetcher(Book):
    """Fetches without Prefect, and reads the working database."""

    @contextmanager
    def opened(self):
        with start_run(Workspace(self.root), "fetch") as run:
            yield run

    def fetch(self, *, checked=False, **options):
        with self.opened() as run:
            fetch(run, **options)
            if checked:
                check(run)
            self.tickers = run.con.execute("from internal.tickers").df().set_index("ticker")
            for name in ("prices", "restatements", "concerns"):
                setattr(self, name, run.con.execute(f"from {name} order by all").df())
            self.bars = run.con.execute("from internal.bars order by ticker, date").df()
            self.features = checked and run.con.execute("from features order by date").df()
        return self

    def stored_returns(self):
        return np.diff(np.log(self.bars.adj_close * self.bars.adj_link))


def evening(day):
    return f"{day:%Y-%m-%d} 18:30"
