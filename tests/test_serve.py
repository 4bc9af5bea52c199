"""`lagbook serve`, its schedule and triggers, with real processes on loopback."""

import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from lagbook import clock
from lagbook.hosting.server import Access, using
from lagbook.store.nights import record_night
from lagbook.store.workspace import Workspace
from tests.book import QUICK, market
from tests.watching import call, unconfigured, until

NEVER = '[schedule]\ncron = "0 0 1 1 *"\n'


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
    until(lambda: not any(p.is_running() and p.status() != "zombie" for p in family), 20, 0.1)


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
