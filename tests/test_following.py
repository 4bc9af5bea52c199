"""Rules 2 and 8: results follow their inputs, and live forecasts are voided, never rewritten."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.book import LEDGER, PRICES, QUICK, Book, market, sample, walk
from tests.night import night

MODELS = """backtest = 8
window = 60
[models.ar]
kind = "ar"
order = 2
[models.ols]
kind = "ols"
formula = "ret ~ lag(market) + lag(ret[A]) + lag(rel_volume)"
[models.beta]
kind = "ols"
formula = "ret ~ market"
[models.pooled]
kind = "ols"
formula = "log(volume) ~ lag(log(volume)) + lag(hl_range)"
pooled = true
"""
KEYS = ["ticker", "model", "spec", "origin", "horizon", "term", "date"]
FOLLOWING = {
    "features": "from features",
    "fits": "select * exclude (run_id) from fits",
    "fit_history": "select * exclude (run_id) from fit_history",
    "coefficient_history": "from coefficient_history",
    "forecasts": "select * exclude (run_id, origin_close, price) from forecasts where mode = 'backtest'",
    "scores": "select * exclude (run_id, origin_close, price) from scores where mode = 'backtest'",
    "outlook": "from outlook where mode = 'backtest'",
}
LIVE = "select * from forecasts where mode = 'live' union all select * exclude (reason) from void_forecasts"


def assert_follows(book, fresh):
    """Equal on the rows that both hold, and the fresh one's forecasts are all there."""
    for name, query in FOLLOWING.items():
        ours, theirs = book.query(query), fresh.query(query)
        keys = [key for key in KEYS if key in ours]
        ours, theirs = (frame.set_index(keys).sort_index() for frame in (ours, theirs))
        both = ours.index.intersection(theirs.index)
        assert ours.index.is_unique
        assert len(both)
        assert_frame_equal(ours.loc[both], theirs.loc[both], rtol=2e-6, atol=1e-10, obj=name)
    keys = "select ticker, model, spec, origin, horizon from forecasts"
    assert set(fresh.query(keys).itertuples(index=False)) <= set(
        book.query(keys).itertuples(index=False)
    )


def evening_of(bars):
    return f"{bars.date.max():%Y-%m-%d} 18:30"


@pytest.mark.parametrize("seed", range(2))
def test_any_history_ends_as_a_fresh_workspace_would(tmp_path, set_clock, seed):
    rng, book, settings = np.random.default_rng(seed), Book(tmp_path / "book"), MODELS
    world = market("ABCD", 111, seed)
    days = world.date.unique()
    tickers, today, live = ["A", "B", "C"], 100, set()

    def known():
        return world[world.ticker.isin(tickers) & (world.date <= days[today])]

    events = [
        "correct",
        "rescale",
        "new ticker",
        "edit",
        "drop a bar",
        "split",
        "correct",
        "import",
    ]
    for event in ["start", *rng.permutation(events)]:
        own = world.ticker == rng.choice(tickers)
        day = days[today - rng.integers(0, 12)]
        if event in ("correct", "import"):
            world.loc[own & (world.date == day), PRICES] *= rng.choice([1.003, 0.96])
        elif event == "rescale":
            world.loc[own, "adj_close"] *= 0.98
        elif event == "split":
            world.loc[own, PRICES] /= 2
            world.loc[own, "volume"] *= 2
        elif event == "new ticker":
            tickers.append("D")
        elif event == "edit":
            settings = settings.replace("order = 2", 'order = 2\nerrors = "hac"')
        elif event == "drop a bar":
            world = world[~((world.ticker == "B") & (world.date == days[today - 3]))]
        if event == "import":
            book.load(known())
        today += rng.integers(0, 2)
        set_clock(pd.Timestamp(evening_of(known())) + pd.Timedelta(minutes=len(live) % 200))
        book.from_frame(known(), settings)
        night(book, tickers=["B"] if rng.random() < 0.25 and event != "start" else ())
        now = set(book.query(LIVE).astype(str).itertuples(index=False))
        assert live <= now
        live = now
    assert len(live) > 50

    today += 1
    set_clock("2025-01-02 12:00")
    night(book.from_frame(known(), settings))
    fresh = Book(tmp_path / "fresh").from_frame(known(), settings)
    night(fresh)
    assert_follows(book, fresh)


