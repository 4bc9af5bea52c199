"""Saved price files: the layouts that are read, and what comes out of them."""

import csv
import gzip
import io
import subprocess
import sys
from datetime import date, datetime, timedelta

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lagbook.errors import InputError
from lagbook.sources.files import read
from lagbook.sources.files.text import Text
from tests.shared import ROOT, SAMPLE, data

MADE = ROOT / "tests" / "data" / "saved_files"
JAN_13, JAN_14 = date(2020, 1, 13), date(2020, 1, 14)


def bars(con, columns="*"):
    return con.execute(f"SELECT {columns} FROM bars ORDER BY bars.ticker, bars.date").fetchall()


@pytest.fixture
def take(con, tmp_path):
    def take(content, name="X.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(con, path, "bars", **options)

    return take


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.fixture
def parquet(con, tmp_path):
    def parquet(query, options=""):
        con.execute(f"COPY ({query}) TO '{tmp_path / 'X.parquet'}' (FORMAT parquet {options})")
        return read(con, tmp_path / "X.parquet", "bars")

    return parquet


@pytest.mark.parametrize(
    "path", [p for p in sorted(MADE.iterdir()) if "refuse" not in p.name], ids=lambda p: p.name
)
def test_the_same_bars_in_every_layout(con, path):
    expected = [
        ("IBM", date.fromisoformat(day), *map(float, (*prices, prices[-1], volume)), None, None)
        for day, *prices, volume in csv.reader((MADE / "expected.csv").read_text().split()[1:])
    ]
    if path.name in ("german_excel.csv", "investing.csv"):  # saved in whole cents
        expected = [(*r[:2], *(round(p, 2) for p in r[2:7]), *r[7:]) for r in expected]
    if path.name == "investing.csv":
        expected = [(*row[:7], pytest.approx(row[7], abs=5000), None, None) for row in expected]
    reading = read(con, path, "bars", ticker="IBM")
    assert bars(con) == expected
    assert (reading.rows, reading.first, reading.last) == (33, expected[0][1], expected[-1][1])


@pytest.mark.parametrize(
    ("name", "tickers", "rows", "first", "close", "volume"),
    [
        ("google_finance_ORCL", 1, 252, "2010-01-04", 24.85, 26795074),
        ("long_tidyquant", 6, 294, "2023-07-14", 190.69, 41573900),
        ("metatrader5_EURUSD", 1, 299, "2021-11-08", 1.15864, 83542950000),
        ("nasdaq_quoted_volume_MSFT", 1, 299, "2022-12-21", 244.43, 23690610),
        ("quandl_wiki_ORCL", 1, 252, "2000-01-03", 118.1, 24528700),
        ("quantmod_wide", 2, 598, "2020-01-02", 75.087502, 135480400),
        ("tiingo_GOOGL", 1, 10, "2018-01-05", 1110.29, 1493389),
        ("wide_close_only", 10, 2990, "1989-12-29", 0.117203, None),
        ("wsj_AAPL", 1, 299, "2021-03-26", 121.21, 94071234),
        ("yahoo_website_IBM", 1, 299, "2022-12-29", 141.059998, 2337200),
        ("yahoo_website_null_rows_RELIANCE.NS", 1, 298, "2018-12-13", 1107.050049, 9297518),
        ("yfinance_history_tz_NACLIND.NS", 1, 299, "2023-12-14", 72.9, 163520),
    ],
)
def test_files_as_their_owners_saved_them(con, name, tickers, rows, first, close, volume):
    reading = read(con, data(f"saved_files/real/{name}.csv"), "bars")
    assert (len(reading.tickers), reading.rows, reading.as_traded) == (tickers, rows, False)
    assert bars(con, "date::VARCHAR, close, volume")[0] == (first, pytest.approx(close), volume)


@pytest.mark.parametrize("folder", ["saved_files/real", "vendor_errors", "reference"])
def test_the_direct_and_the_careful_pass_agree(con, monkeypatch, folder):
    def everything():
        paths = sorted(data(folder).glob("*.csv"))
        return [(read(con, path, "bars"), bars(con)) for path in paths]

    direct = everything()
    monkeypatch.setattr(Text, "direct", lambda *_: None)
    assert direct and direct == everything()


def test_the_sample_is_read_directly_and_without_pandas():
    script = f"""
import sys, duckdb, pathlib
from lagbook.sources.files import load, read
load.carefully = None
reading = read(duckdb.connect(), pathlib.Path({str(SAMPLE)!r}), "bars")
print(reading.rows, *reading.tickers, "pandas" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "12154 AAPL FB GOOG IBM MSFT False"


def test_the_table_has_fixed_columns_and_is_all_that_is_left(tmp_path):
    (tmp_path / "x.csv").write_text("Date,Close\n2020-01-13,1\n2020-01-13,1\n2020-01-14,\n")
    con = duckdb.connect()
    read(con, tmp_path / "x.csv", 'my "bars"')
    [(database, _, name, columns, types, _)] = con.execute("SHOW ALL TABLES").fetchall()
    assert (database, name) == ("temp", 'my "bars"')
    assert " ".join(columns) == "ticker date open high low close adj_close volume dividend split"
    assert types == ["VARCHAR", "DATE", *["DOUBLE"] * 8]


@pytest.mark.parametrize(
    "header",
    [
        "date,A.Open,A.Close,BRK.B.Open,BRK.B.Close",
        "date,Open_A,Close_A,Open_BRK.B,Close_BRK.B",
        ",A Open,A Adj Close,BRK.B Open,BRK.B Adj Close",
        "Price,Open,Close,Open,Close\nTicker,A,A,BRK.B,BRK.B\nDate,,,,",
        "Ticker,A,A,BRK.B,BRK.B\n\nPrice,Open,Close,Open,Close\nDate,,,,",
        "Date,Open,Close,Open,Close\n,A,A,BRK.B,BRK.B",
        ",A,,BRK.B,\nDate,Open,Close,Open,Close",
    ],
)
def test_tickers_side_by_side(con, take, header):
    take(f"{header}\n2020-01-13,1,2,3,4\n")
    assert bars(con, "ticker, open, close, adj_close") == [("A", 1, 2, 2), ("BRK.B", 3, 4, 4)]


def test_a_table_of_closes_may_hold_tickers_that_look_like_column_names(con, take):
    reading = take("Date,LOW,DAY,T,NA,7203,Remarks\n2020-01-13,1,2,3,4,,checked\n")
    assert bars(con, "ticker, close") == [("DAY", 2), ("LOW", 1), ("NA", 4), ("T", 3)]
    assert reading.left_out == {"no close": 1}


@pytest.mark.parametrize(
    "text",
    [
        '"A title on\ntwo lines"\nDate,Close\n2020-01-13,1.5\n2020-01-14,2.5\n',
        "Title\r\n\r\nDate,Close\n2020-01-13,1.5\n2020-01-14,2.5\n",
        "Date,Close\r2020-01-13,1.5\r2020-01-14,2.5",
        "sep=;\nDate;Close (EUR)\n;EUR\n2020-01-13;1,5\n2020-01-14;2,5\nTotal;4\n",
        "Date,2020-02-01\nDate,Close\n2020-01-13,1.5\nDate,Close\n2020-01-14,2.5\nSource: us",
        '"Index" "X.Close"\n2020-01-13 1.5\n2020-01-14 2.5\n',
        ',Date,Close,Note\n0,2020-01-13,1.5,\n1,2020-01-14,2.5,"two\nlines"\n',
    ],
)
def test_what_surrounds_the_table_costs_no_row(con, take, text):
    take(text)
    assert bars(con, "ticker, date, close") == [("X", JAN_13, 1.5), ("X", JAN_14, 2.5)]


def test_line_ends_that_change_late_cost_no_row(take):
    rows = [f"{JAN_13 + timedelta(days=-i)},1.5" for i in range(4000)]
    for first, then in (("\n", "\r\n"), ("\r\n", "\n"), ("\n", "\r")):
        text = first.join(["Date,Close", *rows[:3000], ""]) + then.join(rows[3000:])
        assert take(text).rows == 4000


@pytest.mark.parametrize(
    "cell",
    [
        *("2020/1/13", "20200113", "13.01.2020", "1/13/20", "13-Jan-20", "January 13th, 2020"),
        *("Mon, 13 janv. 2020", "2020年1月13日", "43843", "1578925800", "1578925800000"),
        *("2020-01-13 00:00:00+09:00", "2020-01-13T23:00:00.000-05:00", "1/13/2020 4:00 PM"),
    ],
)
def test_date_spellings(take, cell):
    assert take(f'Date,Close\n"{cell}",1\n').first == JAN_13


def test_short_years_lie_in_the_past(take):
    assert take("Date,Close\n01/15/62,1\n").first == date(1962, 1, 15)


def test_one_late_date_settles_the_order(take):
    rows = "".join(f"T{i},01/02/2020,1\n" for i in range(200))
    assert take(f"Ticker,Date,Close\n{rows}A,02/13/2020,1\n").first == date(2020, 1, 2)


def test_a_date_format_settles_the_order_and_spares_plain_dates(take):
    assert take("Date,Close\n01/02/20,1\n", date_format="%y/%m/%d").first == date(2001, 2, 20)
    assert take("Date,Close\n2020-01-13,1\n", date_format="%d/%m/%Y").first == JAN_13


@pytest.mark.parametrize(
    ("cells", "closes"),
    [
        (["1.234", "1.5"], [1.234, 1.5]),
        (["1.234", "1,5"], [1234, 1.5]),
        (["12.500", "1.000.000"], [12500, 1e6]),
        (["1\u202f234,5 €", "EUR 2"], [1234.5, 2]),
        (["1'234.5", "1,23,456.5"], [1234.5, 123456.5]),
        (["-$37.63", "(2.5)"], [-37.63, -2.5]),
        (["0", "-1e2"], [0, -100]),
    ],
)
def test_number_spellings(con, take, cells, closes):
    take(f"Date;Close\n2020-01-13;{cells[0]}\n2020-01-14;{cells[1]}\n")
    assert [close for (close,) in bars(con, "close")] == closes


@pytest.mark.parametrize("marker", ["", "null", "N/A", "-", "#N/A", "NaN", "inf", "1e999"])
def test_missing_is_null(con, take, marker):
    reading = take(f"Date,Open,Close\n2020-01-13,{marker},1.125\n2020-01-14,1,{marker}\n")
    assert bars(con, "open, close") == [(None, 1.125)]
    assert reading.left_out == {"no close": 1}


@pytest.mark.parametrize(
    ("name", "option", "title", "ticker"),
    [
        ("aapl (1).CSV", None, "", "AAPL"),
        ("0700.HK.csv", None, "", "0700.HK"),
        ("BRK-B.txt", None, "", "BRK-B"),
        ("it's [a]*.csv", None, "", "IT'S [A]*"),
        ("prices.csv", "o'x", "", "o'x"),
        ("prices.csv", None, "Symbol: IBM\n", "IBM"),
        ("prices.csv", "MSFT", "Symbol: IBM\n", "MSFT"),
    ],
)
def test_where_the_ticker_comes_from(con, take, name, option, title, ticker):
    take("Date,Close\n2020-01-13,9\n", "it's a.csv")  # what a pattern would match
    take(f"{title}Date,Close\n2020-01-13,1\n", name, ticker=option)
    assert bars(con, "ticker, close") == [(ticker, 1)]


def test_repeated_rows_collapse_into_the_fullest(con, take):
    reading = take("Date,Close,Volume,Dividend\n2020-01-13,1,,0.5\n" + "2020-01-13,1,7,0\n" * 2)
    assert bars(con, "close, volume, dividend") == [(1, 7, 0.5)]
    assert reading.left_out == {"repeated day": 2}


def test_actions_without_a_close_move_to_the_next_bar(con, take):
    reading = take(
        "Ticker,Date,Close,Dividend,Split\n"
        "A,2020-01-10,8,0,1\nA,2020-01-11,,0.25,4:1\nB,2020-01-12,5,0,0\nA,2020-01-13,2,0.5,\n"
        "A,2020-01-14,,0.1,\nA,2020-01-14,3,0.1,1/2\nA,2020-01-15,,9,\n"
    )
    assert bars(con, "dividend, split") == [(None, None), (0.75, 4), (0.1, 0.5), (None, None)]
    assert reading.left_out == {"no close": 2, "dividend or split after the last bar": 1}


@pytest.mark.parametrize(
    ("header", "cells", "as_traded", "adj_close"),
    [
        ("Close,Volume,Other", "2,0,0", False, 2),
        ("Close,dividends,splits", "2,0,0", True, 2),
        ("Close,Dividends,Stock Splits", "2,0,0", False, 2),
        ("Close,Adj Close,Split", "2,1,0", False, 1),
        ("Close,Adj Close,Split", "2,,0", True, 2),
        ("Adj Close,Dividend,Split", "2,0,0", False, 2),
    ],
)
def test_which_files_are_as_traded(con, take, header, cells, as_traded, adj_close):
    assert take(f"Date,{header}\n2020-01-13,{cells}\n").as_traded is as_traded
    assert bars(con, "close, adj_close") == [(2, adj_close)]


def test_real_actions_without_an_adjusted_close(con, parquet):
    source = data("markets/raw_with_actions_2011_2021.parquet")
    assert parquet(f"SELECT * EXCLUDE adj_close FROM '{source}'").as_traded
    splits = con.execute("SELECT split FROM bars WHERE ticker = 'AAPL' AND split > 0 ORDER BY date")
    assert [round(split) for (split,) in splits.fetchall()] == [7, 4]


def test_the_description_stays_short(take):
    rows = "".join(f"T{i:04},2020-01-13,1\n" for i in range(5000))
    assert take(f"Symbol,Date,Last\n{rows}A,2020-01-14,\n").describe().splitlines() == [
        "X.csv: 5,000 bars, 2020-01-13 to 2020-01-13",
        "  tickers: T0000, T0001, T0002, T0003, T0004, T0005 and 4,994 more",
        "  columns: ticker ← Symbol, date, close ← Last",
        "  rows left out: no close (1)",
        "  no adjusted close: the close is taken as adjusted",
    ]


def test_a_workbook_mixes_stored_and_written_values(con, take):
    rows = [["Prices"], [], ["Code", "Date", "Close", "Open"]]
    rows += [[7203, datetime(2020, 1, 13), 1.234, "#N/A"], [7203, 43844, "2,5", 2]]
    take(workbook(notes=[["Read me"]], prices=rows), "x.xlsx")
    assert bars(con, "ticker, date, close, open") == [
        ("7203", JAN_13, 1.234, None),
        ("7203", JAN_14, 2.5, 2),
    ]


def test_a_workbook_with_two_sheets_of_prices_is_refused(take):
    rows = [["Date", "Close"], [JAN_13, 1]]
    with pytest.raises(InputError, match=r"several sheets hold data \(A, B\)"):
        take(workbook(A=rows, B=rows), "x.xlsx")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 1.125 AS A, 2 AS B, TIMESTAMP_NS '2020-01-13' AS __index_level_0__",
        "SELECT '13.01.2020' AS Date, '1,125' AS A, '2,0' AS B, 7 AS __index_level_0__",
        """SELECT 1.125 AS "('Close', 'A')", 2 AS "('Close', 'B')", DATE '2020-01-13' AS Date""",
        """SELECT 1.125 AS "('A', 'Close')", 2 AS "('B', 'Close')", 20200113 AS "('Date', '')" """,
        "SELECT unnest(['A', 'B']) AS symbol, '2020-01-13' AS date, unnest([1.125, 2]) AS close",
    ],
)
def test_parquet_layouts(con, parquet, query):
    parquet(query)
    assert bars(con, "ticker, date, close") == [("A", JAN_13, 1.125), ("B", JAN_13, 2)]


@pytest.mark.parametrize("time", ["00:00:00+09", "00:00:00+13", "00:00:00-08", "16:00:00-05"])
def test_parquet_instants_keep_their_local_date(parquet, time):
    stamp = f"TIMESTAMPTZ '2020-01-13 {time}' + to_hours(24 * i)"
    reading = parquet(f"SELECT {stamp} AS Date, 1 AS Close FROM range(5) AS days(i)")
    assert (reading.first, reading.last) == (JAN_13, date(2020, 1, 17))


def test_parquet_instants_follow_the_zone_that_pandas_noted(parquet):
    note = """, KV_METADATA {pandas: '{"metadata": {"timezone": "America/New_York"}}'}"""
    query = "SELECT TIMESTAMPTZ '2020-01-13 16:00:00-05' AS Date, 1 AS Close"
    assert parquet(query, note).first == JAN_13


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    prices=st.dictionaries(
        st.tuples(
            st.sampled_from(
                ["T", "F", "NA", "null", "0700.HK", "<script>", "=1+1", "a'\"b,;", "é"]
            ),
            st.dates(date(1990, 1, 1), date(2024, 1, 1)),
        ),
        st.integers(-(10**4), 10**9).map(lambda cents: cents / 100),
        max_size=8,
    ),
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t|"),
    spelling=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%b %d, %Y", "%Y%m%d"]),
    style=st.sampled_from(["{:.2f}", "{:,.2f}", "${:,.2f}"]),
    marks=st.sampled_from([".,", ",."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_round_trip(
    con, tmp_path_factory, prices, order, separator, spelling, style, marks, encoding, pack
):
    prices = {**prices, ("Z", date(2024, 1, 31)): 1.5}  # this date shows the order
    rows = [("Ticker", "Date", "Close")] + [
        (ticker, day.strftime(spelling), style.format(close).translate(str.maketrans(".,", marks)))
        for (ticker, day), close in prices.items()
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([row[i] for i in order] for row in rows)
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    path.write_bytes(pack(text.getvalue().encode(encoding)))
    read(con, path, "bars")
    assert bars(con, "ticker, date, close") == sorted((*key, v) for key, v in prices.items())
