"""Saved files that hold no prices: series, calendars of events, and holdings."""

import csv
import zipfile
from datetime import date

import pytest

from lagbook.errors import InputError
from lagbook.sources.files import read_holdings, read_series
from lagbook.steps.fetch import fetch
from lagbook.steps.series import load_series
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import Book
from tests.shared import data

JAN_31, FEB_29 = date(2024, 1, 31), date(2024, 2, 29)


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "x.csv").write_text(text)
        return tmp_path / "x.csv"

    return saved


@pytest.mark.parametrize("name", ["cboe_vix", "fred_oil", "french_factors_daily"])
def test_published_series_load_as_they_are(con, tmp_path, name):
    path = data(f"series/{name}.csv")
    header, *rows = csv.reader(path.read_text().split("\n\n")[-1].splitlines())
    expected = [
        (header[i], float(row[i]))
        for i in sorted(range(1, len(header)), key=header.__getitem__)
        for row in rows
        if row[i]
    ]
    reading = read_series(con, path)
    assert [(row.column, row.value) for row in reading.rows] == expected
    assert reading.columns == header[1:]
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.write(path, path.name)
    assert read_series(con, tmp_path / "packed.zip") == reading


@pytest.mark.parametrize(
    "text",
    [
        "date,x\n2024-01-31,0\n2024-02-01,.\n2024-02-29,-0.015\n",
        "Rates, in percent; monthly\nUpdated:,2024-03-05\n,x\n202401,0\n202402,-1.5%\n",
        "Monat;x;Notiz\n2024-01;0;a\n2024-02;-0,015;b\nQuelle: wir\n",
        "period\tx\nJan 2024\t0\nFeb 2024\t(0.015)\n",
        ",x\n202312,-99.99\n202401,0\n202402,-0.015\n\n Annual: January-December\n,x\n2024,9\n",
        "Value weighted\n,x\n20240131,0\n20240229,-0.015\n\nEqual weighted\n,x\n20240131,7\n",
        ",date,x\n0,31/01/2024,0\n1,29/02/2024,-0.015\n2,29/02/2024,-0.015\n",
        "TIME_PERIOD,x\n2024M01,0\n2024M02,-0.015\n",
    ],
)
def test_one_series_in_many_spellings(con, saved, text):
    assert read_series(con, saved(text)).rows == [
        ("x", None, JAN_31, 0),
        ("x", None, FEB_29, -0.015),
    ]


@pytest.mark.parametrize("cell", ["2023Q4", "2023-Q4", "Q4 2023", "2023", "12/2023", "2023:12"])
def test_a_period_is_dated_on_its_last_day(con, saved, cell):
    assert read_series(con, saved(f"when,x\n{cell},1\n")).rows[0].date == date(2023, 12, 31)


@pytest.mark.parametrize(
    ("text", "ticker"),
    [
        ("date\n2024-01-31\n2024-02-29\n", None),
        ("2024-01-31\n2024-02-29\n", None),
        ("date\n31 Jan 2024\n29 Feb 2024\n", None),
        ("date,name\n2024-01-31,January meeting\n2024-02-29,Extra meeting\n", None),
        ("Symbol,Earnings Date,When\nA,2024-01-31 16:00,AMC\nA,2024-02-29 16:00,\n", "A"),
        ("A,2024-01-31\nA,2024-02-29\n", "A"),
    ],
)
def test_dates_alone_are_events(con, saved, text, ticker):
    rows = read_series(con, saved(text)).rows
    assert rows == [("event", ticker, JAN_31, 1), ("event", ticker, FEB_29, 1)]


def test_a_column_of_tickers_and_a_chosen_column(con, saved):
    path = saved("ticker,date,EPS,Sales\nB,2024-01-31,-1,5\nA,2024-01-31,2,6\n")
    reading = read_series(con, path, column="eps")
    assert reading.rows == [("EPS", "A", JAN_31, 2), ("EPS", "B", JAN_31, -1)]
    assert reading.columns == ["EPS"]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("date,x\n2024-01-31,1\n", "y", 'no column is named "y" .found: date, x'),
        ("date,x\n2024-01-31,1\n2024-01-31,2\n", None, "line 3: x has two values"),
        ("date,x\n2024-01-31,high\n2024-02-01,2\n", None, 'line 2: "high" under "x"'),
        ("date,x\n2024-01-31,.\n", None, "no values"),
        ("date,x\n", None, "no values"),
        ("date\n2024-01-31\n2024-02-30\n", None, 'line 3: "2024-02-30"'),
        ("date,x\n01/02/2024,1\n", None, "ambiguous"),
        ("<html><body>Too many requests</body></html>", None, "no column holds dates"),
    ],
)
def test_series_refusals(con, saved, text, column, cause):
    with pytest.raises(InputError, match=f"^x.csv: .*{cause}"):
        read_series(con, saved(text), column=column)


