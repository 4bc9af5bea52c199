"""features/*.sql through the night: values, the look-ahead check, faults and edits."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from lagbook.config import load
from lagbook.errors import InputError
from tests.book import PRICES, Book, log_returns, market, trading_days, walk
from tests.night import night
from tests.own import concerns_of, ols, write
from tests.shared import ROOT

DAYS = trading_days(100)
BARS = market("ABC", 100)
OWN = "over (partition by ticker order by date"
WEEK = f"select ticker, date,\n  sum(ret) {OWN} rows 4 preceding) as week\nfrom features"
RANK = "select ticker, date, rank() over (partition by date order by week) as place from week"
MODELS = (
    ols("week", "ret ~ lag(week)") + ols("place", "ret ~ lag(place)") + ols("ar", "ret ~ lag(ret)")
)
LEAKS = f"""
    select ticker, date,
        lead(ret) {OWN}) as tomorrow,
        avg(ret) {OWN} rows between 2 preceding and 2 following) as centred,
        ret - avg(ret) over (partition by ticker) as demeaned,
        avg(ret) over (partition by ticker, date_trunc('week', date)) as this_week,
        stddev(ret) {OWN} rows 19 preceding) as sound,
        rank() over (partition by date order by ret) as place,
        ret - market as excess
    from features"""


def book_with(root, bars=BARS, settings=MODELS, **files):
    return write(Book(root).from_frame(bars, f"backtest = 15\n{settings}"), **files)


def leaking(book):
    return set(re.findall(r"(\w+) in features/", concerns_of(book).get("looks_ahead", "")))


def refitted(book, outcome):
    query = "select model, min(origin) from forecasts where run_id = ? group by all"
    return dict(book.query(query, outcome.run_id).to_numpy())


def test_the_manuals_examples_equal_pandas(tmp_path):
    page = (ROOT / "docs" / "extending.md").read_text().split("\n## Models\n")[0]
    bars = market(["AAPL", "MSFT", "IBM"], 400)
    book = write(Book(tmp_path))
    for name, text in re.findall(r'```\w+ title="(.*?)"\n(.*?)```', page, re.S):
        (tmp_path / name).write_text(text)
    vix = pd.DataFrame({"DATE": trading_days(400), "OPEN": 0, "CLOSE": np.arange(400) % 17})
    vix.to_csv(tmp_path / "cboe_vix.csv", index=False)
    tables = "".join(re.findall(r"```toml\n(.*?)```", page, re.S))
    assert night(book.from_frame(bars, f"backtest = 3\n{tables}")).concerns == ()

    ret = pd.DataFrame({ticker: log_returns(own) for ticker, own in bars.groupby("ticker")})
    momentum = ret.shift(21).rolling(231, min_periods=1).sum()
    expected = {
        "momentum from momentum": momentum,
        "rsi from rsi": 100 * ret.clip(lower=0).rolling(14).sum() / ret.abs().rolling(14).sum(),
        "sector_ret from sector": ret.assign(
            **dict.fromkeys(["IBM", "MSFT"], (ret.IBM + ret.MSFT) / 2)
        ),
        "momentum_rank from ranks": (momentum.rank(axis=1) - 1) / 2,
    }
    for selected, oracle in expected.items():
        found = book.query(f"select ticker, date, {selected}").pivot(index="date", columns="ticker")
        assert_allclose(found[-300:], oracle[-300:], atol=1e-10)
    calm = book.query("select vix_month from calm order by date").vix_month
    assert_allclose(calm, vix.CLOSE.rolling(21, min_periods=1).mean())
    assert book.query("from outlook").model.nunique() == 3


def test_leaks_are_refused_by_name_but_may_explain(tmp_path):
    models = ols("cheat", "ret ~ lag(centred)") + ols("fair", "ret ~ lag(sound) + lag(excess)")
    models += ols("explains", "ret ~ this_week") + '[models.peek]\nkind = "peek:Peek"\n'
    book = book_with(
        tmp_path,
        BARS,
        models,
        leaks=LEAKS,
        later="select ticker, date, 2 * tomorrow as twice from leaks",
    )
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "peek.py").write_text(
        "class Peek:\n    def forecast(self, history, horizons):\n"
        "        return history['tomorrow'].iloc[-1] * horizons"
    )
    for _ in range(2):
        assert night(book).exit_code == 3
        assert leaking(book) == {"tomorrow", "centred", "demeaned", "twice"}
        refused = dict(
            book.query("select model, detail from concerns where model is not null").values
        )
        assert refused.keys() == {"cheat", "peek"}
        assert refused["cheat"].startswith("centred in features/leaks.sql looks ahead")
    assert set(book.query("from fits where status = 'ok'").model) == {"naive", "fair", "explains"}
    done = book.cli("regress", "ret ~ lag(this_week)", "--ticker", "A")
    assert (done.returncode, "looks ahead" in done.stderr) == (2, True)

    tokyo = walk("1.T", trading_days(100, calendar="XTKS"))
    night(book_with(tmp_path, pd.concat([BARS, tokyo]), ols("ar", "ret ~ lag(ret)")))
    assert leaking(book) - {"tomorrow", "centred", "demeaned", "twice", "this_week"} == {
        "place",
        "excess",
    }


def test_a_series_is_cut_as_it_was_known(tmp_path):
    table = '[series.vix]\nfile = "vix.csv"\nknown = "16:15 America/New_York"\n'
    book = book_with(
        tmp_path,
        settings=table + ols("m", "ret ~ lag(doubled)") + ols("n", "ret ~ lag(vix)"),
        same_day="select ticker, date, ret * value as early from features join (select date, value from series) using (date)",
        day_before="select f.ticker, f.date, ret * value as fair from features f asof join series s on f.date > s.date",
        alone="select date, 2 * value as doubled, lead(value) over (order by date) as next from series",
    )
    pd.DataFrame({"date": DAYS, "x": np.sin(np.arange(100))}).to_csv(
        tmp_path / "vix.csv", index=False
    )
    assert night(book).exit_code == 0
    assert leaking(book) == {"early", "next"}
    rows = "select ret from forecasts where model = ? order by ticker, origin, horizon"
    assert_allclose(book.query(rows, "m"), book.query(rows, "n"), atol=1e-12)


def test_an_edit_refits_what_depends_on_it_and_nothing_else(tmp_path):
    book = book_with(tmp_path, week=WEEK, ranked=RANK)
    night(book)
    write(
        book,
        week=f"\ufeff-- A week.\r\n{WEEK.upper().replace('WEEK', 'week').replace(',', ' , /* */')};",
    )
    assert refitted(book, night(book)) == {}
    write(book, ranked=RANK.replace("order by week", "order by -week"))
    assert refitted(book, night(book)).keys() == {"place"}
    write(book, week=WEEK.replace("4", "6"))
    assert refitted(book, night(book)).keys() == {"week", "place"}


def test_results_follow_new_bars_corrections_and_a_csv_but_not_a_rescale_or_a_stray(tmp_path):
    sector = (
        "select ticker, date, avg(ret) over (partition by sector, date) as peers\n"
        "from features left join read_csv('sectors.csv', header = true) using (ticker)"
    )
    settings = 'tickers = ["A", "B", "C"]\n' + ols("peers", "ret ~ lag(peers)") + MODELS

    def run(root, bars, sectors):
        book = book_with(root, bars, settings, week=WEEK, ranked=RANK, sector=sector)
        (root / "sectors.csv").write_text(f"ticker,sector\nA,x\nB,{sectors}\nC,y\n")
        return book, night(book)

    root, bars = tmp_path / "my [book]", BARS.copy()
    run(root, bars[bars.date < DAYS[-1]], "x")
    assert set(refitted(*run(root, bars, "x")).values()) == {DAYS[-1]}
    bars.loc[bars.ticker == "A", "adj_close"] *= 0.99
    assert refitted(*run(root, pd.concat([bars, walk("STRAY", 100)]), "x")) == {}
    assert refitted(*run(root, bars, "y")).keys() == {"peers"}
    bars.loc[(bars.ticker == "B") & (bars.date == DAYS[-6]), PRICES] *= 1.02
    book, _ = run(root, bars, "y")
    fresh, _ = run(tmp_path / "fresh", bars, "y")
    for rows in (
        "from sector join week using (ticker, date) join ranked using (ticker, date) order by all",
        f"select model, spec, ticker, origin, horizon, ret from forecasts where origin >= '{DAYS[-15]}' order by all",
    ):
        assert_frame_equal(book.query(rows), fresh.query(rows), rtol=1e-9, atol=1e-13)


def test_a_broken_or_deleted_file_stops_only_its_readers_until_it_is_mended(tmp_path):
    broken = WEEK.replace("sum(ret)", "sum(rett)")
    book = book_with(tmp_path, week=broken, ranked=RANK)
    for text in (broken, WEEK, broken, broken, WEEK):
        outcome = night(write(book, week=text))
        assert outcome.exit_code == (3 if text == broken else 0)
        if text == broken:
            found = {concern.model: concern.detail for concern in outcome.concerns}
            assert found.keys() == {None, "week", "place"}
            assert all(
                'features/week.sql, line 2: Referenced column "rett"' in d for d in found.values()
            )
    assert refitted(book, outcome) == {}
    (tmp_path / "features" / "ranked.sql").unlink()
    assert [concern.model for concern in night(book).concerns] == ["place"]
    assert book.query("from duckdb_tables() where table_name = 'ranked'").empty
    with pytest.raises(InputError, match="Unknown variable weeek"):
        load(book.settings(ols("m", "ret ~ lag(weeek)")).root / "lagbook.toml")


def test_each_kind_of_bad_file_is_named(tmp_path):
    bad = {
        "syntax": ("select ticker, date\n\nfrm features x", "line 3: syntax error"),
        "twice": ("select date, ret as r from features", "several rows for 2024"),
        "keyless": ("select 1 as one", "must select `ticker` and `date`"),
        "undated": ("select 'soon' as date", "something other than dates"),
        "prices": (WEEK.replace("week", "w2"), "the name prices is taken"),
        "shadow": (
            "select ticker, date,\n1 as volatility from features",
            "line 2: lagbook has a variable named volatility",
        ),
        "x_again": (WEEK, "features/week.sql has a variable named week"),
        "raw": ("select ticker, date\nfrom prices", "line 2: it cannot read prices"),
        "circle": ("from circle", "in a circle"),
        "writes": ("create table t as select 1", "one select"),
        "empty": ("-- to do", "one select"),
        "lost": ("from\n'lost.csv'", "line 2: there is no file lost.csv"),
    }
    passes = "with recent as (from features) select *, ret > 0 as up, 1 / 0 as endless, 'a' as note from recent"
    files = {name: text for name, (text, _) in bad.items()}
    book = book_with(
        tmp_path, settings=ols("m", "ret ~ lag(up) + lag(week)"), week=WEEK, passes=passes, **files
    )
    details = [concern.detail for concern in night(book).concerns]
    assert len(details) == len(bad)
    for name, (_, words) in bad.items():
        assert words in next(d for d in details if d.startswith(f"features/{name}.sql")), name
    assert book.value("select count(*) from outlook where model = 'm'") == 6
    assert book.value("select count(endless) from passes") == 0
    assert len(book.query("from prices")) == len(BARS)


def test_ties_are_no_leak_and_a_feature_waits_for_the_ticker_that_it_names(tmp_path):
    rounded = np.random.default_rng(0).integers(-1, 2, (6, 100)) / 100
    bars = pd.concat(walk(name, 100, ret=ret) for name, ret in zip("ABCDEF", rounded, strict=True))
    text = f"""
        select ticker, date, ret - lead_ret as gap, sum(ret) {OWN} rows 39 preceding) > 0 as up,
            ntile(3) over (partition by date order by ret) as third
        from features left join (select date, ret as lead_ret from features where ticker = 'F') using (date)"""
    settings = 'tickers = ["A", "B", "C", "D", "E"]\n' + ols("gap", "ret ~ lag(gap)")
    book = book_with(tmp_path, bars[:-1], settings + ols("up", "ret ~ lag(up)"), mixed=text)
    night(book)
    newest = f"select distinct model from forecasts where origin = '{DAYS[-1]}'"
    assert (leaking(book), set(book.query(newest).model)) == (set(), {"naive", "up"})
    night(book_with(tmp_path, bars, settings))
    assert "gap" in set(book.query(newest).model)


def test_an_import_builds_the_features_and_keeps_an_analysts_table_of_that_name(tmp_path):
    book = Book(tmp_path).settings('source = "files"')
    book.load(BARS[BARS.ticker == "A"])
    with duckdb.connect(book.published) as con:
        con.execute("create table week as select 7 as mine")
    write(book, week=WEEK).load(BARS)
    assert book.value("from week_yours") == 7
    ret = log_returns(BARS[BARS.ticker == "B"])
    week = ret.rolling(5, min_periods=1).sum()
    slope = book.regress("ret ~ week", "--ticker", "B")["coefficients"][1]["estimate"]
    assert slope == pytest.approx(ret.cov(week) / week.var(), rel=1e-9)
