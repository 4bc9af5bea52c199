"""Fitting chunks of tickers, on this machine's cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.settings import temporary_settings
from prefect.task_runners import ThreadPoolTaskRunner

from lagbook.engine.chunks import Chunk, Fitted
from lagbook.errors import InputError, LagbookError
from lagbook.progress import progress
from lagbook.steps import plan as planning
from lagbook.steps.plan import Plan, Request
from lagbook.steps.recording import record_results
from lagbook.steps.results import Forecasted
from lagbook.store.runs import Run, timed
from lagbook.tasks.policy import step

DASK_PATIENCE_SECONDS = 30


@step(hours=1)
def plan(run: Run, request: Request) -> Plan:
    """Find the fits that the ledger lacks, or that have gone stale."""
    return planning.plan(run, request)


# A time limit cannot stop a worker's thread. A model that might hang has its own `time_limit`.
@step(hours=None)
def fit_chunk(chunk: Chunk) -> Fitted:
    """Fit some tickers' models."""
    return chunk.fit()


@step(hours=2)
def write_ledger(run: Run, planned: Plan, results: list[Fitted]) -> Forecasted:
    """Store the fits, their forecasts and the bands."""
    return record_results(run, planned, results)


def forecast(run: Run, request: Request | None = None) -> Forecasted:
    """Run the tasks that plan, fit and write."""
    with timed(run, "fit"):
        planned = plan(run, request or Request())
        return write_ledger(run, planned, list(_fit_all(run, planned)))


def _fit_all(run: Run, planned: Plan) -> Iterator[Fitted]:
    """Keep the workers busy, with only a few chunks in memory at a time."""
    with _workers(run.config.settings.dask) as (runner, threads):
        shares = deque(planned.shares(threads))
        running: deque[Any] = deque()
        with progress("Fitting", len(shares)) as advance:
            while shares or running:
                if shares and len(running) <= 2 * threads:
                    chunk = planned.chunk(shares.popleft())
                    running.append(runner.submit(fit_chunk, {"chunk": chunk}))
                else:
                    yield running.popleft().result()
                    advance(1)


@contextmanager
def _workers(dask: str | None) -> Iterator[tuple[Any, int]]:
    """A task runner and its number of threads. The kernels release the GIL, so threads suffice."""
    if dask is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with ThreadPoolTaskRunner[Any](max_workers=cores) as local:
            yield local, cores or 1
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise InputError(
            '`dask` is set, but its extra is missing. Run pip install ".[dask]".'
        ) from None
    with DaskTaskRunner(address=dask, client_kwargs={"timeout": DASK_PATIENCE_SECONDS}) as cluster:
        try:
            cluster.client.wait_for_workers(1, timeout=DASK_PATIENCE_SECONDS)
        except OSError:
            raise LagbookError(
                f"No Dask scheduler with a worker answers at {dask}. "
                "Start it, or remove `dask` from lagbook.toml."
            ) from None
        # A worker on another machine cannot reach a server on this one's loopback, and need not.
        with temporary_settings({"PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": False}):  # type: ignore[dict-item]
            yield cluster, sum(cluster.client.nthreads().values())
