"""What analysts made survives a publish and an upgrade, also where it stands in lagbook's way."""

import gzip
import shutil
from pathlib import Path

import duckdb
import pytest

from lagbook.store import views
from lagbook.store.workspace import Workspace
from tests.book import Book, market
from tests.test_damage import edit

FORMAT_1 = Path(__file__).parent / "data" / "format1"
NOTICES = "select string_agg(detail, '; ') from concerns where code = 'object_set_aside'"


@pytest.fixture
def book(tmp_path):
    book = Book(tmp_path / "book")
    book.load(market("AB", 60))
    return book


@pytest.fixture
def released(tmp_path):
    book = Book(tmp_path / "released")
    book.published.write_bytes(gzip.decompress((FORMAT_1 / "lagbook.duckdb.gz").read_bytes()))
    return book


def test_a_replaced_view_is_kept_and_an_index_is_told(book):
    edit(
        book.published,
        "create or replace view outlook as select 7 as x; create view above as select outlook.x from outlook;"
        "create or replace macro prices_as_of(n) as table select n + 1; create index quick on internal.bars (date)",
    )
    assert book.cli("publish").returncode == 0
    told = book.value(NOTICES)
    assert all(name in told for name in ("outlook_yours", "prices_as_of_yours", "index quick"))
    for _ in range(2):
        assert book.value("from outlook_yours") == book.value("from above") == 7
        assert book.value("from prices_as_of_yours(1)") == 2
        assert "ticker" in book.query("from outlook")
        book.cli("publish")
    assert book.query("from concerns where code = 'object_set_aside'").empty


def test_an_index_alone_is_told_and_a_comment_is_no_replacement(book):
    edit(book.published, "comment on view prices is 'mine'; create index i on internal.bars (date)")
    book.cli("publish")
    assert book.value(NOTICES).startswith("your index i ")
    assert "prices_yours" not in book.value(NOTICES)


def test_relations_made_at_run_time_are_lagbooks_own(book):
    working = Workspace(book.root).working
    edit(
        working, "create table momentum as select 1 as x; create view calm as from momentum, prices"
    )
    book.cli("publish")
    edit(book.published, "create table notes as select 1")
    edit(
        working,
        "update momentum set x = 2; update internal.meta set value = '' where key = 'views'",
    )
    book.cli("publish")
    assert book.value("select max(x) from calm") == 2
    edit(working, "drop view calm; drop table momentum")
    book.cli("publish")
    names = set(book.query("show tables").name)
    assert names - set(views.public_views()) == {"notes"}


def test_the_newest_run_has_its_publish_seconds_in_both_files(book):
    seconds = book.value("select publish_seconds from runs")
    assert seconds > 0
    book.cli("publish")
    assert book.value("select publish_seconds from runs") == seconds


def test_format_1_is_read_in_todays_relations_and_left_untouched(released):
    before = released.published.read_bytes()
    for view in views.public_views():
        released.query(f"from {view}")
    (copy,) = released.root.glob(".lagbook/*")
    made = copy.stat().st_mtime_ns
    assert set(released.query("from noted").note) == {"watch this"}
    for command in (["status"], ["sql", "from concerns"], ["regress", "ret[AAPL] ~ ret[IBM]"]):
        done = released.cli(*command)
        assert done.returncode in (0, 3), done.stderr
    assert (released.published.read_bytes(), copy.stat().st_mtime_ns) == (before, made)
    edit(released.published, "update notes set note = 'changed'")
    assert released.value("select note from noted") == "changed"
    assert not copy.exists()


def test_format_1_is_read_where_nothing_can_be_written(released):
    (released.root / ".lagbook").touch()
    assert released.value("select count(*) from concerns") >= 0
    assert released.value("select note from noted") == "watch this"


def test_a_table_with_a_new_relations_name_survives_the_upgrade(released):
    edit(
        released.published,
        'create table "Concerns" as select 7 as x; create unique index one on concerns (x);'
        "create view worry as select x from lagbook.main.concerns; create index i on internal.bars (date)",
    )
    shutil.copy(FORMAT_1 / "lagbook.toml", released.root)
    for _ in ("read only", "upgraded"):
        assert released.value("from concerns_yours") == released.value("from worry") == 7
        assert "remedy" in released.query("from concerns")
        assert released.cli("publish").returncode == 0
    with duckdb.connect(released.published) as con, pytest.raises(duckdb.ConstraintException):
        con.execute("insert into concerns_yours values (7)")
