"""The commands that write without fitting, and so need no Prefect."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from lagbook.errors import InputError, nearest
from lagbook.steps.load import load_files, matching
from lagbook.steps.publish import conclude_edit
from lagbook.steps.results import Outcome
from lagbook.store.connection import transaction
from lagbook.store.runs import start_run, timed
from lagbook.store.tickers import coverage
from lagbook.store.workspace import Workspace


def import_files(
    workspace: Workspace, paths: Sequence[Path], ticker: str | None, date_format: str | None
) -> tuple[list[str], Outcome]:
    """Store all the files or none. Gives what was read, a few lines for each."""
    paths = [found for path in paths for found in matching(Path.cwd(), str(path))]
    with start_run(workspace, "import") as run:
        with timed(run, "fetch"):
            named = ticker and run.config.symbol(ticker)
            readings, bars = load_files(
                run, paths, named, date_format or run.config.settings.date_format
            )
        outcome = conclude_edit(
            run, bars, [name for reading in readings for name in reading.tickers]
        )
    return [reading.describe() for reading in readings], outcome


def accept(workspace: Workspace, ticker: str, day: date | None) -> tuple[list[str], Outcome]:
    """Overrule a ticker's findings on one day, or else those that hold it. Gives them in words."""
    with start_run(workspace, "accept") as run:
        con, ticker = run.con, run.config.symbol(ticker)
        if ticker not in (stored := coverage(con)):
            raise InputError(f"No prices for {ticker}. {nearest(ticker, stored)}")
        findings = con.execute(
            "select date, rule, detail from internal.findings "
            "where ticker = $1 and coalesce(date = $2::date, action = 'held') order by all",
            [ticker, day],
        ).fetchall()
        if not findings:
            problem = f"has no finding on {day}" if day else "is not held. Give the finding's date"
            raise InputError(f'{ticker} {problem}. `lagbook sql "from problems"` lists them.')
        with transaction(con):
            for found_on in {finding[0] for finding in findings}:
                con.execute(
                    "insert into internal.accepted values (?, ?, ?)",
                    [ticker, found_on, run.started_at],
                )
            con.execute(
                "update internal.tickers set dirty_from = first_date where ticker = ?", [ticker]
            )
        outcome = conclude_edit(run)
    return [f"{ticker} {on} {rule}: {detail}" for on, rule, detail in findings], outcome
