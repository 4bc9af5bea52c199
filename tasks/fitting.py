"""Fitting chunks of tickers, on this machine's cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import opaque

from lagbook.errors import InputError, LagbookError
from lagbook.models.tables import Tables
from lagbook.progress import progress
from lagbook.stages import chunks
from lagbook.stages.forecast import Forecaster, Request
from lagbook.store.runs import Run
from lagbook.tasks.steps import step

DASK_PATIENCE_SECONDS = 30


@step
def fit_chunk(chunk: chunks.Chunk) -> "Fitted":
    return Fitted(chunks.fit_chunk(chunk), chunk.tickers)


class Fitted:
    """A plain class, so that Prefect does not search its arrays for futures."""

    def __init__(self, tables: dict[str, Tables], tickers: int) -> None:
        self.tables, self.tickers = tables, tickers


@step
def write_ledger(forecaster: Forecaster) -> None:
    forecaster.write()


def forecast(run: Run, request: Request) -> None:
    """Keep the workers busy, with only a few chunks in memory at a time."""
    with run.stage("fit"):
        forecaster = Forecaster(run, request)
        with (
            _workers(run.config.settings.dask) as (runner, count),
            progress("Fitting", len(forecaster.tickers)) as advance,
        ):
            waiting: deque[Any] = deque()

            def collect(down_to: int) -> None:
                while len(waiting) > down_to:
                    fitted = waiting.popleft().result()
                    forecaster.collect(fitted.tables)
                    advance(fitted.tickers)

            for chunk in forecaster.chunks(at_least=2 * count):
                waiting.append(runner.submit(fit_chunk, {"chunk": opaque(chunk)}))
                collect(down_to=2 * count)
            collect(down_to=0)
        write_ledger(forecaster)


@contextmanager
def _workers(dask: str | None) -> Iterator[tuple[Any, int]]:
    """A task runner and its number of threads. The kernels release the GIL, so threads suffice."""
    if dask is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        with ThreadPoolTaskRunner(max_workers=cores) as threads:
            yield threads, cores or 1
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
        yield cluster, sum(cluster.client.nthreads().values())
