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
from lagbook.steps.forecast import Forecaster, Request
from lagbook.store.runs import Run
from lagbook.tasks.steps import step

DASK_PATIENCE_SECONDS = 30


@step
def fit_chunk(chunk: Chunk) -> Fitted:
    return chunk.fit()


@step
def write_ledger(forecaster: Forecaster) -> None:
    forecaster.write()


def forecast(run: Run, request: Request) -> Forecaster:
    """Keep the workers busy, with only a few chunks in memory at a time."""
    forecaster = Forecaster(run, request)
    with _workers(run.config.settings.dask) as (runner, threads):
        spans = forecaster.spans(at_least=2 * threads)
        running: deque[Any] = deque()
        with progress("Fitting", len(spans)) as advance:
            while spans or running:
                if spans and len(running) <= 2 * threads:
                    chunk = forecaster.chunk(*spans.pop(0))
                    running.append(runner.submit(fit_chunk, {"chunk": chunk}))
                else:
                    forecaster.collect(running.popleft().result().tables)
                    advance(1)
    write_ledger(forecaster)
    return forecaster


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
