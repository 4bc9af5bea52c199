"""The demo's workspace: the shipped sample, with examples of a user's own work."""

from lagbook.api.setup import create
from lagbook.store.workspace import Workspace

_SAMPLE_SOURCE = 'source = "sample"           # five stocks, 2000 to March 2013'
_DEMO_TABLES = """
# Examples to learn from. Edit one of them or its file, then run `lagbook run` here.
[models.robust]
kind = "rlm"                # statsmodels' robust regression
formula = "ret ~ lag(ret) + lag(momentum)"  # momentum is made by features/momentum.sql
refit = "monthly"

[models.median]
kind = "median:Median"      # the class Median in models/median.py

[portfolios.book]
holdings = { AAPL = 100, MSFT = -400, IBM = 200 }  # shares; negative is short
"""
_DEMO_FILES = {
    "features/momentum.sql": """\
-- One row per ticker and date. Each column of numbers is a variable for formulas.
-- momentum is the return of the last year, without its last month.
select ticker, date, sum(ret) over last_year as momentum
from features
window last_year as (partition by ticker order by date rows between 251 preceding and 21 preceding)
""",
    "models/median.py": '''\
class Median:
    """The median return of the last year, carried forward."""

    def forecast(self, history, horizons):
        """`history` is a pandas frame of one ticker's rows, up to the day of the forecast."""
        median = history["ret"].tail(250).median()
        return [median * days for days in horizons]
''',
}


def create_demo(workspace: Workspace) -> None:
    """A file of the user's that has an example's name is kept."""
    create(workspace, _SAMPLE_SOURCE, _DEMO_TABLES)
    for name, text in _DEMO_FILES.items():
        if not (path := workspace.root / name).exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
