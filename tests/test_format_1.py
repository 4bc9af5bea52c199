"""A workspace made by the first release opens whole, and keeps its numbers and its live record."""

import gzip
import shutil

import duckdb
import pytest
from pandas.testing import assert_frame_equal

from tests.book import Book, sample
from tests.night import night
from tests.shared import ROOT

FOLDER = ROOT / "tests" / "data" / "format1"
UNCHANGED_BY_A_NIGHT = ("prices", "restatements", "problems", "features", "notes")


def unpacked(name, target):
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(gzip.decompress((FOLDER / f"{name}.gz").read_bytes()))
    return target


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Every relation, as the release itself shows it."""
    path = unpacked("lagbook.duckdb", tmp_path_factory.mktemp("released") / "lagbook.duckdb")
    with duckdb.connect(path, read_only=True) as con:
        names = [row[0] for row in con.execute("show tables").fetchall()]
        return {name: con.execute(f"from {name} order by all").df() for name in names}


def workspace(folder, with_working_file):
    book = Book(folder)
    for name in ("lagbook.toml", "prices.csv"):
        shutil.copy(FOLDER / name, folder)
    unpacked("lagbook.duckdb", book.published)
    if with_working_file:
        unpacked("work.duckdb", folder / ".lagbook" / "work.duckdb")
    return book


def assert_same(book, name, expected, where="true"):
    columns = ", ".join(f'"{column}"' for column in expected)
    found = book.query(f"select {columns} from {name} where {where} order by all")
    assert_frame_equal(found, expected.reset_index(drop=True), rtol=1e-12, obj=name)


@pytest.mark.parametrize("with_working_file", [True, False])
def test_every_relation_keeps_its_rows(tmp_path, released, with_working_file):
    book = workspace(tmp_path, with_working_file)
    assert book.cli("publish").returncode == 0
    assert [name for name, rows in released.items() if rows.empty] == ["coefficient_moves"]
    assert len(released) == 21
    for name, expected in released.items():  # the release timed those two after it had published
        assert_same(
            book,
            name,
            expected.drop(columns=["publish_seconds", "report_seconds"], errors="ignore"),
        )
    assert book.value("select count(*) from internal.bands") * 5 == len(released["forecasts"])


def test_the_next_nights_continue_its_specs_and_catch_up_with_its_correction(
    tmp_path, released, set_clock
):
    book = workspace(tmp_path / "old", with_working_file=False)
    set_clock("2013-02-28 19:00")
    assert night(book).attention == []
    for name in UNCHANGED_BY_A_NIGHT:
        assert_same(book, name, released[name])
    old = released["forecasts"]
    assert_same(book, "forecasts", old[old["mode"] == "live"], "mode = 'live'")
    assert set(book.query("from models where is_current").spec) == set(released["models"].spec)

    # AAPL's close of 14 February was corrected after its backtest had been written.
    fresh = Book(tmp_path / "fresh")
    for name in ("lagbook.toml", "prices.csv"):
        shutil.copy(FOLDER / name, fresh.root)
    night(fresh)
    corrected = "select ticker, origin, ret, hi95 from forecasts where model = 'ols' and ticker = 'AAPL' and horizon = 1 and origin between '2013-02-14' and '2013-02-22' order by all"
    assert_frame_equal(book.query(corrected), fresh.query(corrected), rtol=2e-2)
    assert (book.query(corrected).ret.isin(old.ret) == False).all()  # noqa: E712

    set_clock("2013-03-01 18:30")
    book.load(sample("AAPL", "IBM", "MSFT").query("date >= '2013-02-27'"))
    night(book)
    live = "select n from scoreboard where mode = 'live' and horizon = 1 and ticker = 'IBM'"
    assert list(book.query(live).n) == [4] * 5
