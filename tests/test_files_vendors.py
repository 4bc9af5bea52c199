"""Saved price files in the layouts of particular vendors, and the general rules behind them."""

import io
import json
import shlex
import zipfile
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from statistics import fmean
from zoneinfo import ZoneInfo

import pytest

from lagbook.errors import InputError
from lagbook.sources.files import load, parse_columns, read
from lagbook.sources.files.shapes import tied
from tests.price_text import BARS, DAYS, bars, text
from tests.shared import ROOT, data

MADE_UP = ROOT / "tests" / "data" / "made_up"
EXPECTED = json.loads((MADE_UP / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_made_up_files(con, name):
    expected = EXPECTED[name]
    if "should" in expected:
        with pytest.raises(InputError, match=r"(?s)(monthly|returns).*\[series\."):
            read(con, MADE_UP / name, "bars")
        return
    assert read(con, MADE_UP / name, "bars").rows == expected["count"]
    for bar in expected["bars"]:
        query = f"SELECT {', '.join(list(bar)[2:])} FROM bars WHERE ticker = ? AND date = ?"
        found = con.execute(query, [bar["ticker"], bar["date"]]).fetchall()
        assert found == [pytest.approx(tuple(bar.values())[2:])]


@pytest.mark.parametrize(
    ("zone", "clock", "days_before"),
    [
        *((zone, time(0), 0) for zone in ("Europe/London", "Asia/Kolkata", "Asia/Tokyo")),
        *((zone, time(0), 0) for zone in ("Pacific/Auckland", "America/New_York", "UTC")),
        ("America/New_York", time(9, 30), 0),
        ("America/New_York", time(16), 0),
        ("America/New_York", time(17), 1),
        ("America/Chicago", time(17), 1),
        ("Australia/Sydney", time(10), 0),
        ("Europe/Zurich", time(17), 0),
    ],
)
@pytest.mark.parametrize("spelling", ["seconds", "milliseconds", "utc", "bare utc", "local"])
def test_instants_give_the_trading_day(con, take, zone, clock, days_before, spelling):
    spell = {
        "seconds": lambda t: int(t.timestamp()),
        "milliseconds": lambda t: t.timestamp() * 1000,
        "utc": lambda t: t.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
        "bare utc": lambda t: t.astimezone(UTC).replace(tzinfo=None),
        "local": datetime.isoformat,
    }[spelling]
    stamps = [datetime.combine(d - timedelta(days_before), clock, ZoneInfo(zone)) for d in DAYS]
    take("time,close\n" + "".join(f"{spell(stamp)},1.5\n" for stamp in stamps))
    assert bars(con, "date") == [(day,) for day in DAYS]


def test_each_market_in_a_file_keeps_its_own_days(con, take):
    zones = ["America/New_York", "Asia/Tokyo"]
    midnights = [(z, datetime.combine(day, time(0), ZoneInfo(z))) for z in zones for day in DAYS]
    take("ticker,time,close\n" + "".join(f"{z},{t.timestamp():.0f},1\n" for z, t in midnights))
    assert bars(con, "date") == [(day,) for day in DAYS * 2]


def test_a_market_that_closes_on_sundays_keeps_them(con, take):
    days = [day - timedelta(1) for day in DAYS]
    take("Date,Close\n" + "".join(f"{day} 15:00:00+03:00,1\n" for day in days))
    assert bars(con, "date") == [(day,) for day in days]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("DATE,O,H,L,C,V", "{d},{o},{h},{l},{c},{v}"),
        ("v,vw,o,c,h,l,t", "{v},{c},{o},{c},{h},{l},{d}"),
        ("Date,Open,High,Low,Close,Volume,Lots", "{d},{o},{h},{l},{c},{money},{v}"),
        ("Date,Open,High,Low,Close,Volume USD,Volume BTC", "{d},{o},{h},{l},{c},{money},{v}"),
        ("Date,Open,High,Low,Close,Volume_(Currency),Volume_(BTC)", "{d},{o},{h},{l},{c},1,{v}"),
        ("", "{d},{o},{h},{l},{c},{v}"),
        ("A title,,,,,", "{d:%Y%m%d}000000,{o},{h},{l},{c},{v}"),
        ("", "X;{d:%Y%m%d};{o};{h};{l};{c};{v}"),
        ("Date,Close\n2024-04-12,1\nDate,Open,High,Low,Close,Volume", "{d},{o},{h},{l},{c},{v}"),
    ],
)
def test_the_same_bars_under_other_headers(con, take, header, row):
    assert take(text(header, row)).tickers == ["X"]
    assert bars(con) == BARS


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("日期,开盘价,最高价,最低价,收盘价,成交量", "gbk"),
        ("日付,始値,高値,安値,終値,出来高", "shift_jis"),
        ("날짜,시가,고가,저가,종가,거래량", "euc_kr"),
        ("日期,開盤價,最高價,最低價,收盤價,成交股數", "big5"),
        ("Дата,Откр.,Макс.,Мин.,Цена,Объём", "cp1251"),
        ("Datum,Eröffnung,Hoch,Tief,Schluss,Stück", "cp1252"),
        ("Tarih,Açılış,Yüksek,Düşük,Şimdi,Hac.", "utf_8"),
    ],
)
def test_encodings(con, take, header, encoding):
    take(text(header).encode(encoding))
    assert bars(con) == BARS


