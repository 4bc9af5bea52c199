"""The user's series: from files and URLs, through the night."""

import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from lagbook.config import parse
from lagbook.errors import InputError
from tests.book import Book, log_returns, market, trading_days, walk
from tests.night import night
from tests.own import concerns_of, estimates, ols, write
from tests.shared import data

DAYS = trading_days(120)
BARS = market("AB", 120)
SIGNAL = pd.DataFrame({"Date": DAYS, "Level": np.random.default_rng(1).normal(0, 1, 120).round(4)})
TABLE = '[series.signal]\nfile = "signal.csv"\nknown = "12:00 America/New_York"\n'
MODELS = ols("uses", "ret ~ lag(signal)") + ols("other", "ret ~ lag(ret)")
KEY = "s3cr3t-key-77"


def book_with(root, signal, settings=TABLE + MODELS):
    book = Book(root).from_frame(BARS, f"backtest = 20\n{settings}")
    signal.to_csv(root / "signal.csv", index=False)
    return book


def test_factors_and_lagged_vix_with_a_feature_agree_with_statsmodels(tmp_path):
    french, vix, oil = (
        data(f"series/{name}.csv") for name in ("french_factors_daily", "cboe_vix", "fred_oil")
    )
    bars = walk("A", trading_days(400, end="2018-12-14"))
    book = Book(tmp_path).from_frame(
        bars,
        f"backtest = 3\n[series.ff]\nfile = '{french}'\n[series.oil]\nfile = '{oil}'\n"
        f"[series.vix]\nfile = '{vix}'\ncolumn = 'CLOSE'\nknown = '16:15 America/New_York'\n"
        + ols("factors", "ret ~ ff_mkt_rf + ff_smb + ff_hml")
        + ols("ahead", "ret ~ lag(vix) + lag(week)"),
    )
    write(
        book,
        week="select ticker, date, sum(ret) over (order by date rows 4 preceding) as week from features",
    )
    assert night(book).concerns == ()
    assert book.value("select count(distinct name) from series") == 6
    assert book.value("select min(value) from series where name = 'oil'") == (
        pd.read_csv(oil).DCOILWTICO.min()
    )

    ret = log_returns(bars)
    lines = [line.split(",") for line in french.read_text().splitlines() if line[:8].isdigit()]
    factors = pd.DataFrame(
        [line[1:4] for line in lines], pd.to_datetime([line[0] for line in lines]), dtype=float
    )
    close = pd.read_csv(vix, index_col="DATE", parse_dates=True).CLOSE
    known = close.shift().reindex(ret.index)  # each day's comes a quarter of an hour late
    lagged = pd.concat([known, ret.rolling(5, min_periods=1).sum()], axis=1).shift()
    for model, terms in (("factors", factors.reindex(ret.index)), ("ahead", lagged)):
        oracle = sm.OLS(ret, sm.add_constant(terms), missing="drop").fit()
        assert_allclose(np.sort(estimates(book, model, "A")), np.sort(oracle.params), rtol=1e-8)
    asked = book.regress("ret ~ ff_mkt_rf + ff_smb + ff_hml", "--ticker", "A")["coefficients"]
    assert_allclose(
        sorted(row["estimate"] for row in asked), np.sort(estimates(book, "factors", "A")), 1e-8
    )


def test_a_revision_refits_its_readers_from_that_day(tmp_path):
    book, revised = book_with(tmp_path / "book", SIGNAL), SIGNAL.copy()
    night(book)
    revised.loc[110, "Level"] += 3
    night(book_with(book.root, revised))
    redone = book.query("select model, min(origin) from forecasts where run_id = 2 group by all")
    assert dict(redone.to_numpy()) == {"uses": DAYS[110]}
    night(fresh := book_with(tmp_path / "fresh", revised))
    rows = "select model, spec, ticker, origin, horizon, ret from forecasts order by all"
    assert_frame_equal(book.query(rows), fresh.query(rows))


def test_no_forecast_is_made_from_a_series_that_has_stopped(tmp_path):
    book = book_with(tmp_path, SIGNAL[:-12])
    newest = "select max(origin) from forecasts where model = 'uses'"
    for _ in range(2):
        assert night(book).exit_code == 0
        found = concerns_of(book)
        assert f"no row after {DAYS[-13]:%Y-%m-%d}" in found["series_stopped"]
        assert "a newer value of signal" in found["waiting"]
    assert DAYS[-13] < book.value(newest) <= DAYS[-13] + pd.Timedelta(days=8)
    assert night(book_with(tmp_path, SIGNAL)).concerns == ()
    assert book.value(newest) == DAYS[-1]
    assert night(book_with(tmp_path, SIGNAL[:-12], f"{TABLE}delay = 20\n{MODELS}")).concerns == ()


