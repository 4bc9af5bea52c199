"""The Models section of docs/extending.md, and plug-ins through the night."""

import re

import pytest
from numpy.testing import assert_allclose

from lagbook.config import load
from tests.book import Book, log_returns, market
from tests.night import night
from tests.shared import ROOT

SECTION = (ROOT / "docs" / "extending.md").read_text().split("\n## Models\n")[1].split("\n## ")[0]
BARS = market("AB", 150)


@pytest.fixture
def book(tmp_path):
    made = Book(tmp_path)
    (tmp_path / "models").mkdir()
    for name, text in re.findall(r'```python title="(.*?)"\n(.*?)```', SECTION, re.S):
        (tmp_path / name).write_text(text)
    return made


def specs(book):
    return dict(book.query("select model, spec from models where is_current").to_numpy())


def test_the_examples_are_scored_and_an_edit_refits_only_its_own_model(book):
    tables = "".join(re.findall(r"```toml\n(.*?)```", SECTION, re.S))
    assert night(book.from_frame(BARS, f"backtest = 10\n{tables}")).exit_code == 0
    scored = book.query(
        "select model, count(*) from scores where horizon = 1 and winkler95 > 0 group by all"
    )
    assert dict(scored.to_numpy()) == {"naive": 18, "median": 18, "boost": 18}
    newest = "select ret from outlook where (model, ticker, horizon) = ('median', 'B', 5)"
    returns = log_returns(BARS[BARS.ticker == "B"])
    assert_allclose(book.value(newest), 5 * returns[-60:].median())

    file, before = book.root / "models" / "median.py", specs(book)
    file.write_text(f"# a comment\n{file.read_text()}".replace(".median()", ".mean()"))
    night(book)
    assert [name for name, spec in specs(book).items() if spec != before[name]] == ["median"]
    assert_allclose(book.value(newest), 5 * returns[-60:].mean())
    assert book.value("select count(distinct run_id) from forecasts where model = 'boost'") == 1


def test_a_broken_class_is_a_concern_until_it_is_mended_and_stops_nothing(book):
    file = book.root / "models" / "median.py"
    sound = file.read_text()
    file.write_text("import sys\nsys.exit('on import')")
    book.from_frame(
        BARS, 'backtest = 5\n[models.median]\nkind = "median:Median"\n[models.ar]\nkind = "ar"\n'
    )
    for _ in range(2):
        assert night(book).exit_code == 3
        assert set(book.query("from outlook").model) == {"naive", "ar"}
        assert "models/median.py, line 2" in book.value(
            "select detail from concerns where model = 'median'"
        )
    assert "SystemExit: on import" in book.cli("status").stdout
    file.write_text(sound)
    assert night(book).exit_code == 0
    assert book.value("select count(*) from forecasts where model = 'median'") == 2 * 5 * 2


@pytest.mark.parametrize(
    ("setting", "has_defaults"), [("", False), ("default_models = false", False), (None, True)]
)
def test_init_keeps_the_default_models_beside_a_new_one(tmp_path, setting, has_defaults):
    assert Book(tmp_path).cli("init", "AAPL").returncode == 0
    file = tmp_path / "lagbook.toml"
    text = file.read_text() if setting is None else setting
    file.write_text(f'{text}\n[models.ar]\nkind = "ar"\norder = 2\n')
    models = {spec.name: spec.model for spec in load(file).specs}
    assert ("arima" in models, "naive" in models, models["ar"].order) == (has_defaults, True, 2)


def test_a_class_that_reads_the_market_waits_for_the_benchmark(book):
    file = book.root / "models" / "median.py"
    file.write_text(file.read_text().replace('"ret"', '"market"'))
    settings = 'backtest = 2\nbenchmark = "B"\n[models.median]\nkind = "median:Median"\n'
    newest = "select count(*) from forecasts where (ticker, model, origin) = ('A', 'median', '2024-06-28')"
    night(book.from_frame(BARS[:-1], settings))
    assert book.value(newest) == 0
    night(book.from_frame(BARS, settings))
    assert book.value(newest) == 2


def test_a_workspaces_class_runs_on_dask(book, prefect_server):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        settings = f'backtest = 2\ndask = "{cluster.scheduler_address}"\n'
        book.from_frame(BARS, f'{settings}[models.median]\nkind = "median:Median"\n')
        assert book.run().exit_code == 0
    made = book.query("from outlook where model = 'median' and horizon = 1 order by ticker")
    assert_allclose(made.ret, [log_returns(bars).median() for _, bars in BARS.groupby("ticker")])
