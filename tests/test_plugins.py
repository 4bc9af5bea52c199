"""Models as module:Class: what they see, what they cannot break, and what identifies them."""

import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lagbook
from lagbook.models.base import Origins, Panel
from lagbook.models.registry import build
from lagbook.models.tables import run_model
from tests.book import log_returns, market
from tests.plugins import Median

BARS = market("ABC", 120)
CONSTANT = "class Model:\n    def forecast(self, history, horizons):\n        return [{}] * len(horizons)\n"
FAULTY = """
import os, re, sys

class Faulty:
    def __init__(self, fault, tickers="B"):
        self.fault, self.tickers = fault, tickers

    def forecast(self, history, horizons):
        print("a model may print")
        return eval(self.fault) if history.ticker.iloc[0] in self.tickers else 0.0 * horizons
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves a file in models/ of the current folder, or of one within it."""
    monkeypatch.chdir(tmp_path)

    def save(name, text, folder="", encoding="utf-8"):
        path = tmp_path / folder / "models" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding=encoding)
        return tmp_path / folder

    return save


def test_a_forecaster_sees_its_window_and_nothing_else():
    seen = []

    class Spy(Median):
        def forecast(self, history, horizons):
            seen.append(history.copy())
            answer = super().forecast(history, horizons)
            history["ret"] *= 0  # what it does to its frame reaches no other call
            return answer

    state = np.random.get_state()[1].copy()
    bars = BARS.assign(signal=np.arange(len(BARS)), sector="text")
    made = lagbook.backtest(bars, 3, kind=Spy, window=40).forecasts.query("horizon == 5")
    assert (np.random.get_state()[1] == state).all()
    assert set(made.model) == {"Spy"}
    for history, row in zip(seen, made.itertuples(), strict=True):
        own = bars[(bars.ticker == row.ticker) & (bars.date <= row.origin)]
        assert list(history.index) == list(history.date) == list(own.date[-40:])
        assert list(history.signal) == list(own.signal[-40:])
        assert row.value == pytest.approx(5 * log_returns(own)[-40:].median())


def test_a_history_has_the_variables_that_the_code_names(write):
    write("own.py", CONSTANT.format('history.market.iloc[-1] + history["signal"].iloc[-1]'))
    made = lagbook.fit(
        BARS.assign(signal=0.01, horizons="text"), "own:Model", benchmark="C"
    ).forecasts
    assert_allclose(made.query("ticker == 'A'").value, 0.01 + log_returns(BARS[-120:]).iloc[-1])


def test_scikit_learns_linear_regression_is_ols():
    for formula in ("ret ~ lags(ret, 2) + lag(market)", "adj_close ~ lag(adj_close) - 1"):
        ours, theirs = (
            lagbook.backtest(BARS, 5, kind=kind, formula=formula, window=60)
            for kind in ("ols", "sklearn.linear_model:LinearRegression")
        )
        assert_allclose(theirs.forecasts.ret, ours.forecasts.ret, atol=1e-12)
        assert list(theirs.coefficients.term) == list(ours.coefficients.term)
        assert_allclose(theirs.coefficients.estimate, ours.coefficients.estimate, rtol=1e-8)
        assert_allclose(theirs.fits[["n", "r2", "aic"]], ours.fits[["n", "r2", "aic"]], rtol=1e-8)


def test_a_random_estimator_repeats_itself_and_its_bands_are_of_unseen_rows():
    settings = {"formula": "hl_range ~ lags(hl_range, 2)", "pooled": True, "refit": "monthly"}
    first, second = (
        lagbook.backtest(BARS, count, kind="sklearn.tree:ExtraTreeRegressor", **settings).forecasts
        for count in (1, 30)
    )
    last = second[second.origin == first.origin[0]].reset_index(drop=True)
    assert_allclose(last.value, first.value, rtol=0)
    # A whole tree has no error at all on the rows that it was fitted to.
    assert (first.to_hi95 - first.to_lo95 > 0.01).all()


