"""The nightly flow on a real Prefect server, and the commands around it."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import lagbook
from tests.book import LEDGER, QUICK, log_returns, market, sample, walk
from tests.shared import data

DEFAULTS = {"naive", "drift", "ar", "ridge_ar", "ols", "arima", "beta", "volatility", "volume"}
IN_THE_DEMO = DEFAULTS | {"robust", "median"}


def test_the_demo_fits_scores_and_reports(demo):
    assert demo.printed.strip() == str(demo.root / "reports" / "2013-03-01.html")
    assert (demo.root / "reports" / "latest.html").read_bytes() == (
        demo.root / "reports" / "2013-03-01.html"
    ).read_bytes()
    fits = demo.query("from fits")
    assert (len(fits), set(fits.model), set(fits.status)) == (55, IN_THE_DEMO, {"ok"})
    counts = demo.query(
        "select model, count(*) as n from forecasts where ticker = 'IBM' group by all"
    )
    assert dict(counts.to_numpy()) == dict.fromkeys(IN_THE_DEMO - {"beta"}, 500) | {"naive": 1500}
    assert (
        demo.value(
            "select count(*) from forecasts where not (lo95 < lo80 and lo80 < value and value < hi80 and hi80 < hi95) or lo95 is null"
        )
        == 0
    )
    assert (
        demo.value(
            "select count(*) from outlook where lo95 < price and price < hi95 and origin = '2013-03-01'"
        )
        == 80
    )
    assert (
        demo.value("select count(distinct origin) from coefficient_history where ticker = 'IBM'")
        == 12
    )
    assert demo.value(
        "select max(target) from forecasts where origin = '2012-12-24' and horizon = 1"
    ) == pd.Timestamp("2012-12-26")


def test_features_equal_pandas(demo):
    bars = sample("IBM").set_index("date")
    ret = log_returns(sample("IBM"))
    others = pd.concat(
        [log_returns(sample(t)) for t in ("AAPL", "FB", "GOOG", "MSFT")], axis=1, sort=True
    )
    expected = pd.DataFrame(
        {
            "ret": ret,
            "intraday": np.log(bars.close / bars.open),
            "overnight": ret - np.log(bars.close / bars.open),
            "hl_range": np.log(bars.high / bars.low),
            "rel_volume": np.log(bars.volume / bars.volume.rolling(20).mean().shift()),
            "market": others.mean(axis=1),
            **{f"ret_lag{k}": ret.shift(k) for k in range(1, 6)},
        }
    )
    assert_allclose(
        demo.query("from features where ticker = 'IBM' order by date")[expected.columns],
        expected,
        atol=1e-13,
    )


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("ols", {"kind": "ols"}),
        ("ridge_ar", {"kind": "ar", "order": 50, "penalty": "auto"}),
        ("arima", {"kind": "arima"}),
    ],
)
def test_the_ledger_equals_the_python_backtest(demo, name, model):
    stored = demo.query(
        "select ticker, origin, horizon, target, origin_close, ret, price from forecasts where model = ? order by all",
        name,
    )
    assert_frame_equal(
        lagbook.backtest(sample(), **model).forecasts[stored.columns],
        stored,
        check_dtype=False,
        rtol=1e-8,
        atol=1e-12,
    )


def test_every_relation_and_column_is_explained_and_holds_no_nan(demo):
    assert (
        demo.value(
            "select count(*) from duckdb_views() where schema_name = 'main' and not internal and comment is null"
        )
        == 0
    )
    columns = demo.query(
        "select table_name, column_name, data_type, comment from duckdb_columns() where schema_name = 'main' and not internal"
    )
    assert len(columns) > 200
    assert columns.comment.notna().all()
    for table, group in columns[columns.data_type == "DOUBLE"].groupby("table_name"):
        assert (
            demo.value(
                f"select count(*) from {table} where "
                + " or ".join(f"not isfinite({c})" for c in group.column_name)
            )
            == 0
        )


def test_a_second_run_adds_nothing_and_a_missed_night_leaves_no_hole(book):
    bars = market("AB", 200)
    days = bars.date.unique()
    book.from_frame(bars[bars.date <= days[-4]]).run()
    before, fits = book.query(LEDGER), book.query("from fit_history order by all")
    assert book.run().forecasts == 0
    assert_frame_equal(book.query(LEDGER), before)
    assert_frame_equal(book.query("from fit_history order by all"), fits)
    outcome = book.from_frame(bars).run()
    assert (outcome.bars, outcome.forecasts) == (6, 3 * 2 * 2 * 2)
    assert list(book.query("select distinct origin from forecasts order by 1").origin) == list(
        days[-23:]
    )


def test_stages_run_alone(book):
    book.from_frame(market("AB", 200))
    assert book.cli("fetch").returncode == 0
    assert (
        book.value("select count(*) from features"),
        book.value("select count(*) from forecasts"),
    ) == (400, 0)
    assert (
        book.cli(
            "backtest", "--from", "2024-01-01", "--to", "2024-01-31", "--ticker", "A"
        ).returncode
        == 0
    )
    assert list(book.query("select distinct ticker, n from scoreboard order by 1").n) == [21, 21]
    assert book.cli("report").stdout.strip().endswith("2024-01-02.html")
    assert book.cli("run", "--as-of", "2024-03-03", "--model", "ar").returncode == 0
    assert book.value("select max(origin) from forecasts") == pd.Timestamp("2024-03-01")
    assert book.cli("backtest", "--from", "2030-01-01").returncode == 2


def test_a_new_horizon_is_filled_in_beside_the_old(book):
    book.from_frame(market("A", 100)).run()
    assert (
        book.from_frame(market("A", 100), f"horizons = [1, 2, 5]\n{QUICK}").run().forecasts
        == 20 * 2
    )
    assert (
        book.value("select count(*) from (select distinct model, origin, horizon from forecasts)")
        == len(book.query(LEDGER))
        == 120
    )


def test_old_reports_are_pruned_by_the_setting_only(book):
    book.from_frame(market("A", 100))
    for day in ("2024-06-25", "2024-06-26", "2024-06-27"):
        book.run(as_of=day)
    (book.root / "reports" / "mine.html").touch()
    assert len(list((book.root / "reports").iterdir())) == 5
    book.from_frame(market("A", 100), f"keep_reports = 2\n{QUICK}").run()
    assert sorted(p.stem for p in (book.root / "reports").iterdir()) == [
        "2024-06-27",
        "2024-06-28",
        "latest",
        "mine",
    ]


def test_an_unknown_ticker_changes_nothing_and_a_missing_file_loses_nothing(book):
    book.from_frame(market(["AAPL"], 100)).run()
    before, ledger = book.published.read_bytes(), book.query(LEDGER)
    done = book.process("run", "--ticker", "APPL")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "Did you mean AAPL?" in done.stderr
    assert book.published.read_bytes() == before
    (book.root / "prices.csv").unlink()
    assert book.cli("run").returncode == 3
    assert_frame_equal(book.query(LEDGER), ledger)
    assert "no file matches" in book.cli("status").stdout.lower()


def test_a_listed_ticker_that_no_file_has_is_exit_3(book):
    done = book.from_frame(market(["AAPL"], 100), f'tickers = ["AAPL", "APPL"]\n{QUICK}').cli("run")
    assert done.returncode == 3
    assert "APPL not fetched: no file has its prices. Did you mean AAPL?" in done.stderr
    assert set(book.query("from fits").ticker) == {"AAPL"}


def test_a_ticker_behind_the_others_is_stale(book):
    assert (
        book.from_frame(pd.concat([walk("A", 100), walk("OLD", 100)[:-3]])).cli("run").returncode
        == 0
    )
    assert (
        "OLD stale: the newest bar is of 2024-06-25, and 2024-06-28 is due"
        in book.cli("status").stdout
    )


def test_sql_prints_json_csv_and_a_table_and_cannot_write(demo):
    query = "select ticker, date, 1.5::decimal(3, 1) as d, 'nan'::double as x, '=1+1' as t, -1 as m from prices order by all limit 1"
    assert json.loads(demo.cli("sql", query, "--json").stdout) == [
        {"ticker": "AAPL", "date": "2000-03-01", "d": 1.5, "x": None, "t": "=1+1", "m": -1}
    ]
    assert (
        demo.cli("sql", query, "--csv").stdout
        == "ticker,date,d,x,t,m\nAAPL,2000-03-01,1.5,nan,'=1+1,-1\n"
    )
    assert "2000-03-01" in demo.process("sql", query).stdout
    assert demo.cli("sql", "from prices limit 0", "--json").stdout == "[]\n"
    for bad, words in (
        ("delete from internal.bars", "read-only"),
        ("from pricez", "prices"),
        (" ", "empty"),
    ):
        done = demo.cli("sql", bad)
        assert done.returncode == 2
        assert words in done.stderr


@pytest.mark.parametrize(
    "command", [["--help"], ["status"], ["sql", "from runs"], ["regress", "ret[IBM] ~ ret[MSFT]"]]
)
def test_quick_commands_import_only_what_they_need(demo, command, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = demo.process(*command)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "duckdb" in imported or command == ["--help"]
    assert not imported & {
        "prefect",
        "statsmodels.api",
        *(() if command[0] == "regress" else ("statsmodels", "pandas", "numpy")),
    }


def test_the_500_stocks(book):
    path = data("markets/us_sp500_2014_2024.parquet")
    book.settings(f'source = "files"\nfiles = [{json.dumps(str(path))}]')
    assert book.process("run").returncode in (0, 3)
    pooled = book.query("from scoreboard where ticker is null and horizon = 1").set_index("model")
    assert 0.998 < pooled.rmse_vs_naive["drift"] < 1.002
    assert pooled.rmse_vs_naive[["ar", "ridge_ar", "ols", "arima"]].between(1.001, 1.025).all()
    assert pooled.cover95.between(0.94, 0.96).all()
    winners = book.query("from scoreboard where verdict = 'better'")
    assert set(winners.model) == {"volatility", "volume"}
    assert (pooled.verdict[["volatility", "volume"]] == "better").all()
    assert book.value("select count(*) from tickers where state = 'held'") <= 2
    for ticker, day in (("APA", "2020-03-09"), ("OXY", "2020-03-09"), ("PCG", "2019-01-14")):
        assert book.returns(ticker)[day] < -0.7
    assert (book.root / "reports" / "latest.html").stat().st_size < 5e6
    with duckdb.connect(book.published, read_only=True) as con:
        assert con.execute("select count(*) from prices").fetchone() == (1_250_705,)


def test_a_pasted_formula_that_names_its_ticker_forecasts_that_ticker(book):
    models = '[models.named]\nkind = "ols"\nformula = \'ret["A"] ~ lag(ret[B])\'\n[models.plain]\nkind = "ols"\nformula = "ret ~ lag(ret[B])"'
    book.from_frame(market("AB", 100), f"backtest = 3\n{models}").run()
    named, plain = (
        book.query(
            "select ticker, origin, horizon, ret from forecasts where model = ? order by all", m
        )
        for m in ("named", "plain")
    )
    assert_frame_equal(named, plain.query("ticker == 'A'"))


def test_a_dropped_horizon_leaves_the_scoreboard_and_stays_in_the_ledger(book):
    book.from_frame(market("A", 100)).run()
    book.from_frame(market("A", 100), f"horizons = [2]\n{QUICK}").run()
    assert [set(book.query(f"from {name}").horizon) for name in ("scoreboard", "scores")] == [
        {2},
        {1, 2, 5},
    ]
