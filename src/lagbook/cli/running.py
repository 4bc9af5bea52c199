"""Commands that run flows."""

from datetime import date
from typing import Annotated

import typer

from lagbook.cli.app import (
    AsOf,
    Folder,
    Models,
    Tickers,
    app,
    conclude,
    date_option,
    say,
    workspace_of,
)
from lagbook.errors import LagbookError


@app.command()
def run(
    context: typer.Context,
    ticker: Tickers = None,
    model: Models = None,
    as_of: AsOf = None,
    folder: Folder = None,
) -> None:
    """Run the night: fetch, check, fit, score, publish and report."""
    from lagbook.api import workspace

    root = workspace_of(context, folder).root
    conclude(workspace.run(root, tickers=ticker or (), models=model or (), as_of=as_of))


@app.command()
def fetch(
    context: typer.Context,
    ticker: Tickers = None,
    reload: Annotated[
        bool, typer.Option("--reload", help="Ask for whole histories again.")
    ] = False,
    folder: Folder = None,
) -> None:
    """Bring prices and features up to date, and fit nothing."""
    from lagbook.api.workspace import run_flow

    conclude(
        run_flow(workspace_of(context, folder), "parts", "fetch", tickers=ticker, reload=reload)
    )


@app.command()
def backtest(
    context: typer.Context,
    start: Annotated[date | None, date_option("--from", "The first origin.")] = None,
    end: Annotated[date | None, date_option("--to", "The last origin.")] = None,
    ticker: Tickers = None,
    model: Models = None,
    folder: Folder = None,
) -> None:
    """Fill the ledger between two dates, with a refit at every origin."""
    from lagbook.api.workspace import run_flow

    parameters = {"start": start, "end": end, "tickers": ticker, "models": model or []}
    conclude(run_flow(workspace_of(context, folder), "parts", "backtest", **parameters))


@app.command()
def report(context: typer.Context, folder: Folder = None) -> None:
    """Write the report again from what is stored."""
    from lagbook.steps.again import report_again
    from lagbook.store.runs import start_run

    with start_run(workspace_of(context, folder), "report") as run:
        print(report_again(run).report)


@app.command()
def publish(context: typer.Context, folder: Folder = None) -> None:
    """Bring lagbook.duckdb up to date, after something held it."""
    from lagbook.steps.again import publish_again

    workspace = workspace_of(context, folder)
    if obstacle := publish_again(workspace):
        raise LagbookError(obstacle)
    print(workspace.published)


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="For lagbook's own server. [default: 4200]")
    ] = None,
    folder: Folder = None,
) -> None:
    """Run the night on its schedule, until stopped."""
    from lagbook.hosting.supervisor import serve as supervise

    supervise(workspace_of(context, folder), port)


@app.command()
def trigger(
    context: typer.Context,
    ticker: Tickers = None,
    model: Models = None,
    as_of: AsOf = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for it, and exit as it did.")] = False,
    folder: Folder = None,
) -> None:
    """Start a run of the served nightly flow now."""
    from lagbook.api.workspace import trigger as start

    name, state = start(workspace_of(context, folder), ticker or [], model or [], as_of, wait=wait)
    print(f"{name}: {state.name}")
    if wait:
        say(state.message or "")
        raise typer.Exit(3 if state.name == "Partial" else 0 if state.is_completed() else 1)
