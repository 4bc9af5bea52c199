"""Users' SQL reads and exports freely, and never writes to the workspace's own files."""

import duckdb
import pytest

import lagbook
from lagbook.store.guard import require_one_select
from tests.book import Book, market


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    book = Book(tmp_path_factory.mktemp("guard") / "böök")
    book.load(market("A", 30))
    (book.root / "features").mkdir()
    (book.root / "features" / "mine.sql").write_text("select 1")
    (book.root / "link.csv").symlink_to("lagbook.toml")
    (book.root / "hard.csv").hardlink_to(book.root / "lagbook.toml")
    (book.root / "inside").symlink_to(".lagbook")
    return book


@pytest.fixture
def book(stored, monkeypatch):
    monkeypatch.chdir(stored.root)
    monkeypatch.setenv("HOME", str(stored.root))
    return stored


def contents(book):
    return {path: path.read_bytes() for path in book.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "query",
    [
        "attach '.lagbook/work.duckdb' as w; delete from w.internal.bars",
        "ATTACH IF NOT EXISTS DATABASE 'inside/work.duckdb' AS w",
        "attach or replace 'duckdb:.lagbook/work.duckdb' as w",
        "use memory; detach lagbook; attach ('lagbook' || '.duckdb') as w; drop view w.prices",
        "copy (select 1) to 'lagbook.toml'",
        "copy (select 'é' similar to 'x') /* é */ TO -- here\n '{root}/features/../lagbook.toml'",
        "copy prices to lagbook.toml",
        'copy prices to "lagbook.toml" (format csv)',
        "copy prices to 'lagbook'\n'.toml'",
        "copy prices to $$lagbook.duckdb$$",
        r"copy prices to E'lagbook\x2etoml'",
        "copy prices to '~/lagbook.toml'",
        "copy prices to 'file://{root}/lagbook.toml'",
        "copy prices to 'link.csv'",
        "copy prices to 'hard.csv'",
        "copy prices to 'lagbook.duckdb.wal'",
        "copy prices to 'features/mine.sql'",
        "copy prices to 'inside/new.csv'",
        "copy prices to '.' (partition_by ticker, overwrite)",
        "set variable p = 'lagbook.toml'; copy prices to (getvariable('p'))",
        "with done as (copy prices to 'lagbook.toml') select 1",
        "explain analyze copy prices to 'lagbook.toml'",
        "export database '.lagbook'",
        "export database lagbook to '.lagbook'",
        "pragma enable_profiling; set profiling_output = 'lagbook.toml'; select 1",
        "set log_query_path = 'lagbook.toml'; select 1",
    ],
)
def test_own_files_are_never_written(book, query):
    before, query = contents(book), query.format(root=book.root)
    done = book.cli("sql", query)
    assert (done.returncode, "read-only" in done.stderr) == (2, True), done.stderr
    with pytest.raises(lagbook.InputError, match="read-only"):
        book.query(query)
    assert contents(book) == before


def test_a_path_may_be_a_parameter(book):
    for query in ("copy (select ?) to ?", "copy (select $1) to ('./' || $2)"):
        with pytest.raises(lagbook.InputError, match="own files"):
            book.query(query, "out.csv", "lagbook.toml")
        book.query(query, "lagbook.toml", "out.csv")
        assert book.value("from read_csv('out.csv', header = true)") == "lagbook.toml"
    with pytest.raises(lagbook.InputError, match="not given"):
        book.query("prepare p as copy prices to $1; execute p('lagbook.toml')")


def test_reading_and_exporting_still_work(book):
    for query in (
        "copy (from 'import.csv') to 'features/out.parquet'; select count(*) from 'features/out.parquet'",
        "copy prices to 'parts' (partition_by ticker); select count(*) from 'parts/*/*.csv'",
        "attach 'mine.duckdb'; create table mine.p as from prices; select count(*) from mine.p;",
        "set timezone = 'UTC'; create temp table t as from prices; select count(*) as copy from t -- end",
        "select 30 from read_text('lagbook.toml')",
        "pivot (select ticker from prices) on ticker",
    ):
        assert book.query(query).iloc[0, -1] == 30
    assert book.cli("sql", " ; ").returncode == 2


def test_a_feature_is_one_select_that_only_reads():
    with duckdb.connect() as con:
        require_one_select(con, "-- mine\nwith a as (select 1 as copy) from a union all select 2;")
        for text in (
            "",
            "select 1; select 2",
            "delete from t",
            "with a as (delete from t returning *) from a",
            "with a as (insert into t values (1) returning *) from a",
            "with a as (copy t to 'x.csv') select 1",
            "from checkpoint()",
        ):
            with pytest.raises(lagbook.InputError):
                require_one_select(con, text)
