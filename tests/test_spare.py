"""A publish reuses the file that was published before, but never one that can still be read."""

import os
import random

import duckdb
import pytest

from lagbook.store import blocks, spare
from lagbook.store.workspace import Workspace
from tests.book import Book, market
from tests.night import night

BARS = market("AB", 120)
DAYS = BARS.date.unique()[-4:]


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "major", lambda _: 8)  # wherever the tests' files are, a local disk
    book = Book(tmp_path)
    book.night = lambda number: night(book.from_frame(BARS[BARS.date <= DAYS[number]]))
    book.night(0)
    return book


def test_the_file_before_last_becomes_the_next_with_the_analysts_work(book):
    first = book.published.stat().st_ino
    book.night(1)
    assert Workspace(book.root).spare.stat().st_ino == first
    with duckdb.connect(book.published) as con:
        con.execute("create table notes as select 7 as x")
    book.night(2)
    assert book.published.stat().st_ino == first
    book.night(3)  # nobody has written since the last publish
    assert book.query("select max(date), max(x) from prices, notes").values.tolist() == [
        [DAYS[3], 7]
    ]
    with duckdb.connect(book.published) as con:
        con.execute("update notes set x = 8")
    book.night(3)
    assert book.value("from notes") == 8


def test_a_file_that_a_reader_holds_is_never_written_to(book):
    before = book.published.read_bytes()
    with book.published.open("rb") as reader:
        book.night(1)
        book.night(2)
        assert reader.read() == before
    assert book.value("select max(date) from prices") == DAYS[2]


def test_a_file_with_another_name_is_never_written_to(book):
    backup, before = book.root / "backup.duckdb", book.published.read_bytes()
    os.link(book.published, backup)
    book.night(1)
    book.night(2)
    assert backup.read_bytes() == before
    assert book.value("select max(date) from prices") == DAYS[2]


def test_a_symbolic_link_is_not_replaced_behind_its_targets_back(book):
    book.published.symlink_to(book.published.rename(book.root / "elsewhere.duckdb"))
    assert "it is a link" in book.night(1).attention[0]
    assert book.published.is_symlink()
    assert book.value("select max(date) from prices") == DAYS[1]


def test_a_copy_is_made_equal_whatever_it_held(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCKS_FOR_A_THREAD", 1)
    source, copy, rng = tmp_path / "source", tmp_path / "copy", random.Random(0)
    data = bytearray(rng.randbytes(2_000_000))
    for _ in range(20):
        for _ in range(rng.randrange(3)):
            data[rng.choice([rng.randrange(12_288), rng.randrange(len(data))])] ^= 1
        source.write_bytes(data[: rng.choice([5000, rng.randrange(len(data)), len(data)])])
        spare.make_equal(copy, source)
        assert copy.read_bytes() == source.read_bytes()
