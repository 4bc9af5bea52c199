"""The eleven reference cases, and NIST's certified regressions."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LassoLars, Ridge

import lagbook
from tests.book import Book
from tests.shared import data


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    book = Book(tmp_path_factory.mktemp("reference"))
    files = [
        data(f"reference/{name}.csv") for name in ("CU", "CNY", "SPY", "GLD", "TLT", "stocks2")
    ]
    assert book.cli("import", *map(str, files)).returncode == 0
    return book


def digits(value, printed):
    return f"{value:.{len(printed.partition('.')[2])}f}" == printed


CASE_2 = "diff(minmax(adj_close)) ~ lag(minmax(I(high - low))) + lag(minmax(volume))"
CASES = {
    1: (
        ["adj_close ~ t", "--ticker", "CU"],
        124,
        "30.9467239 -0.0870881",
        {"r2": "0.918809", "rmse": "0.926650"},
    ),
    2: ([CASE_2, "--ticker", "CU"], 123, "-0.0101514 0.0143551 -0.0043156", {"r2": "0.004892"}),
    3: (
        ["open[AAPL] ~ open[MSFT]", "--from", "2020-01-01", "--to", "2020-01-31"],
        21,
        "3.3117408 0.4542263",
        {},
    ),
    4: (
        ["high[AAPL] ~ high[MSFT] + high[IBM]", "--to", "2020-03-31"],
        62,
        "31.2441004 -0.0917832 0.4583922",
        {"r2": "0.880550"},
    ),
    5: (
        ["intraday[AAPL] ~ intraday[MSFT] + intraday[IBM]"],
        503,
        "0.0003767 0.8080259 0.0732157",
        {"r2": "0.537706"},
    ),
    6: (
        ["intraday[AAPL] ~ lag(intraday[MSFT]) + lag(intraday[IBM])"],
        502,
        "0.0012123 -0.1588763 -0.1055938",
        {"r2": "0.036108"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_reference_cases_1_to_6(reference, case):
    arguments, n, estimates, figures = CASES[case]
    result = reference.regress(*arguments)
    assert result["fit"]["n"] == n
    assert [f"{c['estimate']:.7f}" for c in result["coefficients"]] == estimates.split()
    assert {name: f"{result['fit'][name]:.6f}" for name in figures} == figures
    assert result["fit"]["explanatory"] == (case not in (1, 6))
    if case == 4:
        errors = zip(result["coefficients"], ["4.952526", "0.0552647", "0.0429676"], strict=True)
        assert all(digits(c["std_error"], printed) for c, printed in errors)
        assert digits(result["coefficients"][1]["p"], "0.1021")


def test_reference_case_7(reference):
    terms = {f"sma(adj_close[{ticker}], 16)": ticker for ticker in ("SPY", "GLD", "TLT")}
    result = reference.regress(f"sma(adj_close[CNY], 16) ~ {' + '.join(terms)}", "--subsets")
    assert (result["fit"]["n"], f"{result['fit']['rss']:.4f}") == (1243, "115.3284")
    assert {"+".join(map(terms.get, s["terms"])): f"{s['r2']:.6f}" for s in result["subsets"]} == {
        "SPY+GLD+TLT": "0.829989",
        "SPY+GLD": "0.752839",
        "SPY+TLT": "0.711391",
        "SPY": "0.704582",
        "GLD+TLT": "0.452169",
        "TLT": "0.376377",
        "GLD": "0.077678",
    }


@pytest.mark.parametrize("solver", ["direct", "gradient"])
@pytest.mark.parametrize(
    ("more", "options", "mse"),
    [
        ("", [], "23.1379"),
        ("", ["--method", "ridge", "--penalty", "0.1"], "69.3415"),
        ("", ["--method", "lasso", "--penalty", "1"], "31.7207"),
        (" + day_of_year", [], "23.2999"),
    ],
)
def test_reference_cases_8_and_9(demo, more, options, mse, solver):
    dates = [
        "--from",
        "2004-12-01",
        "--to",
        "2005-10-13",
        "--test-from",
        "2006-01-01",
        "--test-to",
        "2006-12-01",
    ]
    result = demo.regress(
        f"adj_close ~ lags(adj_close, 50){more}",
        "--ticker",
        "GOOG",
        *dates,
        *options,
        "--solver",
        solver,
    )
    test = result["test"]
    assert (result["fit"]["n"], test["n"], f"{test['mse']:.4f}", f"{test['naive_mse']:.4f}") == (
        220,
        232,
        mse,
        "19.7959",
    )
    if "lasso" in options:
        assert sum(c["estimate"] != 0 for c in result["coefficients"][1:]) == 2


def test_reference_case_10():
    def drift(prices):
        frame = pd.DataFrame(
            {
                "ticker": "A",
                "date": pd.bdate_range("1980-01-01", periods=len(prices)),
                "adj_close": prices,
            }
        )
        return lagbook.fit(frame, "drift", scale="price", window=10_000, horizons=[1])

    assert_allclose(drift(np.arange(1.0, 1001)).forecasts.price, 1001, rtol=1e-12)
    terms = np.random.default_rng(0).uniform(0.01, 1, 10_000)
    assert_allclose(drift(terms.cumsum()).coefficients.estimate, 0.505, atol=0.006)
    assert_allclose(drift(terms).coefficients.estimate, 0, atol=1e-4)


@pytest.mark.parametrize("solver", ["direct", "gradient"])
@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_reference_case_11(method, solver):
    x = np.linspace(0, 10, 20)
    y = 1.5 * x + 1 + np.random.default_rng(0).normal(size=20)
    penalties = [0.1, 1, 10, 100]
    result = lagbook.regress(
        "y ~ poly(x, 10)",
        pd.DataFrame({"x": x, "y": y}),
        method=method,
        penalty=penalties,
        solver=solver,
    )
    assert list(result.fits.penalty) == penalties
    powers = x[:, None] ** np.arange(1, 11)
    z = (powers - powers.mean(axis=0)) / powers.std(axis=0)
    for penalty, table in result.coefficients.groupby("penalty"):
        oracle = (Ridge(2 * 20 * penalty) if method == "ridge" else LassoLars(penalty)).fit(z, y)
        assert_allclose(table.estimate.iloc[1:] * powers.std(axis=0), oracle.coef_, atol=1e-8)
        assert_allclose(
            table.estimate.iloc[0] + powers.mean(axis=0) @ table.estimate.iloc[1:], y.mean()
        )


NIST = [
    "Norris",
    "Pontius",
    "NoInt1",
    "NoInt2",
    "Filip",
    "Longley",
    *(f"Wampler{i}" for i in range(1, 6)),
]


@pytest.mark.parametrize("name", NIST)
def test_nist(name):
    case = json.loads(data("reference/nist_linear.json").read_text())[name]
    frame = pd.DataFrame(case["x"]).add_prefix("x")
    terms = (
        f"poly(x0, {max(case['terms'])})" if case["model"] == "polynomial" else " + ".join(frame)
    )
    result = lagbook.regress(
        f"y ~ {terms}{'' if 0 in case['terms'] else ' - 1'}", frame.assign(y=case["y"])
    )
    tolerance = 10 ** -(5.5 if name == "Wampler5" else 7)
    assert_allclose(result.coefficients.estimate, case["coef"], rtol=tolerance)
    exact = case["residual_sd"] == 0
    assert_allclose(
        result.coefficients.std_error, case["std_err"], rtol=tolerance, atol=tolerance * exact
    )
    assert_allclose(result.fits.r2, case["r_squared"], rtol=1e-7)
