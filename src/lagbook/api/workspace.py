"""Running flows in a workspace, and querying it."""

import os
from collections.abc import Sequence
from datetime import date
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lagbook.errors import InputError, LagbookError
from lagbook.store.guard import guarded
from lagbook.store.reading import reader, users_query
from lagbook.store.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from lagbook.steps.results import Outcome

Folder = str | os.PathLike[str]


def run(
    dir: Folder = ".",
    *,
    tickers: Sequence[str] = (),
    models: Sequence[str] = (),
    as_of: date | str | None = None,
) -> "Outcome":
    """Run the nightly flow. The outcome has `status`, `attention` and the `report`'s path."""
    return run_flow(
        Workspace(dir),
        "nightly",
        "nightly",
        tickers=_names(tickers),
        models=_names(models),
        as_of=as_date(as_of),
    )


def query(sql: str, dir: Folder = ".", parameters: Sequence[object] = ()) -> "pd.DataFrame":
    """A read-only query of the workspace's newest results. `parameters` fill its ? marks."""
    workspace = Workspace(dir)
    with reader(workspace) as con, users_query():
        return con.execute(guarded(con, workspace, sql, parameters), parameters).df()


def run_flow(workspace: Workspace, module: str, name: str, **parameters: Any) -> "Outcome":
    """Run one of lagbook.flows to its end, against whichever Prefect server applies."""
    from lagbook.hosting.server import connected
    from lagbook.steps.failing import announce_failure
    from lagbook.store.troubles import plain_errors

    def load_everything() -> None:
        from lagbook.config import load
        from lagbook.steps.warm_up import warm_up

        config = load(workspace.settings)
        config.select(parameters.get("models", ()))
        import_module(f"lagbook.flows.{module}")
        if name in ("nightly", "backtest"):
            warm_up(config)

    started = False
    try:
        with plain_errors(), connected(workspace, load_everything):
            started = True  # from here on, the flow sends its own notification
            flow = getattr(import_module(f"lagbook.flows.{module}"), name)
            return flow(str(workspace.root), **parameters)
    except LagbookError as error:
        if not started:
            is_night = name == "nightly" and not any(parameters.values())
            announce_failure(workspace, "a run could not start", str(error), is_night=is_night)
        raise


def as_date(day: date | str | None) -> date | None:
    if day is None:
        return None
    try:
        return (
            date.fromisoformat(day) if isinstance(day, str) else date(day.year, day.month, day.day)
        )
    except (ValueError, AttributeError):
        raise InputError(f"{day!r} is not a date. Write it as YYYY-MM-DD.") from None


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def trigger(
    workspace: Workspace, tickers: list[str], models: list[str], as_of: date | None, *, wait: bool
) -> tuple[str, Any]:
    """Start a run of the served nightly flow. Gives its name and its Prefect state."""
    from lagbook.config import load
    from lagbook.hosting import server

    load(workspace.settings).select(models)
    if not server.is_served(workspace):
        raise LagbookError(
            "This workspace is not served. Start `lagbook serve`, or use `lagbook run`."
        )
    from lagbook.hosting import deployments

    parameters = {"tickers": tickers, "models": models, "as_of": as_of and as_of.isoformat()}
    with server.using(server.served_access(workspace)):
        started = deployments.trigger(workspace, parameters, wait=wait)
    return started.name, started.state
