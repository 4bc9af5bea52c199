"""Fitting on a real Dask cluster."""

import os
import signal
import socket
import subprocess

from pandas.testing import assert_frame_equal

from tests.book import LEDGER, Book, market
from tests.watching import until


def test_dask_gives_the_local_results_even_when_a_worker_is_killed(tmp_path, prefect_server):
    from distributed import Client, LocalCluster

    bars, settings = market([f"T{i}" for i in range(24)], 600), "backtest = 100\n"
    local = Book(tmp_path / "local").from_frame(bars, settings)
    local.run()
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        pids = client.run(os.getpid)
        for name in ("calm", "killed"):
            book = Book(tmp_path / name).from_frame(
                bars, f'{settings}dask = "{cluster.scheduler_address}"'
            )
            with subprocess.Popen(book.command("run"), stderr=subprocess.PIPE, text=True) as run:
                busy = until(
                    lambda: (
                        [w for w, tasks in client.processing().items() if tasks]
                        or run.poll() is not None
                    ),
                    pause=0.002,
                )
                assert busy is not True, run.stderr.read()
                if name == "killed":
                    os.kill(pids[busy[0]], signal.SIGKILL)
                assert run.wait(200) == 0, run.stderr.read()
            for query in (LEDGER, "from coefficients"):
                assert_frame_equal(book.query(query), local.query(query), check_exact=True)


def test_a_dask_scheduler_that_is_down_is_a_short_error(book, monkeypatch):
    monkeypatch.setattr("lagbook.tasks.fitting.DASK_PATIENCE_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = book.from_frame(
            market("A", 100), f'dask = "tcp://127.0.0.1:{closed.getsockname()[1]}"'
        ).cli("run")
    assert done.returncode == 1
    assert "No Dask scheduler" in done.stderr
