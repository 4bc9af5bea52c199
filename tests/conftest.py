import gc
import os
import socket
from contextlib import ExitStack
from pathlib import Path

import duckdb
import pytest
from filelock import FileLock
from hypothesis import settings

from lagbook.sources.files import read
from tests import blank
from tests.book import Book
from tests.browser import chromium
from tests.fake_alpaca import KEYS
from tests.fake_yahoo import FakeYahoo
from tests.fetcher import Fetcher

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY")
FIRST = (
    "night",
    "checks",
    "false_returns",
    "serve",
    "operations",
    "yahoo",
    "store",
    "dask",
    "rules",
    "following",
    "scoring",
    "sources",
    "verdict",
)
"""Long files go first, so that the workers end together. The first compiles the kernels for all,
while the next two need none."""


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and every process must give a test the same name."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish():
    """The libraries' millions of objects are no garbage, so no collection need walk them."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def blank_workspaces(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        blank.copy_for_new_workspaces(tmp_path_factory.mktemp("blank"), patch)
        yield


@pytest.fixture(scope="session", autouse=True)
def no_outside_world(tmp_path_factory):
    """A private Prefect home, and a proxy that refuses everything, for this process's children too."""
    with socket.socket() as refusing, pytest.MonkeyPatch.context() as patch:
        refusing.bind(("127.0.0.1", 0))
        for name in list(os.environ):
            if name.startswith("PREFECT_") and "ANALYTICS" not in name and "TELEMETRY" not in name:
                patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect-home")))
        for name in PROXY_VARIABLES:
            patch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            patch.setenv(name, "127.0.0.1,localhost")
        yield


@pytest.fixture(scope="session")
def prefect_server(no_outside_world):
    """One real server for every flow that the tests run, in this process or another."""
    from lagbook.hosting.server import Access, OwnServer, send_what_is_queued, using

    with ExitStack() as stack:
        if kept := os.environ.get("LAGBOOK_TEST_PREFECT"):  # see tests/server.py
            access = Access(*Path(kept).read_text().split())
        else:
            server = OwnServer.temporary()
            stack.callback(server.child.stop, grace=5)
            access = server.ready()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        stack.enter_context(using(access))
        for name, value in access.env.items():
            patch.setenv(name, value)
        yield access
        send_what_is_queued()


@pytest.fixture
def book(tmp_path, prefect_server):
    return Book(tmp_path / "book")


@pytest.fixture(scope="session")
def demo(tmp_path_factory, prefect_server):
    """The demo workspace, made once for all the workers, for tests that only read it."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    made, printed = Book(shared / "demo"), shared / "demo.txt"
    with FileLock(shared / "demo.lock"):
        if not printed.exists():
            done = made.process("demo")
            assert done.returncode == 0, done.stderr
            printed.write_text(done.stdout, encoding="utf-8")
    made.printed = printed.read_text(encoding="utf-8")
    return made


@pytest.fixture(scope="session")
def yahoo_server(tmp_path_factory):
    with FakeYahoo(tmp_path_factory.mktemp("certificates")) as server:
        yield server


@pytest.fixture
def yahoo(yahoo_server, monkeypatch):
    yahoo_server.reset()
    for name, value in yahoo_server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("lagbook.sources.yahoo.PAUSES", (0.01, 0.02))
    monkeypatch.setattr("lagbook.sources.yahoo.TIMEOUT_SECONDS", 1)
    monkeypatch.setattr("lagbook.sources.alpaca.PAUSES", (0.01, 0.02))
    return yahoo_server


@pytest.fixture
def desk(tmp_path):
    return Fetcher(tmp_path / "desk")


@pytest.fixture
def alpaca(yahoo, monkeypatch):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    return yahoo.alpaca


@pytest.fixture
def set_clock(monkeypatch):
    """Sets lagbook's clock to a New York time, from which it ticks a second at each look."""
    import itertools

    import pandas as pd

    def set_to(moment):
        start = pd.Timestamp(moment, tz="America/New_York").tz_convert("UTC")
        ticks = (start + pd.Timedelta(seconds=s) for s in itertools.count())
        monkeypatch.setattr("lagbook.clock.now", lambda: next(ticks).to_pydatetime())

    return set_to


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def con():
    """A database for the file reader to fill."""
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def take(con, tmp_path):
    """Reads text or bytes as a saved price file, into the table `bars`."""

    def take(content, **options):
        path = tmp_path / "X.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(con, path, "bars", **options)

    return take