def holdings(path):
    return [(lot.ticker, lot.shares) for lot in read_holdings(path)]


@pytest.mark.parametrize(
    "text",
    [
        "ticker,shares\nNA,1200.5\nMAX,-40\n",
        "NA,1200.5\nMAX,-40\n",
        "My account\n\nName;Symbol;Quantity\nA bank;NA;1.200,5\n;MAX;-40\nTotal;;1.160,5\nAs of today",
        'Shares,Ticker\n"1,200.50",NA\n(40),MAX\n',
    ],
)
def test_holdings_in_many_spellings(saved, text):
    assert holdings(saved(text)) == [("NA", 1200.5), ("MAX", -40)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ticker,shares\nA,1,200\n", "line 2 has 3 cell"),
        ("ticker,shares\nA,some\n", 'line 2: "some" under "shares"'),
        ("ticker,shares\n,5\n", "line 2 has no ticker"),
        ("ticker,weight\nA,1\n", "no header names both ticker and shares"),
    ],
)
def test_holdings_refusals(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        holdings(saved(text))


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ('ticker,shares\nA,"1,000"\n', [1000]),
        ('ticker,shares\nA,"1,234"\nB,12.345\n', [1234, 12.345]),
        ("ticker\tshares\nA\t1,000\nB\t50\n", [1000, 50]),
        ("ticker;shares\nA;1.000\nB;50\n", [1000, 50]),
        ("ticker;shares;price\nA;1,234;9,50\n", [1.234]),
        ('ticker,shares,price\nA,"1,234","9,50"\n', [1.234]),
        ("ticker,Shares ('000)\nA,1.5\n", [1500]),
        ("ticker,Quantity in thousands\nA,1.5\n", [1500]),
    ],
)
def test_counts_of_shares_as_spreadsheets_save_them(saved, text, shares):
    assert [count for _, count in holdings(saved(text))] == shares


def test_units_of_a_fund_or_thousands_of_shares(saved):
    with pytest.raises(InputError, match=r'line 2: nothing in the file tells whether "12\.345"'):
        holdings(saved("ticker;shares\nA;12.345\nB;50\n"))


def test_a_holding_is_not_taken_for_a_note_because_of_its_name(saved):
    text = "name,ticker,shares\nTotal,TTE,10\nApple Inc.,AAPL,N/A\nTotal,,10\n"
    assert holdings(saved(text)) == [("TTE", 10), ("AAPL", None)]


def test_the_side_of_a_holding_is_understood_or_refused(saved):
    text = "ticker,shares,Long / Short,type\nA,1,S,\nB,2,L,Short-term\nC,3,,short\n"
    assert holdings(saved(text)) == [("A", -1), ("B", 2), ("C", -3)]
    with pytest.raises(InputError, match='line 2: the side "Verkauf" is not known'):
        holdings(saved("ticker,shares,side\nA,1,Verkauf\n"))


def test_a_series_finds_its_tickers_however_it_spells_them(tmp_path):
    settings = 'source = "files"\nfiles = "prices.csv"\n[series.eps]\nfile = "eps.csv"'
    book = Book(tmp_path / "book").settings(settings)
    rows = [f"{ticker},2024-01-31,{n}" for n, ticker in enumerate(["aapl", "BRK.B", "BA.L"])]
    (book.root / "eps.csv").write_text("\n".join(["ticker,date,eps", *rows]))
    for priced, found in (("AAPL,BAL", "BRK.B"), ("AAPL,BAL,BRK-B", "BRK-B")):
        closes = ",".join(str(10**n) for n in range(priced.count(",") + 1))
        (book.root / "prices.csv").write_text(f"date,{priced}\n2024-01-31,{closes}\n")
        with start_run(Workspace(book.root), "run", whole=True) as run:
            fetch(run)
            load_series(run)
            stored = run.con.sql("select ticker from series order by value").fetchall()
        assert stored == [("AAPL",), (found,), ("BA.L",)]
