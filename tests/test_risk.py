"""The numerics of portfolio risk, against simulated truths and textbook values."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lagbook.models.risk import MEASURES, Book, simulate
from lagbook.models.risk.breaches import basel_zone, kupiec
from lagbook.sources.currencies import currency_of_symbol, rate_between
from tests.test_bands import HORIZONS, garch, noise, ticker, workspace

VAR95, VAR99, ES975, LO80, HI80, LO95, HI95 = range(len(MEASURES))


def book_of(tickers, shares, **options):
    history = workspace(*tickers)
    price = np.concatenate([100 * np.exp(each["ret"].cumsum()) for each in tickers])
    rates = np.empty((len(shares), 0))
    return Book(history, price, np.array(shares, float), rates, tickers[0]["closed_at"], **options)


@pytest.mark.parametrize("shares", [(1, 1, 1), (3, -2, 1), (-1, -1, -1)])
def test_the_risk_of_normal_returns_is_near_the_textbooks(shares):
    returns = np.array([0.8 * noise(0, 2500) + 0.6 * noise(seed, 2500) for seed in (1, 2, 3)]) / 4
    book = book_of([ticker(ret) for ret in returns], shares)
    origins = np.arange(1200, 2500, 5)
    risk = simulate(book, origins, HORIZONS)

    worth = book.worth[origins]
    parts = worth * (worth @ (0.64 + 0.36 * np.eye(3))) * 0.0025**2
    deviation = np.sqrt(parts.sum(axis=1))[:, None, None] * np.sqrt(HORIZONS)[:, None]
    chances = stats.norm.sf(risk.measures[:, :, :2] / deviation).mean(axis=0)
    # The prior expects heavy tails, so the figures may err a little on the side of caution.
    assert ((chances > [0.035, 0.005]) & (chances < [0.055, 0.012])).all()
    # Under the normal law, the shortfall at 97.5% is 1.005 times the value at risk at 99%.
    ratio = risk.measures[:, :, ES975] / risk.measures[:, :, VAR99]
    assert ratio.mean() == pytest.approx(1.005, abs=0.03)
    true_shares = parts / parts.sum(axis=1, keepdims=True)
    assert risk.shares.mean(axis=0) == pytest.approx(true_shares.mean(axis=0), abs=0.04)


def test_breaches_are_as_rare_as_promised_under_heavy_tails_and_storms():
    common, breaches = garch(0, 5000), []
    for seed in range(1, 3):
        tickers = [ticker(common + garch(seed * 10 + k, 5000)) for k in range(2)]
        book, origins = book_of(tickers, (1, 1 - seed % 2 * 2)), np.arange(500, 4999)
        losses = -np.diff(book.worth.sum(axis=1))[origins, None]
        breaches.append(losses > simulate(book, origins, np.array([1])).measures[:, 0, :2])
    assert np.vstack(breaches).mean(axis=0) == pytest.approx([0.05, 0.01], rel=0.25)


def test_a_later_close_or_another_origin_changes_no_bit():
    early, late = ticker(noise(0, 400), hour=6), ticker(noise(1, 400), hour=21)
    whole = simulate(book_of([early, late], (1, 1), close_together=False), np.arange(400), HORIZONS)
    # The portfolio closes with the early ticker, so the late one's bar of that date is still to come.
    early["ret"][301:] *= 9
    late["ret"][300:] *= 9
    one = simulate(book_of([early, late], (1, 1), close_together=False), np.array([300]), HORIZONS)
    assert one.measures.tobytes() == whole.measures[[300]].tobytes()


def test_news_that_reaches_two_exchanges_a_day_apart_counts_as_shared():
    news = noise(0, 1501)
    book = book_of([ticker(news[1:]), ticker(news[:-1], hour=6)], (1, 1), close_together=False)
    book = replace(book, price=np.full(3000, 100.0))
    var95 = simulate(book, np.arange(1100, 1500), np.array([20])).measures[:, 0, VAR95].mean()
    assert var95 == pytest.approx(200 * -np.expm1(-1.645 * 0.01 * np.sqrt(19.5)), rel=0.15)


def test_a_hedge_has_no_risk_and_a_long_holding_loses_at_most_its_value():
    wild, last, year = ticker(noise(0, 400, 0.08)), np.array([399]), np.array([1, 250])
    assert simulate(book_of([wild, wild], (1, -1)), last, year).measures == pytest.approx(0)
    long = book_of([wild], (1,))
    day, far = simulate(long, last, year).measures[0]
    assert 0 < day[VAR95] < day[VAR99] < far[VAR99] < long.worth[-1, 0]
    assert 0 < far[LO95] < far[LO80] < long.worth[-1, 0] < far[HI80] < far[HI95]


def test_a_price_that_never_moves_adds_no_risk():
    stock, last = ticker(noise(0, 400)), np.array([399])
    alone = simulate(book_of([stock], (1,)), last, HORIZONS)
    with_cash = simulate(book_of([stock, ticker(np.zeros(400))], (1, 5)), last, HORIZONS)
    assert with_cash.measures[:, :, :3] == pytest.approx(alone.measures[:, :, :3], rel=0.03)
    assert with_cash.shares.tolist() == [[1, 0]]


def test_a_holding_of_a_few_days_gives_a_fair_figure():
    old = ticker(noise(0, 400))
    young = ticker(noise(1, 12), start=np.datetime64(int(old["day"][-12]), "D"))
    book = book_of([old, young], (1, 1))
    measures = simulate(book, np.array([300, 399]), np.array([1])).measures[:, 0]
    assert np.isnan(measures[0]).all()
    assert 0.6 < measures[1, VAR95] / (1.645 * 0.01 * np.hypot(*book.worth[-1])) < 1.7


def test_kupiec_and_basel_give_the_published_values():
    breaches, n, day = np.arange(12), np.full(12, 250), np.ones(12, int)
    assert basel_zone(breaches, n, day).tolist() == ["green"] * 5 + ["yellow"] * 5 + ["red"] * 2
    ratio = stats.binom.logpmf(breaches, 250, breaches / 250) - stats.binom.logpmf(
        breaches, 250, 0.01
    )
    assert kupiec(breaches, n, day, 0.01) == pytest.approx(stats.chi2.sf(2 * ratio, 1))
    # One night without a breach, and one bad week seen from its five origins.
    assert set(basel_zone(np.array([0, 5]), np.array([1, 250]), np.array([1, 5]))) == {"green"}


def test_a_symbol_says_its_currency_and_a_rate_is_found_either_way_round():
    said = {"VOD.L": "GBp", "7203.T": "JPY", "BRK.B": "USD", "BTC-EUR": "EUR", "ABC.ZZ": None}
    assert {symbol: currency_of_symbol(symbol, "XNYS") for symbol in said} == said
    assert currency_of_symbol("SAP", "XETR") == "EUR"
    assert rate_between("JPY", "USD", ["JPY=X"]) == ("JPY=X", -1)
    assert rate_between("GBP", "EUR", ["EURGBP=X"]) == ("EURGBP=X", -1)
    assert rate_between("GBP", "USD", []) == ("GBPUSD=X", 1)
