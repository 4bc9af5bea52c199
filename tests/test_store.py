"""Publishing beside analysts, the lock, formats and the files' size."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest
from pandas.testing import assert_frame_equal

import lagbook
from benchmarks import ageing
from lagbook import sql
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace
from tests.book import LEDGER, QUICK, Book, market
from tests.night import night
from tests.shared import missing

BARS = market("AB", 120)
THEIR_WORK = """
create schema mine; create type mood as enum ('up', 'down'); create sequence ids;
create table mine.notes (id integer primary key default nextval('ids'), m mood, twice as (2 * id));
insert into mine.notes (m) values ('up'); comment on table mine.notes is 'kept';
create table "odd ""name" as select 1 as x; create view last_day as select max(date) as day from prices;
create macro plus(a, b := 2) as a + b; create macro everything() as table from prices;
"""
STILL_THERE = """
select (select twice from mine.notes), (select x from "odd ""name"), (select day from last_day)::varchar,
    plus(1), (select count(*) from everything()), (select comment from duckdb_tables() where table_name = 'notes')
"""


@pytest.fixture(scope="module")
def last_night(tmp_path_factory, prefect_server):
    book = Book(tmp_path_factory.mktemp("last-night"))
    book.from_frame(BARS[BARS.date < "2024-06-28"]).run()
    return book


@pytest.fixture
def book(book, last_night):
    shutil.copytree(last_night.root, book.root, dirs_exist_ok=True)
    return book.from_frame(BARS)


@contextmanager
def analyst(book, statements="select 1", *, read_only=False, crash=False):
    """Another process with lagbook.duckdb open."""
    code = (
        "import duckdb, sys\n"
        f"con = duckdb.connect(sys.argv[1], read_only={read_only}); con.execute(sys.argv[2])\n"
        "print(flush=True); sys.stdin.read(); con.close()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, book.published, statements],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline() == b"\n"
        yield process
        if crash:
            process.kill()


def direct(book, query):
    with duckdb.connect(book.published, read_only=True) as con:
        return con.execute(query).fetchall()[0]


def test_publishing_succeeds_with_a_reader_attached(book):
    with analyst(book, read_only=True):
        assert book.run().attention == []
        assert direct(book, "select count(*) from prices") == (240,)


def test_with_a_writer_attached_the_night_completes_and_catches_up(book):
    with analyst(book, THEIR_WORK) as writer:
        assert book.value("select count(*) from prices") == 238
        done = book.process("run")
        assert done.returncode == 3
        assert f"(PID {writer.pid})" in done.stderr
        assert "lagbook publish" in (book.root / "reports" / "2024-06-28.html").read_text()
        assert "240" in book.process("sql", "select count(*) from prices").stdout
        assert "behind" in book.cli("status").stdout
        assert book.cli("publish").returncode == 1
    assert book.cli("publish").returncode == 0
    assert direct(book, STILL_THERE) == (2, 1, "2024-06-28", 3, 240, "kept")
    private = {path.name for path in (book.root / ".lagbook").glob("*.duckdb")}
    assert private - {"spare.duckdb"} == {"work.duckdb", "yours.duckdb"}  # no snapshot is left


def test_a_notebook_that_holds_the_file_itself_loses_nothing(book):
    with duckdb.connect(book.published) as con:
        assert book.value("select count(*) from prices") == 238
        assert "open for writing" in book.run().attention[0]
        assert book.process("publish").returncode == 1  # its lock still holds
        con.execute(THEIR_WORK)
    night(book)
    assert direct(book, STILL_THERE) == (2, 1, "2024-06-28", 3, 240, "kept")


@pytest.mark.parametrize("with_reader", [False, True])
def test_a_leftover_wal_keeps_their_work_and_spoils_none_of_ours(book, with_reader):
    with analyst(
        book,
        f"{THEIR_WORK} delete from internal.bars; drop view outlook; create table outlook as select 7 as x",
        crash=True,
    ):
        pass
    assert (book.root / "lagbook.duckdb.wal").exists()
    if with_reader:
        with analyst(book, read_only=True):
            night(book)
    night(book)
    night(book)
    assert not (book.root / "lagbook.duckdb.wal").exists()
    assert direct(book, STILL_THERE) == (2, 1, "2024-06-28", 3, 240, "kept")
    assert direct(book, "select count(*), (select x from outlook_yours) from outlook") == (8, 7)
    assert book.value("select twice from mine.notes") == 2


def test_a_wal_set_aside_by_a_publish_that_was_killed_is_given_back(book):
    with analyst(book, THEIR_WORK, crash=True):
        pass
    code = (
        "import os, sys, lagbook.store.publish as p, lagbook.cli as cli\n"
        "p.replace_durably = lambda *_: os._exit(9); sys.argv = ['lagbook', 'publish']; cli.main()"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=book.root).returncode == 9
    night(book)
    assert direct(book, STILL_THERE) == (2, 1, "2024-06-28", 3, 240, "kept")


def test_a_lost_private_folder_is_rebuilt(book):
    before = book.query(LEDGER)
    with analyst(book, THEIR_WORK):
        pass
    with analyst(book, "delete from internal.forecasts", crash=True):
        pass
    shutil.rmtree(book.root / ".lagbook")
    outcome = night(book)
    assert (outcome.run_id, outcome.bars, outcome.forecasts) == (2, 2, 8)
    assert_frame_equal(
        book.query(LEDGER).query("origin < '2024-06-28'").reset_index(drop=True), before
    )
    assert direct(book, STILL_THERE) == (2, 1, "2024-06-28", 3, 240, "kept")


def test_a_damaged_published_file_is_left_alone(book):
    book.published.write_bytes(b"not a database" * 1000)
    assert "move it away" in night(book).attention[0]
    assert book.value("select count(*) from prices") == 240
    assert book.published.read_bytes() == b"not a database" * 1000


def test_a_second_run_waits_and_readers_do_not(book):
    with open_store(Workspace(book.root), "run"):
        second = subprocess.Popen(
            book.command("run"), stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
        )
        assert f"Waiting for `lagbook run` (process {os.getpid()}" in second.stderr.readline()
        for command in (["status"], ["sql", "from runs"], ["regress", "ret[A] ~ ret[B]"]):
            assert book.process(*command).returncode == 0
        assert second.poll() is None
    second.communicate(timeout=120)
    assert (second.returncode, book.value("select count(*) from prices")) == (0, 240)


def test_duckdb_1_reads_every_relation_and_its_tables_survive(book):
    folder = os.environ.get("LAGBOOK_TEST_DUCKDB_1") or missing(
        "needs LAGBOOK_TEST_DUCKDB_1, a folder with duckdb 1.x"
    )
    code = (
        "import duckdb; assert duckdb.__version__[0] == '1'; con = duckdb.connect('lagbook.duckdb')\n"
        "for (view,) in con.execute(\"select view_name from duckdb_views() where not internal and schema_name = 'main'\").fetchall():\n"
        "    con.execute(f'select columns(*)::varchar from {view}').fetchall()\n"
        "con.execute('create or replace table old as select count(*) as n from prices_as_of(now())')"
    )
    for expected in (238, 240):
        subprocess.run(
            [sys.executable, "-c", code],
            cwd=book.root,
            env=os.environ | {"PYTHONPATH": folder},
            check=True,
        )
        night(book)
        assert book.value("select n from old") == expected


def files(book):
    return {path: path.read_bytes() for path in book.root.rglob("*.duckdb*")}


@pytest.mark.parametrize("name", ["lagbook.duckdb", ".lagbook/work.duckdb"])
def test_a_newer_format_is_refused_untouched(book, name):
    with duckdb.connect(book.root / name) as con:
        con.execute("update internal.meta set value = '99' where key = 'format'")
    before = files(book)
    done = book.cli("run")
    assert done.returncode == 1
    assert "format 99" in done.stderr
    assert files(book) == before


def test_migrations_apply_together_or_not_at_all(book, monkeypatch):
    first, second = sql.migrations(), "alter table internal.bars add column note varchar"
    monkeypatch.setattr(sql, "migrations", lambda: [*first, second, "select error('halfway')"])
    with pytest.raises(duckdb.Error, match="halfway"):
        book.run()
    monkeypatch.setattr(sql, "migrations", lambda: first)
    assert book.cli("publish").returncode == 0
    assert "note" not in book.query("from internal.bars")
    monkeypatch.setattr(sql, "migrations", lambda: [*first, second])
    assert book.cli("publish").returncode == 0
    assert book.query("from internal.bars").note.isna().sum() == 238
    monkeypatch.setattr(sql, "migrations", lambda: first)
    with pytest.raises(lagbook.LagbookError, match="Upgrade lagbook"):
        book.query("from prices")


def test_a_full_disk_leaves_the_published_file_whole(book):
    import resource
    import signal

    def small_files_only():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    before = book.published.read_bytes()
    for limit in (1, 3000, 200_000):  # noqa: B007
        done = book.process("run", preexec_fn=small_files_only)
        assert done.returncode == 1
        assert "free space" in done.stderr
        assert "Traceback" not in done.stderr
        assert book.published.read_bytes() == before
    night(book)
    assert book.value("select count(distinct origin) from forecasts") == 21
    assert not book.query(LEDGER).duplicated().any()


def test_file_size_follows_the_data_not_the_nights(tmp_path, monkeypatch):
    monkeypatch.setattr("lagbook.store.working.SMALL_FILE_BYTES", 0)  # as if these files were large
    assert ageing.waste(tmp_path, tickers=5, nights=15, settings=QUICK) <= 2


def test_tables_that_depend_on_themselves_and_on_macros_survive(book):
    tangled = """
    create table tree (id int primary key, parent int references tree (id));
    insert into tree values (1, null); insert into tree values (2, 1);
    create macro bps(x) as x * 1e4; create table moves (r double, b as (bps(r))); insert into moves values (0.5);
    """
    with analyst(book, tangled):
        pass
    sizes = []
    for _ in range(4):
        assert night(book).attention == []
        sizes.append(book.published.stat().st_size)
    assert direct(
        book, "select count(*), (select b from moves), (select count(*) from prices) from tree"
    ) == (2, 5000, 240)
    assert sizes[-1] <= 1.5 * sizes[0]


def test_a_restored_backup_is_never_overwritten(book, demo):
    shutil.copyfile(demo.published, book.published)
    assert "delete the folder .lagbook" in night(book).attention[0]
    assert book.published.read_bytes() == demo.published.read_bytes()
    shutil.rmtree(book.root / ".lagbook")
    assert book.cli("publish").returncode == 0
    assert_frame_equal(book.query(LEDGER), demo.query(LEDGER))