@pytest.mark.parametrize(
    "name",
    [
        "Close (split adjusted)",
        "Cierre ajustado",
        "Bereinigter Schlusskurs",
        "Clôture ajustée",
        "수정종가",
        "收盘价(前复权)",
    ],
)
def test_an_adjusted_close_in_any_language(con, take, name):
    take(f"Date,{name},Close\n2024-03-04,1.5,3\n")
    assert bars(con, "close, adj_close") == [(3, 1.5)]


@pytest.mark.parametrize(
    "header", ["Dag,Eerste,Hoogste,Laagste,Laatste,Aantal", "DD,OP,HI,LO,CL,QT", "x y,a b,b,e,f,g"]
)
def test_the_columns_that_a_refusal_shows_read_the_file(con, take, header):
    with pytest.raises(InputError) as refusal:
        take(text(header))
    take(text(header), columns=shlex.split(str(refusal.value).partition("give --columns")[2])[0])
    assert bars(con) == BARS


@pytest.mark.parametrize("header", ["Date,PX,QT", "Date,Bid,Ask", "Date,Koers,Aantal"])
def test_the_fields_of_one_stock_are_no_tickers(take, header):
    with pytest.raises(InputError, match="--columns"):
        take(text(header, "{d},{c},{v}"))
    assert take(text(header, "{d},{c},{v}"), columns="close=*").rows == 2 * len(BARS)


def test_an_identifier_shows_that_the_columns_are_no_tickers(take):
    with pytest.raises(InputError, match="--columns"):
        take(text("GVKEY,DATE,PX", "1004,{d},{c}"))


def test_tickers_of_one_letter_stay_tickers(take):
    header = "Date,O,H,L,C,V"
    assert take(text(header, "{d},{c},1{c},2{c},3{c},4{c}")).tickers == sorted("OHLCV")


def test_columns_overrule_the_names(con, take):
    content = text("Date,Name,Close,Mid,Volume", "{d},Fund,1,{c},{v}")
    reading = take(content, columns="Close = mid, volume=, ticker=")
    assert bars(con, "ticker, close, volume") == [("X", bar[4], None) for bar in BARS]
    assert "close ← Mid\n  columns ignored: Name, Close, Volume\n" in reading.describe()
    with pytest.raises(InputError, match='no column is named "Mdi"'):
        take(content, columns="close=Mdi")


@pytest.mark.parametrize("header", ["", "a,b,c,d"])
def test_columns_by_position(con, take, header):
    take(text(header, "{v},{c},{d},{o}"), columns="date=3,close=2,volume=1")
    assert bars(con, "date, close, volume") == [(bar[0], *bar[4:]) for bar in BARS]


