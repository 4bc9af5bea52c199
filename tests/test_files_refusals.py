"""Saved price files that are refused: each message gives the file, the cause and the remedy."""

import gzip
import random
from functools import partial

import pytest

from lagbook.errors import InputError
from lagbook.sources.files import grid, opening, read
from tests.shared import ROOT

MADE = ROOT / "tests" / "data" / "saved_files"
GOOD = "Date,Close\n2020-01-13,1.5\n"


def refusal(con, path, **options):
    with pytest.raises(InputError) as caught:
        read(con, path, "bars", **options)
    message = str(caught.value)
    assert message.startswith(f"{path.name}: ")
    assert len(message.splitlines()) <= 2
    assert con.execute("SHOW ALL TABLES").fetchall() == []
    return message


def test_day_and_month_are_never_guessed(con):
    message = refusal(con, MADE / "refuse_ambiguous_dates.csv")
    assert 'line 2: the date "03/12/2012" is ambiguous' in message
    assert "--date-format (date_format in lagbook.toml) as %d/%m/%Y or %m/%d/%Y" in message


def test_two_closes_for_one_day(con):
    message = refusal(con, MADE / "refuse_two_closes_one_day.csv", ticker="IBM")
    assert "IBM has two different closes on 2012-12-05, 188.65 and 189.01 (lines 4, 7)" in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("Date,Close\n", "no prices under the header"),
        ("Date,Close\n2020-01-13,null\n", "no prices under the header"),
        ("2020-01-13,1,2\n2020-01-14,1,2\n", "no header names both a date and a close"),
        ("DATE,OPEN,HIGH,LOW\n2020-01-13,1,2,1\n", "found: DATE, OPEN, HIGH, LOW"),
        ("Date,Close,Close\n2020-01-13,1,2\n", 'two columns are named "Close"'),
        (GOOD + "2020-01-14,about 2\n", 'line 3: "about 2" under "Close" is not a number'),
        (GOOD + '2020-01-14,"2,5"\n', 'line 3: "2,5" under "Close" is not a number'),
        (GOOD + "2020-01-14,1,234.5\n", "line 3 has 3 cell(s), but the header has 2"),
        (GOOD + "2020-01-14\n", "line 3 has 1 cell"),
        (GOOD + "2020-01", 'line 3: "2020-01" cannot be read as a date'),
        (GOOD + "2020-02-30,2\n", 'line 3: "2020-02-30" cannot be read as a date'),
        (GOOD + "14/01/20,2\n", 'line 3: "14/01/20" cannot be read as a date'),
        (GOOD + ",2\n", 'line 3: "" cannot be read as a date'),
        (GOOD + "MSFT\n2020-01-14,2\n", 'line 3: "MSFT" cannot be read as a date'),
        ("Date,Close\n13/01/2020,1\n01/14/2020,1\n", 'line 3: "01/14/2020" cannot be read'),
        ("Date,Close\n13/01/2020,1\n2020-03-02,1\n", 'line 3: "2020-03-02" cannot be read'),
        ("Date,Close\n20/01/13,1\n20/01/14,1\n", "the year or the day could come first"),
        ("Date;Close\n2020-01-13;1.234\n", 'line 2: nothing in the file tells whether "1.234"'),
        ('Date,Close\n2020-01-13,"1,234"\n', 'line 2: nothing in the file tells whether "1,234"'),
        ("Ticker,Date,Close\nA,2020-01-13,1\n,2020-01-14,1\n", "line 3 has no readable ticker"),
        ('Date,Close,Note\n2020-01-13,1,"a\n2020-01-14,2,b\n', "line 2 has a quote"),
        ("Date,Close\n" + "".join(f"2020-01-13 1{i}:00,{i}\n" for i in range(3)), "is intraday"),
        (gzip.compress(GOOD.encode())[:-9], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or protected workbook"),
        (b"PAR1 and no more", "If it is damaged"),
    ],
)
def test_faulty_content(con, tmp_path, content, cause):
    path = tmp_path / "X.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cause in refusal(con, path)


@pytest.mark.parametrize("date_format", ["dd/mm/yyyy", "%d/%m", "%m/%d/%Y", "%d%d%m%Y%Q"])
def test_a_date_format_that_does_not_fit(con, tmp_path, date_format):
    (tmp_path / "X.csv").write_text("Date,Close\n13/01/2020,1\n")
    assert "--date-format" in refusal(con, tmp_path / "X.csv", date_format=date_format)


def test_faulty_paths(con, tmp_path):
    (tmp_path / ".csv").write_text(GOOD)
    assert "--ticker" in refusal(con, tmp_path / ".csv")
    assert "No such file" in refusal(con, tmp_path / "absent.csv")
    assert "not a file" in refusal(con, tmp_path)


@pytest.mark.parametrize(("start", "megabytes"), [(b"Date", 2000), (b"PK\x03\x04", 100)])
def test_a_file_past_the_limit(con, tmp_path, start, megabytes):
    with (tmp_path / "X.csv").open("wb") as file:
        file.write(start)
        file.truncate(megabytes * 10**6 + 1)
    assert f"over the limit of {megabytes:,} MB" in refusal(con, tmp_path / "X.csv")


def test_the_limit_holds_for_what_is_unpacked(con, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "check_size", partial(grid.check_size, limit=10**6))
    (tmp_path / "X.csv.gz").write_bytes(gzip.compress(bytes(2 * 10**6)))
    assert "the unpacked file is over the limit" in refusal(con, tmp_path / "X.csv.gz")


@pytest.mark.parametrize("seed", range(10))
def test_random_bytes(con, tmp_path, seed):
    (tmp_path / "X.csv").write_bytes(random.Random(seed).randbytes(4**seed))
    assert "Traceback" not in refusal(con, tmp_path / "X.csv")