def test_monthly_rows_need_a_delay(tmp_path):
    monthly = pd.DataFrame({"Date": pd.date_range("2023-01", "2024-05", freq="MS"), "X": range(17)})
    book = book_with(tmp_path, monthly)
    assert night(book).exit_code == 3
    assert "needs a `delay`" in concerns_of(book)["model_not_run"]
    assert night(book_with(tmp_path, monthly, f"{TABLE}delay = 45\n{MODELS}")).concerns == ()
    assert book.value("select max(known_at) from series") == pd.Timestamp("2024-06-15 16:00Z")


def test_a_calendar_for_each_ticker_is_read_ahead_and_a_removed_series_goes(tmp_path):
    events = pd.DataFrame({"Ticker": "A", "Date": [*DAYS[10::10], pd.Timestamp("2024-07-01")]})
    table = '[series.signal]\nfile = "signal.csv"\nin_advance = true\n'
    book = book_with(tmp_path, events, table + ols("uses", "ret ~ signal") + 'tickers = ["A"]\n')
    assert night(book).concerns == ()
    on_the_day = log_returns(BARS[BARS.ticker == "A"])[DAYS[10::10]].mean()
    newest = "select ret from outlook where model = 'uses' and horizon = 1"
    assert_allclose(book.value(newest), on_the_day)
    night(book_with(tmp_path, events, ols("other", "ret ~ 1")))
    assert book.query("from series").empty


@pytest.fixture
def server(monkeypatch):
    reply = SimpleNamespace(status=200, body=SIGNAL.to_csv(index=False), missing=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = reply.body.replace("PATH", self.path).encode()
            self.send_response(reply.status if KEY in self.path else 403)
            self.send_header("Content-Length", len(body) + reply.missing)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setattr("lagbook.sources.urls.PAUSES", (0.01,))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        reply.url = f"http://127.0.0.1:{listening.server_port}/{KEY}/x.csv?key={KEY}"
        yield reply
        listening.shutdown()


def test_a_failed_download_keeps_the_rows_and_shows_no_key(tmp_path, server, caplog):
    caplog.set_level(logging.DEBUG)
    table = TABLE.replace('file = "signal.csv"', f'url = "{server.url}"')
    book, sound = book_with(tmp_path, SIGNAL, table + MODELS), dict(vars(server))
    assert night(book).concerns == ()
    for trouble, words in (
        ({"status": 503}, "HTTP 503"),
        ({"missing": 100}, "cut short"),
        ({"body": "<html>No such page: PATH</html>"}, "not a table"),
        ({"body": SIGNAL[:90].to_csv(index=False)}, "where 120 are stored"),
    ):
        vars(server).update(sound | trouble)
        assert night(book).exit_code == 3
        assert words in concerns_of(book)["series_not_fetched"]
        assert_allclose(book.query("from series order by date").value, SIGNAL.Level)
        assert KEY not in book.query("from concerns, runs").to_csv()
    vars(server).update(sound)
    assert night(book).concerns == ()
    assert KEY not in caplog.text


def test_a_missing_file_is_named_as_the_reason_that_a_model_is_not_run(tmp_path):
    book = Book(tmp_path).from_frame(BARS, f"backtest = 2\n{TABLE}{MODELS}")
    assert night(book).exit_code == 3
    assert "signal.csv cannot be read" in concerns_of(book)["model_not_run"]
    assert set(book.query("from outlook").model) == {"naive", "other"}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"series": {"vix": {}}}, "either `file` or `url`"),
        ({"series": {"vix": {"file": "x", "known": "16:15"}}}, "a time and its zone"),
        ({"series": {"vix": {"file": "x", "known": "9:00 America/NewYork"}}}, "America/New_York"),
        ({"series": {"vix": {"file": "x", "delay": -1}}}, "series.vix.delay"),
        ({"series": {"volume": {"file": "x"}}}, "lagbook has a variable volume"),
        (
            {
                "series": {"vix": {"file": "x"}},
                "models": {"m": {"kind": "ols", "formula": "ret ~ lag(vixx)"}},
            },
            "Did you mean vix?",
        ),
    ],
)
def test_bad_settings(table, words):
    with pytest.raises(InputError, match=words):
        parse(table)