@pytest.mark.parametrize("given", ["PRC", "PRC=close", "close=A,close=B"])
def test_faulty_columns(given):
    with pytest.raises(InputError, match="--columns"):
        parse_columns(given)


def test_the_ticker_option_renames_one_ticker_and_never_merges_two(con, take):
    reading = take(text("Symbol,Date,Close", "2781,{d},{c}"), ticker="BTC-USD")
    assert (reading.renamed_from, set(bars(con, "ticker"))) == ("2781", {("BTC-USD",)})
    with pytest.raises(InputError, match=r"several tickers \(A, B\)"):
        take(text("Date,A,B", "{d},{o},1{c}"), ticker="C")


def test_a_crsp_midpoint_is_a_price(con, take):
    take("PERMNO,date,PRC,CFACPR\n1,20240304,-10.5,2\n")
    assert bars(con, "close, adj_close") == [(10.5, 5.25)]


def test_a_stock_keeps_its_bars_when_it_moves_to_another_series(con, take):
    rows = "A,EQ,2024-03-04,1\nA,BL,2024-03-04,7\nA,BE,2024-03-05,2\nA,BL,2024-03-06,7\n"
    take(f"Symbol,Series,Date,Close\n{rows}")
    assert bars(con, "close") == [(1,), (2,)]


@pytest.mark.parametrize("last", ["2024-04-15,60,61,59,6", "2024-04-15,60,61,60.5,900000\n"])
def test_a_short_row_that_lost_more_than_its_volume_is_refused(take, last):
    with pytest.raises(InputError, match="line 32 has 5 cell"):
        take(text("Date,Open,High,Low,Close,Volume") + last)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([day for day in DAYS if day.weekday() == 4] + [DAYS[-1] + timedelta(3)], "weekly"),
        (["2023-01-31", "2023-02-28", "2023-03-31", "2023-04-28"], "monthly"),
        (["202301", "202302"], "months"),
        (["Jan 2023", "Feb 2023"], "months"),
    ],
)
def test_bars_that_are_not_daily(take, cells, cause):
    with pytest.raises(InputError, match=rf"(?s){cause}.*\[series"):
        take("Date,Close\n" + "".join(f"{cell},1.5\n" for cell in cells))


def test_a_rarely_traded_stock_is_daily(take):
    days = [DAYS[0] + timedelta(n) for n in (0, 1, 9, 30, 32, 45, 46, 80, 87)]
    assert take("Date,Close\n" + "".join(f"{day},1.5\n" for day in days)).rows == len(days)