def test_the_wrong_company_put_right_gives_a_clean_workspace(tmp_path):
    book, fresh = (
        Book(tmp_path / name).settings('source = "files"\nbacktest = 30') for name in "ab"
    )
    right = sample("IBM", "MSFT").query("date > '2011'")
    book.load(sample("IBM", "AAPL").query("date > '2011'").replace({"ticker": {"AAPL": "MSFT"}}))
    night(book)
    book.load(right, "import.csv", "--replace")
    assert "results behind" in book.cli("status").stdout
    assert night(book).attention == []
    fresh.load(right)
    night(fresh)
    assert_follows(book, fresh)
    for query in (LEDGER, "from scoreboard order by all"):
        assert_frame_equal(book.query(query), fresh.query(query), rtol=1e-9)


def test_a_rescale_invalidates_nothing(tmp_path, set_clock):
    bars, book = market("AB", 100), Book(tmp_path)
    set_clock(evening_of(bars))
    night(book.from_frame(bars))
    before = book.query("from forecasts order by all")
    bars[PRICES] /= 3
    assert night(book.from_frame(bars)).forecasts == 0
    assert_frame_equal(book.query("from forecasts order by all"), before)
    closes = book.query("select distinct ticker, origin_close from outlook order by 1").origin_close
    assert list(closes) == pytest.approx(list(bars.groupby("ticker").adj_close.last()))


def test_a_live_forecast_from_a_wrong_bar_is_void_until_the_bar_is_back(tmp_path, set_clock):
    right, book = market("AB", 100), Book(tmp_path)
    wrong, newest = right.copy(), (right.ticker == "A") & (right.date == right.date.max())
    wrong.loc[newest, PRICES] *= 1.05
    standing = "select ticker, model, horizon, origin_close, ret, hi95 from forecasts where mode = 'live' order by all"
    set_clock("2024-06-28 18:30")
    night(book.from_frame(wrong))
    first = book.query(standing)

    set_clock("2024-06-28 19:30")  # a live forecast is still possible
    night(book.from_frame(right))
    void = book.query("from void_forecasts")
    assert (len(void), set(void.ticker)) == (4, {"A"})
    assert set(void.reason) == {"its origin close has been corrected by -4.8%"}
    renewed = book.query("from outlook where ticker = 'A'")
    assert (len(renewed), set(renewed["mode"])) == (4, {"live"})
    assert renewed.origin_close[0] == pytest.approx(right[newest].adj_close.item())

    set_clock("2024-07-05 18:30")
    night(book.from_frame(wrong))
    assert_frame_equal(book.query(standing), first)
    assert len(book.query("from void_forecasts")) == 4


@pytest.mark.parametrize(("factor", "is_void"), [(1.005, False), (1.02, True)])
def test_a_correction_is_told_from_a_split_that_comes_with_it(tmp_path, set_clock, factor, is_void):
    bars, book = walk("A", 100), Book(tmp_path)
    set_clock(evening_of(bars[:-2]))
    night(book.from_frame(bars[:-2]))
    bars[PRICES] /= 4
    bars.loc[97, PRICES] *= factor
    set_clock("2024-07-05 18:30")
    night(book.from_frame(bars))
    modes = book.query("select distinct mode from scores where origin = ?", bars.date[97])["mode"]
    assert list(modes) == ["backtest" if is_void else "live"]
    assert len(book.query("from void_forecasts")) == 4 * is_void


def test_a_forecast_is_not_live_under_a_clock_that_is_behind(tmp_path, set_clock):
    bars, book = pd.concat([walk("A", 100), walk("LATE", 100)[:-2]]), Book(tmp_path)
    book.settings(f'source = "files"\n{QUICK}').load(bars)
    set_clock("2024-06-26 18:30")
    night(book)
    assert book.value("select count(*) from forecasts where mode = 'live'") == 0


def test_a_spec_changes_only_when_forecasts_would(tmp_path):
    def specs(models):
        night(book.from_frame(market("AB", 80), f"backtest = 2\n{models}"))
        return dict(book.query("select model, spec from models where is_current").to_numpy())

    book = Book(tmp_path)
    plain = '[models.o]\nkind = "ols"\nformula = "ret ~ lag(ret) + lag(hl_range)"\n[models.a]\nkind = "arima"\nexog = "lag(ret[B])+weekday"\n'
    before, errors = specs(plain), book.query("from coefficients where model = 'o'").std_error
    respelt = (
        plain.replace(
            '"ret ~ lag(ret) + lag(hl_range)"', '"ret~ret_lag1+lag(hl_range,1)"\nerrors = "hac"'
        )
        .replace("])+weekday", "])  + weekday")
        .replace('"arima"', '"arima"\norder = [1, 1, 1]')
    )
    assert specs(f'benchmark = "A"\n{respelt}') == before
    assert (book.query("from coefficients where model = 'o'").std_error != errors).all()
    changed = specs(f"window = 50\n{plain}")
    assert [name for name in before if changed[name] == before[name]] == ["naive"]
