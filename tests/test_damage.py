"""Damaged files: the good copy stays, the other is rebuilt, and a concern says so."""

import random
import shutil

import duckdb
import pytest
from pandas.testing import assert_frame_equal

from lagbook.errors import LagbookError
from lagbook.store import blocks
from lagbook.store.publish import publish
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace
from tests.book import LEDGER, Book, market
from tests.night import night

NOTES = "create table notes as select range as id, hash(range) as note from range({})"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    book = Book(tmp_path_factory.mktemp("damage")).from_frame(market("AB", 300))
    night(book)
    book.ledger = book.query(LEDGER)
    return book


@pytest.fixture
def book(original, tmp_path):
    book = Book(shutil.copytree(original.root, tmp_path / "book"))
    book.ledger, book.working = original.ledger, Workspace(book.root).working
    return book


def codes(outcome):
    return [concern.code for concern in outcome.concerns]


def edit(path, statements):
    with duckdb.connect(path) as con:
        con.execute(statements)


def block_of(path, table):
    """Where the file holds the start of a table's last column, or its catalog."""
    source = f"pragma_storage_info('{table}')" if table else "pragma_metadata_info()"
    last = " order by column_id desc, row_group_id" if table else ""
    with duckdb.connect(path, read_only=True) as con:
        (block,) = con.execute(
            f"select block_id from {source} where block_id >= 0{last}"
        ).fetchone()
    return blocks.FIRST_BLOCK + block * blocks.USUAL_BLOCK_BYTES


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 4
    path.write_bytes(data)


def wipe(path, at):
    with path.open("rb+") as file:
        file.seek(at)
        file.write(bytes(4096))


def assert_recovered(book, words):
    done = book.cli("publish")
    assert done.returncode == 0, done.stderr
    assert words in done.stderr
    assert words in book.value("select detail from concerns where code = 'database_rebuilt'")
    assert_frame_equal(book.query(LEDGER), book.ledger)
    for path in (book.published, book.working):  # by DuckDB's own reading of every block
        with duckdb.connect(path, read_only=True) as con:
            for place, name in con.sql(
                "select schema_name, table_name from duckdb_tables()"
            ).fetchall():
                con.sql(f"select sum(hash(columns(*))) from {place}.{name}").fetchall()


def test_a_flipped_bit_is_mended_with_what_was_never_published(book):
    edit(book.working, "create table unpublished as select 7 as x")
    flip(book.working, block_of(book.working, "internal.bars") + 100)
    outcome = night(book)
    assert (codes(outcome)[0], outcome.exit_code) == ("database_rebuilt", 3)
    assert book.value("from unpublished") == 7
    assert_frame_equal(book.query(LEDGER), book.ledger)
    assert "database_rebuilt" not in codes(night(book))


@pytest.mark.parametrize("where", ["internal.bars", "catalog", "header", "end"])
def test_a_working_file_past_mending_is_rebuilt(book, where):
    edit(book.working, "create table mine as select 7 as x; create view seen as from mine, prices")
    book.cli("publish")
    edit(book.published, NOTES.format(5))
    if where == "end":
        book.working.write_bytes(book.working.read_bytes()[:600_000])
    else:
        table = None if where == "catalog" else where
        wipe(book.working, 0 if where == "header" else block_of(book.working, table))
    assert_recovered(book, "All that had been published is whole")
    assert (book.value("select max(x) from seen"), len(book.query("from notes"))) == (7, 5)


def test_a_bit_flipped_anywhere_in_either_file_loses_nothing(book):
    edit(book.published, NOTES.format(5))
    rng = random.Random(1)
    for path in [book.working, book.published] * 3:
        assert book.cli("publish").returncode == 0
        flip(path, rng.randrange(path.stat().st_size))
        assert book.cli("publish").returncode == 0
        assert not blocks.is_damaged(book.published)
        assert_frame_equal(book.query(LEDGER), book.ledger)
        assert len(book.query("from notes")) == 5


def test_damage_during_a_run_is_not_published(book):
    book.cli("publish")  # which leaves a spare
    at, before = block_of(book.working, "internal.bars"), book.published.read_bytes()
    with open_store(Workspace(book.root), "run") as store:
        wipe(book.working, at)
        with pytest.raises(LagbookError, match="left as it was"):
            publish(store)
    assert book.published.read_bytes() == before
    assert_recovered(book, "rebuilt")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("internal.bars", "Your tables were whole"),
        ("internal.runs", "was replaced"),
        ("notes", "Back as at the last publish: notes"),
        (None, "back as they were"),
    ],
)
def test_a_damaged_published_file_keeps_the_analysts_tables(book, table, words):
    edit(book.published, NOTES.format(500))
    notes = book.query("from notes")
    book.cli("publish")
    flip(book.published, block_of(book.published, table) + 100)
    done = book.cli("sql", f"from {table or 'notes'}")
    assert (done.returncode, "lagbook publish" in done.stderr) == (1, True)
    assert_recovered(book, words)
    assert_frame_equal(book.query("from notes"), notes)


def test_a_published_file_that_is_gone_comes_back_with_the_analysts_tables(book):
    edit(book.published, NOTES.format(5))
    book.cli("publish")
    book.published.unlink()
    assert "Your tables are back" in book.cli("publish").stderr
    assert book.cli("publish").stderr == ""
    assert len(book.query("from notes")) == 5


def test_a_wal_that_does_not_fit_the_published_file_is_named(book):
    backup, wal = book.published.read_bytes(), book.root / "lagbook.duckdb.wal"
    edit(book.published, NOTES.format(5))
    edit(book.published, "pragma disable_checkpoint_on_shutdown; insert into notes values (1, 1)")
    book.published.write_bytes(backup)
    for command in ("status", "publish"):
        done = book.cli(command)
        assert (done.returncode, wal.name in done.stderr) == (1, True)
    wal.unlink()
    assert book.cli("publish").returncode == 0


def test_a_damaged_table_with_no_copy_keeps_the_rows_that_can_be_read(book):
    edit(book.published, NOTES.format(400_000))
    flip(book.published, block_of(book.published, "notes") + 100)
    damaged = book.published.read_bytes()
    assert_recovered(book, "notes_salvaged")
    assert (
        250_000 < book.value("select count(*) from notes_salvaged where note = hash(id)") < 400_000
    )
    assert [path.read_bytes() for path in book.root.glob("lagbook.damaged-*")] == [damaged]


def test_damage_in_both_files_is_told(book):
    for path in (book.working, book.published):
        wipe(path, block_of(path, "internal.bars"))
    assert book.cli("publish").returncode == 0
    assert "bars" in book.value("select detail from concerns where detail like '%not be saved%'")


def test_a_free_block_is_no_damage(tmp_path):
    path = tmp_path / "free.duckdb"
    edit(path, f"{NOTES.format(200_000)}; checkpoint; create table more as from notes")
    at = block_of(path, "notes")
    edit(path, "drop table notes")
    flip(path, at + 100)
    assert (blocks.is_damaged(path), blocks._failing(path)) == (False, [])
    flip(path, block_of(path, "more") + 100)
    assert blocks.is_damaged(path)
