import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lagbook
from lagbook import InputError
from lagbook.formula import parse
from tests.book import market, walk

FRAME = (
    walk("A", 80)
    .rename(columns={"close": "x", "volume": "v"})
    .assign(y=np.random.default_rng(0).normal(size=80))
)
X, DAY = FRAME.x, FRAME.date.dt


@pytest.mark.parametrize(
    ("term", "columns"),
    [
        ("lag(x)", [X.shift()]),
        ("lag(x, k=3)", [X.shift(3)]),
        ("lags(x, 2)", [X.shift(), X.shift(2)]),
        ("diff(diff(x))", [X.diff().diff()]),
        ("log(I(x / v))", [np.log(X / FRAME.v)]),
        ("sma(lag(sma(x, 3)), 4)", [X.rolling(3).mean().shift().rolling(4).mean()]),
        ("poly(x, 3)", [X, X**2, X**3]),
        ("minmax(x)", [(X - X.min()) / (X.max() - X.min())]),
        ("I(-x^2 + 2 * (high - low) / 4e0)", [-(X**2) + (FRAME.high - FRAME.low) / 2]),
        ("t + weekday + I(weekday == 0)", [np.arange(80), DAY.day_of_week, DAY.day_of_week == 0]),
        (
            "fourier(day_of_year, 1)",
            [f(2 * np.pi * DAY.day_of_year / 365.25) for f in (np.sin, np.cos)],
        ),
    ],
)
def test_terms_equal_pandas(term, columns):
    sample = lagbook.regress(f"y ~ {term}", FRAME).sample
    assert_allclose(sample.x, np.column_stack(columns), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "predictive", "forecasts"),
    [
        ("ret ~ lag(ret) + weekday + poly(t, 2)", True, "return"),
        ("ret ~ sma(lag(ret), 5) + diff(lag(close[B])) + ret_lag2", True, "return"),
        ("log(adj_close) ~ t", True, "log price"),
        ("hl_range ~ lag(hl_range)", True, None),
        ("ret[B] ~ lag(ret)", True, None),
        ("ret ~ market", False, None),
        ("ret ~ lag(ret) + sma(ret, 5)", False, None),
        ("ret ~ I(lag(ret) * volume)", False, None),
        ("ret ~ lag(minmax(volume))", False, None),
    ],
)
def test_explanatory_is_told_from_predictive(formula, predictive, forecasts):
    assert (parse(formula).predictive, parse(formula).forecasts) == (predictive, forecasts)


def test_the_intercept_comes_first_and_can_be_dropped():
    assert parse("y~b+a+1+b").names == ["intercept", "b", "a"]
    assert (
        parse("y ~ lag(a,1) - 1").canonical
        == parse("y ~ 0 + lag( a )").canonical
        == "y ~ lag(a) - 1"
    )


@pytest.mark.parametrize(
    ("formula", "words", "place"),
    [
        ("ret ~ lag(volme)", "Did you mean volume", "volme"),
        ("ret ~ ret[MSFY]", "Did you mean MSFT", "MSFY"),
        ("ret ~ lgo(close)", "Did you mean log", "lgo"),
        ("ret ~ lag(ret, -1)", "whole number", "-1"),
        ("ret ~ lag(ret,, 2)", "whole number", ", 2"),
        ("ret ~ high * low", "inside I()", "* low"),
        ("ret ~ high - low", "inside I()", "low"),
        ("ret = high", "Expected ~", "= high"),
        ("ret ~ lag(lags(ret, 2))", "stands alone", "lags"),
        ("ret ~ high + ret", "is the target", "ret"),
        ("ret ~ lag(ret) + lag(close, 500)", "Too few rows", "close"),
        ("ret ~ __import__('os').system('true')", "Unknown function", "__import__"),
        ("ret ~ high; drop table prices", "Expected +", "; drop"),
        ("ret ~ I((select 1))", "Expected )", "1))"),
        ('ret ~ ret["x\'); drop table bars; --"]', "No prices for", "\"x'"),
        ("ret ~ " + "log(" * 30 + "high" + ")" * 30, "nest", "log("),
    ],
)
def test_a_mistake_is_pointed_at(formula, words, place):
    with pytest.raises(InputError) as caught:
        lagbook.regress(formula, market(["AAPL", "MSFT"], 100), ticker="AAPL")
    message, shown, mark = str(caught.value).splitlines()
    assert words in message
    assert shown[mark.index("^") :].startswith(place)


PIECES = [
    *"~+-*/^(),[]'\"`; ",
    "y",
    "x",
    "t",
    "lag(",
    "lags(",
    "sma(",
    "poly(",
    "diff(",
    "log(",
    "I(",
    "minmax(",
    "1",
    "2",
    "1e308",
    "fourier(",
]
_arithmetic = st.recursive(
    st.sampled_from(["x", "v", "t", "weekday", "0", "2.5", "1e308"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "lag({})",
                "diff({})",
                "log({})",
                "sma({}, 3)",
                "minmax({})",
                "({} / {})",
                "({} ^ {})",
                "({} * {})",
                "({} > {})",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(max_examples=2000)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map(lambda pieces: "y ~ " + "".join(pieces)))
def test_any_text_parses_or_gets_a_pointed_error(text):
    try:
        formula = parse(text)
    except InputError as error:
        assert str(error).endswith("^")
    else:
        assert formula.names


@settings(max_examples=60)
@given(_arithmetic)
def test_any_valid_formula_fits_or_gets_a_pointed_error(term):
    try:
        fitted = lagbook.regress(f"y ~ I({term})", FRAME).fitted
    except InputError as error:
        assert "Too few rows" in str(error)
    else:
        assert np.isfinite(fitted).all()


def test_any_column_name_is_only_a_name():
    frame = pd.DataFrame({'a"; drop': [1.0, 2, 4, 3], "select": [2.0, 4, 8, 6]})
    assert_allclose(
        lagbook.regress('select ~ `a"; drop`', frame).coefficients.estimate, [0, 2], atol=1e-12
    )
