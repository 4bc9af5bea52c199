"""The served flows: registering and running them, and starting a run of one."""

import asyncio
import hashlib
import re
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from lagbook import clock
from lagbook.config import Schedule
from lagbook.config.secrets import redact
from lagbook.errors import LagbookError
from lagbook.flows.nightly import nightly
from lagbook.flows.parts import backtest, report
from lagbook.hosting import late_bars
from lagbook.hosting.children import end_with_parent
from lagbook.hosting.schedule import due_after, for_prefect
from lagbook.store.nights import last_night, record_due
from lagbook.store.workspace import Workspace
from lagbook.tasks.catching_up import CATCH_UP, LATE_BARS

POLL_SECONDS = 3
NIGHTS_ANNOUNCED = 100
DUE_TIMES_SECONDS = 600


def deployment_name(workspace: Workspace) -> str:
    """The folder's name, and enough of a hash that two workspaces can share a server."""
    digest = hashlib.sha256(bytes(workspace.root)).hexdigest()[:6]
    return (
        f"{re.sub(r'[^A-Za-z0-9]+', '-', workspace.root.name).strip('-') or 'workspace'}-{digest}"
    )


def missed_a_night(workspace: Workspace, schedule: Schedule) -> bool:
    last = last_night(workspace)
    return last is None or due_after(schedule, last, 1)[0] <= clock.now()


def run_runner(workspace: Workspace, schedule: Schedule) -> None:
    """Register the flows and run them as they come due, one at a time, until told to stop."""
    name = deployment_name(workspace)
    runner = Runner(f"lagbook-{name}", query_seconds=POLL_SECONDS, prefetch_seconds=0, limit=1)
    ids: list[Any] = []
    for served in (nightly, backtest, report):
        deployment: Any = served.to_deployment(
            name,
            schedule=for_prefect(schedule) if served is nightly else None,
            parameters={"workspace": str(workspace.root)},
            paused=False,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        ids.append(runner.add_deployment(deployment))
    with get_client(sync_client=True) as client:
        _close_abandoned_runs(client, ids)
        is_on = _is_switched_on(client, ids[0])
        if is_on and missed_a_night(workspace, schedule):
            client.create_flow_run_from_deployment(ids[0], tags=[CATCH_UP])
    when = (
        f"at {schedule.cron!r}, {schedule.timezone}"
        if is_on
        else "but no night will run: its schedule is switched off. Switch it on in Prefect's UI"
    )
    threading.Thread(target=_keep_due_times, args=(workspace, schedule), daemon=True).start()
    print(f"Serving {nightly.name}/{name} {when}.", flush=True)
    visits = workspace, partial(_run_for_late_bars, ids[0])
    threading.Thread(target=late_bars.keep_coming_back, args=visits, daemon=True).start()
    asyncio.run(runner.start())


def _is_switched_on(client: SyncPrefectClient, night: Any) -> bool:
    served = client.read_deployment(night)
    return not served.paused and any(schedule.active for schedule in served.schedules)


def _keep_due_times(workspace: Workspace, schedule: Schedule) -> None:
    """Leave word of the coming nights, by which `status` can tell that this process has died."""
    began = clock.now()
    while True:
        with suppress(OSError):
            since = last_night(workspace) or began
            record_due(workspace, due_after(schedule, since, NIGHTS_ANNOUNCED))
        time.sleep(DUE_TIMES_SECONDS)


def _run_for_late_bars(night: Any, tickers: list[str] | None) -> None:
    """Start the night for some tickers, unless its schedule has been switched off."""
    with get_client(sync_client=True) as client:
        if _is_switched_on(client, night):
            client.create_flow_run_from_deployment(
                night, parameters={"tickers": tickers}, tags=[LATE_BARS]
            )


def _close_abandoned_runs(client: SyncPrefectClient, deployments: list[Any]) -> None:
    """A run whose runner was killed would show as running for ever."""
    for abandoned in client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": deployments}}),
        flow_run_filter=FlowRunFilter.model_validate(
            {"state": {"type": {"any_": ["RUNNING", "PENDING"]}}}
        ),
    ):
        client.set_flow_run_state(
            abandoned.id, Crashed(message="Its runner was stopped."), force=True
        )


def trigger(workspace: Workspace, parameters: dict[str, Any], *, wait: bool) -> FlowRun:
    with get_client(sync_client=True) as client:
        for _ in range(60):  # a `serve` that has just started registers its flows within seconds
            try:
                served = client.read_deployment_by_name(
                    f"{nightly.name}/{deployment_name(workspace)}"
                )
                break
            except ObjectNotFound:
                time.sleep(0.5)
        else:
            raise LagbookError("This workspace is not served. Start `lagbook serve` first.")
        started = client.create_flow_run_from_deployment(served.id, parameters=parameters)
        while wait and not (started.state and started.state.is_final()):
            time.sleep(0.5)
            started = client.read_flow_run(started.id)
        return started


if __name__ == "__main__":
    end_with_parent()
    try:
        run_runner(Workspace(sys.argv[1]), Schedule(cron=sys.argv[2], timezone=sys.argv[3]))
    except Exception as error:  # mostly a server that has gone; `serve` starts this again
        sys.exit(f"lagbook: the runner stopped: {redact(repr(error))}")
