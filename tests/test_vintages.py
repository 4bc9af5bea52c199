"""Telling a rescale from a correction, and both from another company."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lagbook.store.vintages import (
    CLOSE,
    FIELDS,
    Overlap,
    compare,
    is_another_history,
    steady_stretches,
)
from tests.book import sample, walk

DAYS = 30


def values(bars):
    return bars.reindex(columns=FIELDS).to_numpy(float)


def moved(bars, *moves):
    bars = bars.copy()
    for rows, factor in moves:
        bars[rows, :5] *= factor
    return bars


def overlap(old, new, **around):
    return Overlap(old, new, np.ones((len(old), 3)), **around)


def compared(old, new, **around):
    with np.errstate(all="ignore"):
        shared = overlap(old, new, **around)
        return compare(shared, steady_stretches(shared), kept=np.ones(len(FIELDS), bool))


def rescaled_by(found):
    factors = np.ones(len(found.bars))
    for change in found.changes:
        if change.kind == "rescale":
            factors[change.first : change.last + 1] *= change.price_factor
    return factors


BARS = values(walk("A", DAYS))


@pytest.mark.parametrize("action", [1, 0.25, 0.99], ids=["alone", "split", "dividend"])
@pytest.mark.parametrize("rows", [[29], [27, 28, 29], [12], [12, 13, 14], [0]], ids=str)
@pytest.mark.parametrize("error", [1.03, 0.97, 100])
def test_a_corrected_close_is_never_taken_for_a_rescale(action, rows, error):
    found = compared(moved(BARS, (rows, error)), moved(BARS, (slice(None), action)), extends=True)
    assert list(np.flatnonzero(found.corrected)) == rows
    right = np.delete(rescaled_by(found), rows)
    assert_allclose(right, action)
    assert_allclose(found.factors[~found.corrected, 0], action)


@pytest.mark.parametrize("row", [0, 12, 29])
def test_a_split_reaches_a_bar_that_is_corrected_a_little_with_it(row):
    found = compared(moved(BARS, (row, 1.001)), moved(BARS, (slice(None), 0.25)), extends=True)
    assert list(np.flatnonzero(found.corrected)) == [row]
    assert_allclose(rescaled_by(found), 0.25)


@pytest.mark.parametrize("shared", [1, 3])
def test_newest_bars_that_jumped_are_corrected_and_sound_ones_rescaled(shared):
    old, before = BARS[-shared:], BARS[-shared - 1, CLOSE]
    wrong = moved(old, (slice(None), 100))
    assert compared(wrong, old, before=before, extends=True).corrected.all()
    assert not compared(old, wrong, before=before, extends=True).corrected.any()


def test_a_lone_bar_with_nothing_after_it_is_corrected():
    assert compared(BARS[-1:], moved(BARS[-1:], (0, 1.02)), before=BARS[-2, CLOSE]).corrected.all()


def test_several_adjustments_at_once_are_rescales():
    found = compared(BARS, moved(BARS, (slice(10), 0.5), (slice(20), 0.98)))
    assert not found.corrected.any()
    assert [c.first for c in found.changes if c.field == "ret"] == [10, 20]


@pytest.mark.parametrize("days", [10, 60, 2000])
def test_real_companies_are_told_apart_and_rounding_is_no_other_company(days):
    apple, others = values(sample("AAPL"))[-days:], ("MSFT", "IBM")
    with np.errstate(all="ignore"):
        for other in others:
            assert is_another_history(overlap(apple, values(sample(other))[-days:]), 3000)
        assert not is_another_history(overlap(apple, (apple / 400).round(2)), 3000)
        assert not is_another_history(overlap(apple, moved(apple, ([2, 5], 1.2))), 3000)
