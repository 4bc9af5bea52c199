"""What a run tells Prefect and the user, and how it ends, with real processes on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from benchmarks import faults
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace
from tests.book import QUICK, Book, market
from tests.watching import call, unconfigured, until


def test_a_run_that_waits_for_the_lock_says_why_in_prefect(book, prefect_server):
    def logged():
        return json.dumps(call(prefect_server, "/logs/filter", {"sort": "TIMESTAMP_DESC"})[0])

    book.from_frame(market("A", 100))
    with open_store(Workspace(book.root), "import"):
        night = subprocess.Popen(book.command("fetch"))
        until(lambda: f"Waiting for `lagbook import` (process {os.getpid()}" in logged())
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
        for p in psutil.process_iter(["cmdline"])
        if "server_process" in str(p.info["cmdline"]) and str(tmp_path) in str(p.environ())
    ]