def test_a_fault_for_one_ticker_costs_that_ticker_alone(write):
    write("faulty.py", FAULTY)
    for fault, code, words in [
        ("1 / 0", "raised", "ZeroDivisionError: division by zero (models/faulty.py, line 10)"),
        ("sys.exit(2)", "raised", "SystemExit: 2"),
        ("input()", "raised", "EOFError"),
        ("[0.0]", "wrong_shape", "shape (1,), and not a list of 2 numbers"),
        ("None", "wrong_shape", "NoneType"),
        ("['up', 'down']", "wrong_shape", "not a list of 2 numbers"),
        ("[0.0, float('nan')]", "no_forecast", "NaN"),
        ("[0.0, 40.0]", "explosive", "+40 at horizon 5"),
        ("os._exit(7)", "crashed", "exit code 7"),
        ("re.match('(a+)+$', 'a' * 60 + 'b')", "timed_out", "time_limit of 1 s (models/faulty.py)"),
    ]:
        limit = {"time_limit": 1} if code == "timed_out" else {}
        result = lagbook.fit(BARS, "faulty:Faulty", params={"fault": fault}, **limit)
        assert list(result.fits.code.fillna("")) == ["", code, ""]
        assert words in result.fits.reason[1]
        assert set(result.forecasts.ticker) == {"A", "C"}


def test_a_model_that_keeps_crashing_is_given_up(write):
    folder = write("faulty.py", FAULTY)
    fault = "(os.mkdir(history.ticker.iloc[0]), os._exit(1))"
    result = lagbook.fit(BARS, "faulty:Faulty", params={"fault": fault, "tickers": "ABC"})
    assert list(result.fits.code) == ["crashed"] * 3
    assert [(folder / ticker).exists() for ticker in "ABC"] == [True, True, False]


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("gone:Model", "", "no models/gone.py"),
        ("own:Modle", CONSTANT.format(0), "Did you mean Model?"),
        ("own:Model", "x = 1\nclass Model\n", "SyntaxError: expected ':' (models/own.py, line 2)"),
        ("own:Model", "x\0 \0=\0", "models/own.py is not UTF-8 text"),
        ("own:Model", "import not_installed", "No module named 'not_installed' (models/own.py"),
        ("own:Model", "class Model:\n    fit = predict = print", "needs a formula"),
    ],
)
def test_a_class_that_cannot_be_loaded_is_a_row_with_the_cause(write, kind, text, words):
    write("own.py", text)
    fits = lagbook.fit(BARS, kind).fits
    assert set(fits.code) == {"not_loaded"}
    assert words in fits.reason[0]


def test_the_code_travels_with_the_model(write):
    """Two workspaces have a module of one name, which is also that of a standard module."""
    models = []
    for folder, value in (("one", 0.01), ("two", 0.02)):
        write("sizes/__init__.py", "from .table import SIZE", folder)
        write("sizes/table.py", f"SIZE = {value}\r\n", folder, encoding="utf-8-sig")
        root = write("signal.py", "import sizes\n" + CONSTANT.format("sizes.SIZE"), folder)
        models.append(pickle.dumps(build({"kind": "signal:Model"}, folder=root)))
        shutil.rmtree(root)
    ret = np.random.default_rng(0).normal(0, 0.01, 50)
    panel = Panel(np.array([0, 50]), ret, np.ones(50), day=np.arange(50), tickers=["A"])
    at = Origins(np.array([49]), np.array([True]))
    made = [run_model(pickle.loads(model), panel, at, np.array([1])) for model in models]
    assert [list(tables.forecasts["value"]) for tables in made] == [[0.01], [0.02]]


def test_an_edit_takes_effect_at_once(write):
    for value in (0.01, 0.02):
        write("own.py", CONSTANT.format(value))
        assert set(lagbook.fit(BARS, "own:Model").forecasts.value) == {value}


def test_only_the_code_that_a_model_uses_identifies_it(write):
    def after(name, text):
        write(name, text)
        return build({"kind": "own:Model"}).fingerprint

    write("helper.py", "SIZE = 0.01")
    first = after("own.py", "from helper import SIZE\n" + CONSTANT.format("SIZE"))
    assert after("helper.py", '"""Sizes."""\n\n# a comment\nSIZE=( 1e-2 )') == first
    assert after("other.py", "SIZE = 3") == first
    assert after("helper.py", "SIZE = 0.02") != first
    assert build({"kind": "sklearn.linear_model:Ridge", "formula": "ret ~ t"}).fingerprint == ""
