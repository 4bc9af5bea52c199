"""Serving, triggers, notifications, crashes and Dask, with real processes on loopback."""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal

from benchmarks import faults
from lagbook import clock
from lagbook.hosting.server import Access, using
from lagbook.store.nights import record_night
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace
from tests.book import LEDGER, QUICK, Book, market

NEVER = '[schedule]\ncron = "0 0 1 1 *"\n'


def until(condition, seconds=120, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def call(access, path, body=None, **headers):
    headers = {
        "Authorization": "Basic " + base64.b64encode(access.password.encode()).decode()
    } | headers
    request = urllib.request.Request(
        access.url + path,
        json.dumps(body or {}).encode(),
        headers | {"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as reply:
        return json.load(reply), reply.headers


def unconfigured():
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_API")}


@contextmanager
def serving(book, env, stop=signal.SIGTERM):
    """Gives the process and the nightly deployment's name; checks that nothing outlives it."""
    with subprocess.Popen(
        book.command("serve"), env=env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().split()[1]
        finally:
            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(stop)
            process.wait(60)
    until(lambda: not any(p.is_running() and p.status() != "zombie" for p in family), 20)


def rows_of(book, ticker):
    return book.published.exists() and book.value(
        "select count(*) from forecasts where ticker = ?", ticker
    )


def test_serve_with_its_own_server(book):
    from prefect.client.orchestration import get_client

    env, bars = unconfigured(), market("ABCD", 100)
    book.from_frame(bars, QUICK + NEVER).run(tickers=["A"], as_of="2024-06-20")
    record_night(Workspace(book.root), clock.now())
    with serving(book, env) as (process, deployment):
        access = Access.saved(Workspace(book.root))
        assert Workspace(book.root).server.stat().st_mode & 0o077 == 0
        family = psutil.Process(process.pid).children()
        assert {
            c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"
        } == {"127.0.0.1"}
        with pytest.raises(urllib.error.HTTPError, match="401"):
            call(Access(access.url, "lagbook:wrong"), "/flow_runs/filter")
        served, headers = call(access, "/deployments/filter", Origin="http://elsewhere.invalid")
        assert (len(served), headers["Access-Control-Allow-Origin"]) == (3, None)
        assert book.process("serve", env=env).returncode == 1

        assert book.process("trigger", "--ticker", "B", "--wait", env=env).returncode == 0
        assert rows_of(book, "B") == 80
        prefect = [Path(sys.executable).with_name("prefect"), "deployment", "run", deployment]
        subprocess.run(
            [*prefect, "-p", 'tickers=["C"]', "-p", "as_of=2024-06-20"],
            env=env | access.env,
            check=True,
        )
        nightly = next(one for one in served if one["schedules"])
        assert nightly["parameter_openapi_schema"]["properties"].keys() == {
            "workspace",
            "tickers",
            "models",
            "as_of",
        }
        call(
            access,
            f"/deployments/{nightly['id']}/create_flow_run",
            {"parameters": {"tickers": ["D"], "models": ["naive"]}},
        )
        until(lambda: rows_of(book, "C") == 80 and rows_of(book, "D") == 40)
        assert (
            str(book.value("select max(origin) from forecasts where ticker = 'C'").date())
            == "2024-06-20"
        )

        failed = book.process("trigger", "--ticker", "Z", "--wait", env=env)
        assert (failed.returncode, failed.stdout.split()[-1]) == (1, "Failed")
        assert "Z is not one of" in failed.stderr
        summaries = [
            artifact["data"] for artifact in call(access, "/artifacts/filter")[0] if artifact["key"]
        ]
        assert (len(summaries), sum("80 new forecasts" in text for text in summaries)) == (4, 2)

        next(p for p in family if "server_process" in " ".join(p.cmdline())).kill()
        assert process.stdout.readline().split()[1] == deployment
        assert len(call(access, "/deployments/filter")[0]) == 3
    assert process.returncode == 0
    with serving(book, env) as (
        again_serving,
        _,
    ):  # stopping paused the schedule, and starting must undo that
        again = next(one for one in call(access, "/deployments/filter")[0] if one["schedules"])
        assert (again["paused"], [s["active"] for s in again["schedules"]]) == (False, [True])
        schedule = f"/deployments/{again['id']}/schedules/{again['schedules'][0]['id']}"
        with using(access), get_client(sync_client=True) as client:
            client.request("PATCH", schedule, json={"active": False})
        book.settings("typo = 1")  # the runner starts again with the schedule that it had
        next(
            p
            for p in psutil.Process(again_serving.pid).children()
            if "deployments" in " ".join(p.cmdline())
        ).kill()
        assert "switched off" in again_serving.stdout.readline()
        book.from_frame(bars, QUICK + NEVER)
    assert "not served" in book.cli("trigger").stderr


def test_serve_catches_up_once_and_its_schedule_fires(book, prefect_server):
    """On the user's own server. Killing `serve` outright leaves nothing behind either."""
    from lagbook.hosting.server import OwnServer, new_password

    env = {
        "PREFECT_API_URL": "",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_HOME": str(book.root / "home"),
    }
    theirs = OwnServer(
        new_password(), 0, env | {"PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "2"}
    )
    try:
        access = theirs.ready()
        book.from_frame(market("A", 100), QUICK + '[schedule]\ncron = "* * * * *"')
        Workspace(book.root).private.mkdir()
        Workspace(book.root).nights.write_text("2020-01-01T00:00:00+00:00")

        def ended():
            return [
                run
                for run in call(access, "/flow_runs/filter")[0]
                if run["state_type"] == "COMPLETED"
            ]

        with serving(book, os.environ | access.env, stop=signal.SIGKILL):
            until(lambda: rows_of(book, "A"))
            book.from_frame(market("AB", 100), QUICK + '[schedule]\ncron = "* * * * *"')
            until(lambda: rows_of(book, "B") and any(run["auto_scheduled"] for run in ended()))
            assert sum("catch-up" in run["tags"] for run in ended()) == 1
            late = {
                "tags": ["catch-up"],
                "state": {
                    "type": "SCHEDULED",
                    "state_details": {"scheduled_time": "2021-01-01T00:00:00Z"},
                },
            }
            piled_up = call(
                access, f"/deployments/{ended()[0]['deployment_id']}/create_flow_run", late
            )[0]
            assert until(
                lambda: [run["state_name"] for run in ended() if run["id"] == piled_up["id"]]
            ) == ["Skipped"]
    finally:
        theirs.child.stop(grace=5)


def test_a_run_that_waits_for_the_lock_says_why_in_prefect(book, prefect_server):
    def logged():
        return json.dumps(call(prefect_server, "/logs/filter", {"sort": "TIMESTAMP_DESC"})[0])

    book.from_frame(market("A", 100))
    with open_store(Workspace(book.root), "import"):
        night = subprocess.Popen(book.command("fetch"))
        until(lambda: f"Waiting for `lagbook import` (process {os.getpid()}" in logged(), pause=1)
    night.wait(120)


def test_a_partial_run_says_so_in_its_state(book, prefect_server):
    book.from_frame(market("A", 100), f'tickers = ["A", "NOPE"]\n{QUICK}').run()
    newest = call(prefect_server, "/flow_runs/filter", {"sort": "START_TIME_DESC", "limit": 1})[0][
        0
    ]
    assert newest["state_name"] == "Partial"
    assert "NOPE not fetched" in newest["state"]["message"]


def test_one_message_when_a_run_needs_a_person_and_no_secret_anywhere(book, prefect_server):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if len(received) < 3 else 500)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        notify, printed = (
            f'notify = "json://user:s3cret@127.0.0.1:{server.server_port}/s3cret"\n',
            "",
        )
        for more, code, messages in (
            ("", 0, 0),
            ('tickers = ["A", "X", "Y"]\n', 3, 1),
            ('tickers = ["A"]\nbenchmark = 5\n', 2, 2),
            ('tickers = ["A", "X"]\n', 3, 3),
        ):
            done = book.from_frame(market("A", 100), notify + more + QUICK).process("run")
            printed += done.stdout + done.stderr
            assert (done.returncode, len(received)) == (code, messages)
        server.shutdown()
    assert "X, Y not fetched" in received[0]["message"]
    assert "could not be sent" in printed
    printed += book.settings('notify = "nonsense://s3cret"').cli("run").stderr
    printed += "".join(
        json.dumps(call(prefect_server, f"/{kind}/filter")[0])
        for kind in ("logs", "artifacts", "flow_runs")
    )
    printed += (
        book.query("from runs").to_csv() + (book.root / "reports" / "latest.html").read_text()
    )
    assert "s3cret" not in printed


def test_a_killed_run_is_finished_by_the_next(tmp_path, prefect_server):
    assert faults.survive(tmp_path, kills=4, seed=1) >= 2


def test_a_run_on_its_own_temporary_server_stays_on_loopback_and_leaves_nothing(tmp_path):
    """Every Python process of the run logs the addresses that it looks up or connects to."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def note(event, args):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
        "        where = args[0] if event == 'socket.getaddrinfo' else args[1][0]\n"
        f"        with open({str(tmp_path / 'seen')!r}, 'a') as log: print(os.getpid(), where, file=log)\n"
        "sys.addaudithook(note)\n"
    )
    book = Book(tmp_path / "book").from_frame(market("A", 100))
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "prefect.db").write_text("another version's, and never opened")
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = unconfigured() | dict.fromkeys(
            ("https_proxy", "http_proxy", "HTTPS_PROXY", "HTTP_PROXY"), url
        )
        env = {
            name: value
            for name, value in env.items()
            if name != "DO_NOT_TRACK" and "ANALYTICS" not in name
        }
        done = book.process(
            "run",
            env=env
            | {
                "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
                "PREFECT_HOME": str(tmp_path / "home"),
            },
        )
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    said = [line.split(":")[0] for line in done.stderr.splitlines() if not line.startswith(" ")]
    assert (done.returncode, said) == (0, ["prices.csv", "Run 1 to 2024-06-28"])
    seen = [line.split() for line in (tmp_path / "seen").read_text().splitlines()]
    assert {where for _, where in seen} <= {"127.0.0.1", "b'127.0.0.1'"}
    assert seen
    assert not [
        p
        for p in psutil.process_iter()
        if "server_process" in str(p.cmdline()) and str(tmp_path) in str(p.environ())
    ]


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
