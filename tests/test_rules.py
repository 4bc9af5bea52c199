"""Rules 1 to 7 of docs/architecture.md. test_following.py and test_attention.py have the others."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from tests.book import LEDGER, PRICES, QUICK, Book, log_returns, market, trading_days, walk
from tests.night import night as whole_night
from tests.test_contract import MODELS

EVERY_MODEL = "backtest = 30\n" + "".join(
    f"[models.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in model.items())
    for name, model in MODELS.items()
)
TOKYO = trading_days(300, calendar="XTKS")


def disturbed(bars, rows):
    changed = bars.copy()
    noise = np.exp(np.random.default_rng(9).normal(0, 0.03, rows.sum()))
    changed.loc[rows, PRICES] = changed.loc[rows, PRICES].mul(noise, axis=0)
    changed.loc[rows, "high"] *= 1.02
    changed.loc[rows, "volume"] *= 3
    return changed


@pytest.mark.parametrize("benchmark", ["", 'benchmark = "B"\n'])
def test_rule_1_later_bars_change_no_earlier_forecast_or_band(tmp_path, prefect_server, benchmark):
    bars = pd.concat([market("AB", 300), walk("7203.T", TOKYO)], ignore_index=True)
    cut = pd.Timestamp("2024-06-12")
    # New York's bar of the same date closes after Tokyo's, so it is later too.
    later = (bars.date > cut) | ((bars.date == cut) & (bars.ticker != "7203.T"))
    ledgers = []
    for name, prices in (("plain", bars), ("changed", disturbed(bars, later))):
        book = Book(tmp_path / name).from_frame(prices, benchmark + EVERY_MODEL)
        book.run()
        ledgers.append(book.query(LEDGER))
    earlier = (ledgers[0].origin < cut) | (
        (ledgers[0].origin == cut) & (ledgers[0].ticker == "7203.T")
    )
    assert set(ledgers[0][earlier].query("ticker == '7203.T' and origin == @cut").model) == set(
        MODELS
    )
    assert_frame_equal(ledgers[0][earlier], ledgers[1][earlier], check_exact=True)
    assert (ledgers[0].hi95 != ledgers[1].hi95)[~earlier].all()


def test_rule_2_live_forecasts_stay_and_specs_are_scored_apart(book, set_clock):
    bars = market("A", 200)
    set_clock("2024-06-27 18:30")
    whole_night(book.from_frame(bars[:-1]))
    set_clock("2024-07-01 16:01")  # too late for Friday's forecast to be live
    whole_night(book.from_frame(bars))
    assert list(
        book.query("select distinct origin::varchar as day from forecasts where mode = 'live'").day
    ) == ["2024-06-27"]
    assert dict(
        book.query(
            "select mode, n from scoreboard where ticker = 'A' and model = 'ar' and horizon = 1"
        ).to_numpy()
    ) == {"live": 1, "backtest": 19}

    before = book.query(LEDGER).query("mode == 'live'").reset_index(drop=True)
    for change in ("window = 100\n", "window = 90\n"):
        whole_night(book.from_frame(disturbed(bars, bars.index == 190), change + QUICK))
    after = book.query(LEDGER)
    assert_frame_equal(after.query("mode == 'live'").reset_index(drop=True), before)
    assert after.query("model == 'ar'").spec.nunique() == 3
    current = set(book.query("from models where is_current").spec)
    for relation in ("scoreboard", "outlook", "fits"):
        assert set(book.query(f"from {relation}").spec) == current
    assert book.value("select max(n) from scoreboard where model = 'ar'") == 19


def test_rule_3_a_later_split_spoils_no_score(book):
    bars = market("A", 200)
    whole_night(book.from_frame(bars[:-1]))
    scores = "select model, origin, horizon, error, winkler95 from scores where target < '2024-06-28' order by all"
    before = book.query(scores)
    bars[PRICES] /= 4
    whole_night(book.from_frame(bars))
    assert_frame_equal(book.query(scores), before, atol=1e-14)
    assert_allclose(
        book.query("from scores where target = '2024-06-28' and horizon = 1").actual,
        log_returns(bars).iloc[-1],
    )


def test_rule_4_dates_join_and_calendars_date(book):
    us, gappy = (
        walk("US", trading_days(200, "2024-07-03")),
        walk("GAPPY", trading_days(200, "2024-07-03")).drop(index=100),
    )
    saturday = walk("US", pd.to_datetime(["2024-06-01"]))
    book.from_frame(
        pd.concat(
            [
                *(us, saturday.assign(**us[us.date == "2024-05-31"].iloc[0][PRICES]), gappy),
                walk("VOD.L", trading_days(200, "2024-05-03", "XLON")),
                walk("COIN", pd.date_range(end="2024-06-28", periods=200)),
                walk("WEEKDAYS", pd.bdate_range(end="2024-07-03", periods=200)),
            ]
        )
    ).run()
    targets = book.query(
        "select ticker, target::varchar from outlook where model = 'naive' and horizon = 1"
    )
    assert dict(targets.to_numpy()) == {
        "US": "2024-07-05",
        "GAPPY": "2024-07-05",
        "VOD.L": "2024-05-07",
        "COIN": "2024-06-29",
        "WEEKDAYS": "2024-07-04",
    }
    assert book.value("select count(*) from features where ticker = 'US'") == 201
    pairs = (
        pd.concat([book.returns("US"), book.returns("GAPPY")], axis=1, sort=True)
        .dropna()
        .to_numpy()
    )
    assert_allclose(
        book.regress("ret[US] ~ ret[GAPPY]")["coefficients"][1]["estimate"],
        np.polyfit(pairs[:, 1], pairs[:, 0], 1)[0],
    )


def test_rule_5_a_fit_that_cannot_be_made_is_a_row(book):
    flat = walk("FLAT", 200).assign(**dict.fromkeys(PRICES, 1.0))
    bars = pd.concat([market("AB", 200), flat, walk("SHORT", 8), walk("FX", 200).assign(volume=0)])
    assert whole_night(book.from_frame(bars, "backtest = 5")).status == "ok"
    reasons = (
        book.query("select ticker, reason from fits where model = 'ols'").set_index("ticker").reason
    )
    assert list(reasons.isna()[["A", "B"]]) == [True, True]
    assert (reasons["FLAT"], reasons["FX"]) == (
        "the series is constant",
        "no data for lag(rel_volume)",
    )
    assert "too few" in reasons["SHORT"]
    assert book.value("select count(*) from fits") == 5 * 9
    assert (
        book.value(
            "select count(*) from forecasts join fits using (ticker, model) where status <> 'ok'"
        )
        == 0
    )


def test_rule_6_chunks_and_single_tickers_change_nothing(tmp_path, prefect_server, monkeypatch):
    whole, pieces = (
        Book(tmp_path / name).from_frame(market("ABCDE", 300), "backtest = 30") for name in "ab"
    )
    whole_night(whole)
    monkeypatch.setattr("lagbook.engine.splitting.MOST_ORIGINS", 1)
    pieces.run(tickers=["D"])
    assert set(pieces.query(LEDGER).ticker) == {"D"}
    whole_night(pieces)
    for query in (LEDGER, "from coefficient_history order by all"):
        assert_frame_equal(pieces.query(query), whole.query(query), check_exact=True)


@pytest.mark.parametrize(
    ("setting", "term"), [('benchmark = "B"\n', "market"), ("", "ret[B]"), ("", "market")]
)
def test_rule_6_a_forecast_waits_for_a_bar_that_is_due(book, tmp_path, setting, term):
    settings = f'{setting}backtest = 5\n[models.m]\ntickers = ["A"]\nkind = "ols"\nformula = "ret ~ lag({term})"'
    bars = market("AB", 100)
    outcome = whole_night(book.from_frame(bars[:-1], settings))
    assert book.value("select max(origin) from forecasts where model = 'm'") == pd.Timestamp(
        "2024-06-27"
    )
    assert any("A waiting" in line for line in outcome.attention)
    assert whole_night(book.from_frame(bars, settings)).attention == []
    undisturbed = Book(tmp_path / "other").from_frame(bars, settings)
    whole_night(undisturbed)
    own = LEDGER.replace("order by", "where model = 'm' order by")
    assert_frame_equal(book.query(own), undisturbed.query(own), rtol=1e-10)
    assert set(book.query("from fits").status) == {"ok"}


def test_rule_7_a_repair_leaves_the_source_data_alone(book):
    clean = walk("A", 100)
    bars = clean.copy()
    bars.loc[40:60, PRICES] *= 100
    bars.loc[80, "adj_close"] = -5
    whole_night(book.from_frame(bars))
    assert_allclose(
        book.query("from prices order by date")[[*PRICES, "volume"]],
        bars[[*PRICES, "volume"]],
        rtol=1e-15,
    )
    assert_allclose(
        book.query("from features order by date").adj_close, clean.adj_close.mask(clean.index == 80)
    )
    assert list(book.query("from problems order by date").action) == [
        "repaired",
        "repaired",
        "excluded",
    ]