def test_an_archive_must_hold_one_file(take):
    def archive(*names):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
            for name in names:
                packed.writestr(name, text("Date,Close", "{d},{c}"))
        return file.getvalue()

    assert take(archive("data/a.csv", "__MACOSX/data/._a.csv")).rows == len(BARS)
    with pytest.raises(InputError, match=r"holds 2 files \(a.csv, b.csv\)"):
        take(archive("a.csv", "b.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "row", ['{d},${o},${h},${l},${c},"{v:,}"', "{d},{o} €,{h} €,{l} €,{c} €,{v},"]
)
def test_signs_and_footers_need_no_careful_pass(con, take, monkeypatch, row, encoding):
    monkeypatch.setattr(load, "carefully", None)
    content = text("Date,Open,High,Low,Close,Volume\n,USD,USD,USD,USD,", row)
    reading = take(f"{content}\nTotal,,,,,1\nSource: us".encode(encoding))
    assert (bars(con), reading.left_out) == (BARS, {"heading, note or total": 3})


@pytest.mark.parametrize("fault", ['"$1,5"', "$1.2.3", "1 500 x", "$2,500.5"])
def test_a_fault_deep_among_signed_numbers_is_still_found(take, fault):
    rows = [f'{DAYS[0] - timedelta(n)},"$1,000.50",' for n in range(3000)]
    rows[500] = f"{DAYS[0] - timedelta(500)},{fault}" + "," * ("2,5" not in fault)
    with pytest.raises(InputError, match="line 502"):
        take("\n".join(["Date,Close", *rows]))


@pytest.mark.parametrize("first", range(7))
def test_a_market_that_never_closes_is_dated_alike_whatever_the_span(take, first):
    days = [DAYS[first] + timedelta(n) for n in range(24)]
    rows = "".join(f"{day - timedelta(1)}T16:00:00Z,1\n" for day in days)  # midnight in Hong Kong
    assert take(f"time,close\n{rows}").first == days[0]


def test_positions_cost_no_first_row_of_unix_times(take):
    assert take("1709510400,7,1.5\n1709596800,7,2.5\n", columns="date=1,close=3").rows == 2


def test_a_very_wide_table_needs_no_careful_pass(take, monkeypatch):
    monkeypatch.setattr(load, "carefully", None)
    rows = [f"{day}{',1234.567890123456' * 600}\n" for day in DAYS[:9]]
    assert take("".join(["Date", *(f",T{n}" for n in range(600)), "\n", *rows])).rows == 5400


@pytest.mark.parametrize("header", ["Dag,Eerste,Laatste", "DAG,EERSTE,LAATSTE", "DD,OP,CL"])
@pytest.mark.parametrize("row", ["{d},{o},{c}", "{d},{c},{o}", "{d},{c},{c}5"])
def test_two_prices_of_one_stock_are_no_tickers(con, take, header, row):
    with pytest.raises(InputError, match=r"'close=\*'") as refusal:
        take(text(header, row))
    take(text(header, row), columns=shlex.split(str(refusal.value).split("give --columns")[1])[0])
    assert bars(con, "close") == [pytest.approx(bar[4:5], rel=0.01 * ("5" in row)) for bar in BARS]


@pytest.mark.parametrize(
    "content",
    [
        text("Dag,Hoogste,Laagste", "{d},{h},{l}"),
        text("Dag,Hoogste,Laagste,Laatste", "{d},{h},{l},{c}"),
        "Datum,Geld,Brief\n2024-03-04,60.1,60.2\n",
    ],
)
def test_other_prices_that_stay_together_are_no_tickers(take, content):
    with pytest.raises(InputError, match="--columns"):
        take(content)


def test_classes_of_one_share_are_tickers(take):
    assert take(text("Date,GOOG,GOOGL", "{d},{c},{c}5")).tickers == ["GOOG", "GOOGL"]


def test_real_stocks_are_seldom_tied_and_their_opens_and_closes_nearly_always(con):
    days = con.execute(f"""
        SELECT list(open ORDER BY date)[-59:], list(close ORDER BY date)[-59:]
        FROM '{data("markets/us_sp500_2014_2024.parquet")}' GROUP BY ticker HAVING min(open) > 0 AND count(open) = count(*)
        ORDER BY ticker
    """).fetchall()
    days = [(opens, closes) for opens, closes in days if len(closes) == 59]
    rebased = [[close / closes[0] for close in closes] for _, closes in days]
    assert fmean(tied(*both) for both in days) > 0.99
    assert fmean(tied(*both) for both in pairwise(rebased)) < 0.01


def test_a_few_stamps_that_may_be_midnights_or_closes_are_refused(take):
    with pytest.raises(InputError, match="a time on 2024-03-05, or the midnight"):
        take("time,close\n2024-03-05T15:00:00Z,1\n2024-03-06T15:00:00Z,1\n")


def test_a_last_bar_stamped_on_the_hour_keeps_its_day(con, take):
    rows = "".join(f"{day}T14:30:00Z,1\n" for day in DAYS[:6])
    take(f"time,close\n{rows}{DAYS[6]}T17:00:00Z,1\n")
    assert bars(con, "date") == [(day,) for day in DAYS[:7]]


@pytest.mark.parametrize(
    "text",
    [
        'Date,Close\n2024-03-04,980\n2024-03-05,"1,020"\n',
        "Date;Close;Change\n2024-03-04;980;0,5\n2024-03-05;1.020;4,1\n",
    ],
)
def test_the_rest_of_a_file_settles_a_thousands_separator(con, take, text):
    take(text)
    assert bars(con, "close") == [(980,), (1020,)]
