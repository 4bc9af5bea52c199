"""Knowledge that could pass for skill: targets that are partly known, and leaks on few days."""

import logging
import math
import re

import pytest

import lagbook
from lagbook.formula import parse
from lagbook.formula.overlap import EVERY_HORIZON, overlap
from tests.book import Book, market, walk
from tests.night import night
from tests.own import concerns_of, write


@pytest.mark.parametrize(
    ("target", "longest"),
    {
        "log(volume)": 0,
        "diff(log(close))": 0,
        "I(close / lag(close) - 1)": 0,
        "I(ret / lag(std(ret, 20)))": 0,
        "ema(volume, 1)": 0,
        "I(close - lag(close, 5))": 4,
        "sma(close, 2)": 1,
        "diff(ret)": 1,
        "I(high - low)": 0,
        "I((high - low) / close)": 0,
        "I(high / lag(close))": 0,
        "diff(log(high))": 1,
        "I(close / lag(open))": 1,
        "high": EVERY_HORIZON,
        "log((high + low) / 2)": EVERY_HORIZON,
        "I(ret + ret_lag2)": 2,
        "log(std(diff(volume), 20))": 20,
    }.items(),
)
def test_how_far_ahead_a_target_is_partly_known(target, longest):
    assert overlap(parse(f"{target} ~ 1").target.node) == longest


@pytest.mark.parametrize("formula", ["sum(ret, 5) ~ lags(ret, 4)", "diff(ret) ~ lag(ret)"])
def test_the_known_part_of_a_target_is_no_skill(formula):
    board = lagbook.backtest(market("ABC", 700), kind="ols", formula=formula).scoreboard
    assert "better" not in set(board.verdict)
    assert board[board.horizon == 1].remark.str.contains("known beforehand").all()
    # Beyond the overlap the verdict is free, and the yardstick must have become the mean.
    assert board[board.horizon == 5].rmse_vs_naive.between(0.97, 1.03).all()

    result = lagbook.regress(formula, walk("A", 400), test_start="2024-01-01")
    assert math.isnan(result.test["oos_r2"])
    assert "known beforehand" in str(result)


def test_knowing_the_close_is_no_skill_at_the_next_high():
    board = lagbook.backtest(market("ABC", 700), kind="ols", formula="high ~ lag(close)").scoreboard
    assert board[board.ticker.isna() & (board.model != "naive")].rmse_vs_naive.min() < 0.97
    assert "better" not in set(board.verdict)


def test_leaks_on_few_days_are_refused(tmp_path):
    rare = """
        select ticker, date,
            if(dayofweek(date) = 5, lead(ret) over own, ret) as friday,
            if(dayofweek(date) = 2, lead(ret) over own, ret) as tuesday,
            if(day(date) = 13, lead(ret) over own, 0) as thirteenth,
            if(month(date) = 3 and day(date) < 5, lead(ret) over own, null) as march,
            coalesce(lead(ret) over own, 0) > 0.025 as jump_ahead,
            ret > 0.025 as jump
        from features window own as (partition by ticker order by date)"""
    direct = "select ticker, date, close as raw\nfrom 'prices.csv'"
    book = Book(tmp_path).from_frame(market("ABC", 300), "backtest = 1\ndefault_models = false")
    night(write(book, rare=rare, direct=direct))
    found = concerns_of(book)
    leaks = set(re.findall(r"(\w+) in features/", found["looks_ahead"]))
    assert leaks == {"friday", "tuesday", "thirteenth", "march", "jump_ahead"}
    assert "line 2: prices.csv cannot be checked" in found["bad_feature"]


def test_a_backtest_that_only_explains_says_so(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lagbook"), "handlers", [caplog.handler])
    settings = {"kind": "ols", "formula": "ret ~ hl_range"}
    assert len(lagbook.backtest(walk("A", 100), 5, coefficients="daily", **settings).fits) == 5
    assert not caplog.text
    assert lagbook.backtest(walk("A", 100), 5, **settings).forecasts.empty
    assert "only explains" in caplog.text


def test_a_window_inside_a_feature_file_is_no_skill_either(tmp_path):
    settings = 'backtest = 150\nhorizons = [1, 5]\n[models.m]\nkind = "ols"\nformula = "week ~ lags(ret, 4)"'
    book = Book(tmp_path).from_frame(market("ABC", 400), settings)
    (tmp_path / "features").mkdir()
    (tmp_path / "features" / "week.sql").write_text(
        "select ticker, date, sum(ret) over (partition by ticker order by date rows 4 preceding) as week from features"
    )
    night(book)
    board = book.query("from scoreboard where model = 'm' and ticker is null order by horizon")
    assert board.rmse_vs_naive[0] < 0.8
    assert list(board.verdict) == ["cannot tell"] * 2
    assert list(board.remark.str.contains("known beforehand", na=False)) == [True, False]
    assert book.regress("week ~ lags(ret, 4)", "--ticker", "A", "--test-from", "2024-01-01")[
        "test"
    ]["partly_known"]

    with pytest.raises(lagbook.InputError, match="own files"):
        book.query(f"copy (select 1) to '{tmp_path / 'prices.csv'}'")
