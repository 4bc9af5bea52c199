"""Wrong numbers that would read as fine: in a correction, a portfolio, a remedy and a class."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lagbook.concerns import sentences
from lagbook.config import Schedule
from lagbook.models.plugins.code import Code
from tests.book import LEDGER, PRICES, QUICK, log_returns, market, trading_days, walk
from tests.faults import scaled
from tests.night import night
from tests.test_portfolios import closes, concerns, settings


def calm(ticker):
    return walk(ticker, 80, ret=np.random.default_rng(1).normal(0, 0.004, 80))


def test_a_few_closes_corrected_alike_leave_no_false_return(book):
    """Each ticker has its wrong bars, and the part of the right history that comes to mend them."""
    cases = {"FIRST": (60, 62, 80), "PATCH": (60, 62, 63), "NEWEST": (77, 79, 80)}
    right = {name: scaled(calm(name), slice(None), 0.9, ["adj_close"]) for name in cases}
    right["PATCH"] = calm("PATCH")
    wrong = [scaled(right[name], slice(lo, hi), 1.03) for name, (lo, hi, _) in cases.items()]
    book.load(pd.concat([*wrong, calm("PAID")[:-1]]))
    paid = scaled(calm("PAID"), slice(None), 0.97)[76:]
    book.load(pd.concat([paid, *(right[name][lo:end] for name, (lo, _, end) in cases.items())]))
    for name, bars in (right | {"PAID": calm("PAID")}).items():
        assert_allclose(book.returns(name), log_returns(bars), atol=1e-9, err_msg=name)
    assert set(book.query("from restatements where kind = 'rescale'").ticker) == {"PAID"}


def test_a_holding_is_worth_its_close_and_only_cash_is_riskless(book):
    def still(ticker, price):
        return walk(ticker, 120).assign(**dict.fromkeys(PRICES, price))

    stock = scaled(walk("A", 120), slice(None), 1 / 7, ["adj_close"])
    held = settings("holdings = { A = 10, CASH = 500 }")
    held += "[portfolios.dead]\nholdings = { A = 10, CASH = 500, DEAD = 3 }"
    night(book.from_frame(pd.concat([stock, still("CASH", 1.0), still("DEAD", 37.5)]), held))
    valued = book.query("from portfolios where horizon = 1")
    assert valued.portfolio.tolist() == ["book"]
    assert valued.value[0] == pytest.approx(10 * stock.close.iloc[-1] + 500)
    assert valued.last_pnl[0] == pytest.approx(10 * stock.close.diff().iloc[-1])
    assert {ticker for code, ticker in concerns(book) if code == "holding_missing"} == {"DEAD"}


def test_a_cross_rate_is_made_of_two_dollar_rates(book):
    weekdays = pd.bdate_range(end="2024-06-28", periods=140)
    rates = [walk("EURUSD=X", weekdays), walk("JPY=X", weekdays)]
    prices = pd.concat([walk("SAP.DE", trading_days(120, calendar="XETR")), *rates])
    night(book.from_frame(prices, settings('holdings = { SAP.DE = 2 }\ncurrency = "JPY"')))
    wide = closes(prices)
    value = (2 * wide["SAP.DE"] * (wide["EURUSD=X"] * wide["JPY=X"]).shift())[-20:]
    rows = book.query("from risk where horizon = 1 order by origin")
    assert_allclose(rows.value, value)
    assert_allclose(rows.pnl, value.diff().shift(-1))


def test_a_schedule_that_never_comes_due_is_bad_settings(book):
    book.settings('[schedule]\ncron = "0 18 31 4,6 *"')
    assert "never comes due" in "".join(vars(book.cli("status"))[s] for s in ("stdout", "stderr"))
    for cron in ("0 18 29 2 *", "0 18 31 4,5 *", "0 18 30 2 1"):
        assert Schedule(cron=cron).cron == cron


def test_stale_tickers_are_named_in_their_remedy_and_hide_no_loss(book):
    bars, last = market(["A", "B&C", "D"], 120), trading_days(1)[0]
    bars = scaled(bars[(bars.date < last) | (bars.ticker == "A")], 119, 0.9)
    outcome = night(book.from_frame(bars, settings("holdings = { A = 10, D = 1 }")))
    stale = sentences(concern for concern in outcome.concerns if concern.code == "stale")
    assert len(stale) == 1
    assert stale[0].endswith("run `lagbook retire 'B&C'`. Do likewise for the others.")
    assert book.value("select remedy from tickers where ticker = 'D'").endswith("retire D`.")
    assert book.cli("report").returncode == 0
    page = (book.root / "reports" / "latest.html").read_text(encoding="utf-8")
    assert "lost more than its 99% value at risk on its other holdings" in page


def test_undoing_a_removal_brings_back_the_old_backtest(book):
    bars, days = market(["ALL", "END", "PART", "KEPT"], 120), trading_days(120)
    night(book.from_frame(bars, QUICK.replace("20", "60")))
    before = book.query(LEDGER)
    book.from_frame(bars, QUICK)
    first, last = (f"{day:%F}" for day in days[[70, 75]])
    removals = [["ALL"], ["END", "--from", first], ["PART", "--from", first, "--to", last]]
    for undo in ([], ["--undo"]):
        for arguments in removals:
            assert book.cli("remove", *arguments, *undo).returncode == 0
        night(book)
    same = ["ticker", "model", "origin", "horizon", "ret"]
    after = book.query(f"from ({LEDGER}) where origin >= ?", before.origin.min())
    pd.testing.assert_frame_equal(after[same], before[same], rtol=1e-8)


def test_a_class_reads_only_the_variables_that_it_or_its_helpers_name(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "shared.py").write_text(
        "def mean(h): return h['vix'].mean()\ndef peek(h): return h['tomorrow']\n"
    )
    (tmp_path / "models" / "two.py").write_text(
        "from shared import mean as average\n"
        "COLUMNS, MORE = ['always'], 1\nLEAKS = ['leak']\n"
        "class Base:\n    column = 'rsi'\n"
        "class Sound(Base):\n    def forecast(self, h, horizons): return average(h) + h.drawdown\n"
        "class Other:\n    def forecast(self, h, horizons): return h[LEAKS]\n"
    )
    variables = {"vix", "tomorrow", "always", "leak", "rsi", "drawdown"}
    assert Code.named("two:Sound", tmp_path).words & variables == variables - {"tomorrow", "leak"}
    assert Code.named("two:Other", tmp_path).words & variables == {"vix", "always", "leak"}
