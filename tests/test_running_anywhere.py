"""Clocks that are wrong, schedulers that die, and machines that are not like a developer's."""

import os
import shutil
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from lagbook.config import Schedule
from lagbook.hosting.deployments import missed_a_night
from lagbook.hosting.schedule import due_after
from lagbook.store.nights import last_night, record_due, record_night, schedule_concerns
from lagbook.store.workspace import Workspace
from tests.book import Book, market

ROOT = Path(__file__).parents[1]
MONDAY = datetime(2024, 6, 3, 22, 30, 5, tzinfo=UTC)


@pytest.fixture
def workspace(tmp_path):
    made = Workspace(tmp_path)
    made.private.mkdir()
    return made


@pytest.fixture
def after(monkeypatch):
    """Sets the clock to some days after Monday's night, and gives that moment."""

    def set_to(days):
        moment = MONDAY + timedelta(days=days)
        monkeypatch.setattr("lagbook.clock.now", lambda: moment)
        return moment

    return set_to


def test_a_night_under_a_clock_that_was_ahead_stops_no_other(workspace, after):
    for days in (0, 365):
        record_night(workspace, after(days))
    after(1)
    assert (last_night(workspace), missed_a_night(workspace, Schedule())) == (MONDAY, True)
    record_night(workspace, after(1))
    assert not missed_a_night(workspace, Schedule())


def test_a_served_night_that_never_came_is_a_concern(workspace, after):
    record_due(workspace, due_after(Schedule(), MONDAY, 100))
    for night, quiet_until in ((0, 1.2), (4, 7.2)):  # Monday, then Friday
        record_night(workspace, after(night))
        after(quiet_until)
        assert schedule_concerns(workspace) == []
        after(quiet_until + 0.1)
        assert [concern.code for concern in schedule_concerns(workspace)] == ["night_missed"]


@pytest.mark.parametrize(
    ("nights", "now", "is_missed"),
    [
        ([2, 3.001, 4], 7.1, False),  # over a weekend
        ([2, 3.001, 4], 8, True),
        ([2, 3, 4, 4.6], 9, True),  # with a run by hand since
        ([0, 7, 14], 20, False),  # weekly
        ([0, 7, 14], 22, True),
        ([0], 99, False),
        ([0, 0.001, 0.002, 0.003], 99, False),
        ([0, 1.2, 2.1, 2.7], 99, False),
    ],
)
def test_only_regular_nights_are_waited_for(workspace, after, nights, now, is_missed):
    for days in nights:
        record_night(workspace, after(days))
    after(now)
    assert bool(schedule_concerns(workspace)) == is_missed


def test_a_busy_port_is_one_line(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_API")}
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        done = Book(tmp_path).settings("").process("serve", "--port", port, env=env)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert f"Port {port} cannot be used" in done.stderr


def test_a_clone_without_links_and_with_nowhere_to_cache(tmp_path):
    package = tmp_path / "src" / "lagbook"
    left_out = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "src" / "lagbook", package, symlinks=True, ignore=left_out)
    for name in ("flows", "tasks", "sql"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=left_out)
        (package / name).unlink()
        (package / name).write_text(f"../../{name}")
    (package / "kernels" / "__pycache__").touch()  # which stops root too
    code = (
        "import numba, lagbook.kernels.linear, lagbook.tasks, lagbook.sql as sql\n"
        "print(sql.FOLDER, len(sql.migrations()) > 1, numba.config.CACHE_DIR)"
    )
    env = {"PYTHONPATH": str(package.parent), "HOME": os.devnull, "TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    cache = tmp_path / f"lagbook-{os.getuid()}" / "numba"
    assert done.stdout.split() == [str(tmp_path / "sql"), "True", str(cache)], done.stderr


def test_any_ticker_works_under_an_ascii_locale(tmp_path):
    book = Book(tmp_path / "böök")
    market(["X"], 30).drop(columns="ticker").to_csv(book.root / "ÖL.csv", index=False)
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "ÖL" in book.process("import", str(book.root / "ÖL.csv"), env=env).stdout
    query = "select distinct ticker from prices where ticker = 'ÖL'"
    assert book.process("sql", "--csv", query, env=env).stdout.split() == ["ticker", "ÖL"]
