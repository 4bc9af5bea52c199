"""A workspace's variables: entries defined in SQL, and the market."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lagbook.api.prices import Prices
from lagbook.engine.inputs import StoredInputs
from lagbook.engine.panels import read_panels
from lagbook.models.registry import build
from lagbook.steps.check import check
from lagbook.store.catalogue import catalogue, replace_entries
from lagbook.store.market import update_market
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from lagbook.variables import Entry, Known
from tests.book import Book, log_returns, market, trading_days, walk
from tests.night import night

BARS = pd.concat([market(["A", "B", "C"], 90), walk("1.T", trading_days(90, calendar="XTKS"))])
RET = pd.DataFrame({ticker: log_returns(bars) for ticker, bars in BARS.groupby("ticker")})
DAYS = trading_days(90)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    book = Book(tmp_path_factory.mktemp("variables")).settings('source = "files"')
    book.load(BARS)
    with start_run(Workspace(book.root), "test") as run:
        check(run)
        yield run


@pytest.fixture
def con(opened):
    opened.con.begin()
    opened.con.execute("delete from internal.changes")
    yield opened.con
    opened.con.rollback()


def prepared(inputs, formula, tickers):
    model = build({"kind": "ols", "formula": formula}).bound(inputs.catalogue)
    return read_panels(inputs, tickers, {"m": model}, np.array([1]), {"m": np.array([0])})["m"]


def term(con, formula, ticker):
    panel = prepared(StoredInputs(con), formula, [ticker]).panel
    return pd.Series(panel.design[:, 0, 0], panel.day.astype("M8[D]"))


def market_of(con, ticker):
    query = "select market from features where ticker = ? order by date"
    shown = con.execute(query, [ticker]).df().market
    assert_array_equal(term(con, "ret ~ market", ticker), shown)
    return shown


def changes(con):
    return dict(con.execute("select input, min(since) from internal.changes group by 1").fetchall())


def test_a_frame_gives_the_nights_values(con):
    formula = "ret ~ lag(market) + lag(rel_volume) + lag(volatility[A]) + lag(rank(overnight))"
    night, frame = (
        prepared(inputs, formula, ["1.T", "B"]).panel
        for inputs in (StoredInputs(con), Prices(BARS))
    )
    assert np.isfinite(night.design[-1]).all()
    assert_array_equal(night.design, frame.design)


def test_a_series_is_read_as_it_was_known_at_each_close(con):
    sql = (
        "select null as ticker, date, day(date) as value, "
        "timezone('America/New_York', date + time '16:15') as known_at from features where ticker = 'A'"
    )
    vix = Entry("vix", Known.AT_INSTANT, sql, fingerprint="1")
    at_noon = replace(vix, name="noon", sql=sql.replace("16:15", "12:00"))
    replace_entries(con, "test", [vix, at_noon])
    assert [catalogue(con)[name].fingerprint for name in ("ret", "vix")] == ["", "1"]
    assert_array_equal(term(con, "ret ~ vix", "B"), DAYS.day)
    assert_array_equal(term(con, "ret ~ lag(noon)", "B"), DAYS.day)
    assert_array_equal(term(con, "ret ~ lag(vix)", "B"), [np.nan, *DAYS.day[:-1]])
    assert term(con, "ret ~ lag(noon)", "1.T")["2024-06-18":"2024-06-21"].tolist() == [
        17,
        18,
        18,
        20,
    ]


def test_features_are_keyed_by_ticker_and_date_or_by_date(con):
    doubled = "select ticker, date, 2 * ret as value from features"
    by_date = "select null as ticker, date, ret as value from features where ticker = 'C'"
    earnings = "select 'A' as ticker, date '2024-07-01' as date, 1 as value"
    entries = [Entry("doubled", sql=doubled), Entry("of_c", sql=by_date)]
    replace_entries(
        con, "test", [*entries, Entry("earnings", Known.IN_ADVANCE, earnings, default=0)]
    )
    assert_allclose(term(con, "ret ~ lag(doubled)", "A"), 2 * RET.A[DAYS])
    assert_allclose(term(con, "ret ~ of_c", "A"), RET.C[DAYS])
    assert_allclose(term(con, "ret ~ lag(doubled[A])", "1.T").iloc[-1], 2 * RET.A.iloc[-2])
    assert term(con, "ret ~ earnings", "A").tolist() == [0] * 89 + [1]
    assert term(con, "ret ~ earnings", "B").tolist() == [0] * 90


def test_the_market_is_the_other_modelled_tickers_or_the_benchmarks(con):
    update_market(con, None, ["A", "B"])
    assert_allclose(market_of(con, "A"), RET.B[DAYS], atol=1e-14)
    assert_allclose(market_of(con, "C"), (RET.A + RET.B)[DAYS] / 2, atol=1e-14)
    assert changes(con).keys() == {"market", "rank"}
    update_market(con, ["A", "C"], ["A", "B"])
    assert_allclose(market_of(con, "A"), (RET.A + RET.C)[DAYS] / 2, atol=1e-14)


def test_the_market_is_redone_from_the_first_changed_day(con):
    def correct(ticker, day):
        where = f"where ticker = '{ticker}'"
        risen = "previous_adj_close = adj_close / exp(0.05)"
        con.execute(f"update internal.checked_bars set {risen} {where} and date = ?", [day])
        con.execute(f"update internal.market_members set stale_from = ? {where}", [day])
        update_market(con, None, ["A", "B"])

    update_market(con, None, ["A", "B"])
    con.execute("delete from internal.changes")
    correct("C", date(2024, 6, 3))
    assert changes(con) == {}
    correct("B", date(2024, 6, 10))
    assert changes(con) == {"market": date(2024, 6, 10)}
    assert_allclose(market_of(con, "A"), RET.B[DAYS].mask(DAYS == "2024-06-10", 0.05), atol=1e-14)


def test_a_model_waits_for_a_peer_and_for_half_of_the_others():
    late = Prices(BARS[(BARS.date < DAYS[-1]) | (BARS.ticker == "A")])
    for formula in ("ret ~ lag(ret[B])", "ret ~ lag(market)", "ret ~ lag(rank(ret))"):
        assert np.flatnonzero(prepared(late, formula, ["A"]).waiting[5:]).tolist() == [84]
    one_late = Prices(BARS[(BARS.date < DAYS[-1]) | (BARS.ticker != "B")])
    assert not prepared(one_late, "ret ~ lag(market)", ["A"]).waiting.any()


def test_a_stray_import_changes_nothing_and_a_correction_reaches_the_other_tickers(tmp_path):
    settings = 'source = "files"\ntickers = ["A", "B"]\nbacktest = 5\n'
    settings += '[models.beta]\nkind = "ols"\nformula = "ret ~ market"\n'
    book, bars = Book(tmp_path).settings(settings), market(["A", "B"], 90)

    def beta_after(imported):
        book.load(imported)
        night(book)
        return book.value(
            "select estimate from coefficients where (ticker, term) = ('A', 'market')"
        )

    def expected():
        a, b = (log_returns(bars[bars.ticker == ticker]) for ticker in "AB")
        return pytest.approx(a.cov(b) / b.var(), rel=1e-9)

    assert beta_after(bars) == expected()
    assert beta_after(walk("STRAY", 90)) == expected()
    bars.loc[170, ["open", "high", "low", "close", "adj_close"]] *= 1.02
    assert beta_after(bars) == expected()
