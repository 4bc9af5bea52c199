"""Stored prices follow the nightly files, and survive their accidents."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lagbook.errors import InputError
from tests.book import PRICES, Book, log_returns, walk
from tests.fetching import days, fetch_and_check, problems

A, B = walk("A", 80), walk("B", 80)


@pytest.fixture
def folder(tmp_path):
    return Book(tmp_path / "book").settings('source = "files"\nfiles = "*.csv"')


def save(book, **files):
    for name, bars in files.items():
        bars.to_csv(book.root / f"{name}.csv", index=False)
    return fetch_and_check(book)


def test_a_deleted_row_goes_and_a_later_start_deletes_nothing(folder):
    mistyped = A[-1:].assign(date=pd.Timestamp("2025-03-03"))
    save(folder, a=pd.concat([A, mistyped]), b=B)
    assert problems(save(folder, a=A.drop(40), b=B[50:])) == []
    assert days(folder, "A") == list(A.date.drop(40))
    assert days(folder, "B") == list(B.date)
    removed = folder.query("from restatements where kind = 'removal' order by date")
    assert list(removed.date) == [A.date[40], mistyped.date.item()]
    assert folder.value("select count(*) from internal.superseded") == 2


def test_a_row_stays_while_another_file_has_it(folder):
    wrong = A.copy()
    wrong.loc[45, PRICES] *= 1.03
    save(folder, old=A[:60], new=wrong[30:])
    save(folder, new=A[30:].drop([40, 45, 70]))
    assert days(folder, "A") == list(A.date.drop(70))
    assert_allclose(folder.query("from prices order by date").close, A.close.drop(70))
    save(folder, old=A[:60].drop(40))
    assert days(folder, "A") == list(A.date.drop([40, 70]))


def test_a_file_cut_short_loses_nothing_and_is_a_concern_until_mended(folder):
    save(folder, a=A[["ticker", "date", "close"]])
    path = folder.root / "a.csv"
    whole = path.read_text()
    path.write_text("\n".join(whole.splitlines()[:70]).rpartition(".")[0][:-1])
    for _ in range(2):
        assert problems(fetch_and_check(folder)) == [("file_cut_short", "A")]
    assert_allclose(folder.query("from prices order by date").close, A.close)
    path.write_text(whole)
    assert problems(fetch_and_check(folder)) == []
    assert folder.query("from restatements").empty


def test_bad_and_missing_files_are_concerns_every_night_and_the_rest_are_read(folder):
    for name in "xy":
        (folder.root / f"{name}.csv").write_text("404 Not Found")
    with pytest.raises(InputError, match=r"(?s)x\.csv.*y\.csv"):
        fetch_and_check(folder)
    refused = folder.cli("import", str(folder.root / "*.csv"), "absent.csv")
    assert refused.returncode == 2
    assert all(name in refused.stderr for name in ("x.csv", "y.csv", "absent.csv"))
    assert problems(save(folder, a=A, y=B)) == [("bad_file", None)]
    assert fetch_and_check(folder).exit_code == 3
    assert days(folder, "B") == list(B.date)
    for path in folder.root.glob("*.csv"):
        path.unlink()
    assert problems(fetch_and_check(folder)) == [("no_file", None)]


def test_another_company_in_a_file_waits_night_after_night_for_accept(folder):
    save(folder, a=A[:-1], b=B[:-1])
    other = walk("C", 60).assign(ticker="A")
    assert problems(save(folder, a=other, b=B)) == [("refused", "A")]
    assert problems(fetch_and_check(folder)) == [("refused", "A")]
    assert (days(folder, "A"), days(folder, "B")) == (list(A.date[:-1]), list(B.date))
    assert "1 new bars, 59 corrected, 20 removed" in folder.cli("accept", "A").stderr
    assert problems(fetch_and_check(folder)) == []
    assert_allclose(folder.returns("A"), log_returns(other))


def test_settings_name_the_columns_and_the_calendar(folder):
    odd = A[["ticker", "date", "close", "volume"]].set_axis(["ticker", "date", "X", "Y"], axis=1)
    files = 'source = "files"\nfiles = "*.csv"\ncolumns = "close=X,volume=Y"\n'
    save(folder.settings(f'{files}file_calendar = {{ "a*.csv" = "weekdays" }}'), a=odd)
    assert_allclose(folder.query("from prices order by date").volume, A.volume)
    assert folder.value("select calendar from tickers").startswith("weekdays")
    fetch_and_check(folder.settings(files))
    assert folder.value("select calendar from tickers") == "XNYS"


def test_adjusted_files_that_share_no_day_leave_a_seam_until_one_spans_it(folder):
    save(folder, early=A[:40], late=A[40:])
    assert list(folder.query("from internal.seams").date) == [A.date[40]]
    save(folder, middle=A[35:45])
    assert folder.query("from internal.seams").empty
