"""The bands as a model: its spec, its stored fits and its volatility."""

import numpy as np
import pytest

from benchmarks.bands_data import load
from lagbook.models.bands import SPEC, bands, fit
from tests.shared import SAMPLE
from tests.test_bands import HORIZONS, assert_same, every, noise, ticker, workspace


def test_the_spec_is_that_of_the_stored_rows():
    assert SPEC == "f16c0ad75bd9"


def test_known_fits_are_not_made_again_and_change_no_bit(monkeypatch):
    monkeypatch.setattr(fit, "ROWS", 1500)
    history = load(SAMPLE)
    rows = every(history)[-70:]
    whole = bands(history, rows, HORIZONS)
    early = bands(history, rows[:30], np.array([1])).fitted
    rest = bands(history, rows, HORIZONS, known={name: c[::-1] for name, c in early.items()})
    assert_same(whole, rest)
    assert whole.volatility.tobytes() == rest.volatility.tobytes()
    assert len(rest.fitted["term"]) == len(whole.fitted["term"]) - len(early["term"])

    monkeypatch.delattr(fit, "refit")
    night = bands(history, rows[-1:], HORIZONS, known=whole.fitted)
    assert_same(whole, night, [-1])
    assert not len(night.fitted["term"])


@pytest.mark.parametrize(("week", "year"), [("1111100", 252), ("1111111", 365)])
def test_volatility_is_the_annualised_standard_deviation(week, year):
    history = workspace(*(ticker(noise(seed, 1500, 0.02), week) for seed in range(8)))
    result = bands(history, np.flatnonzero(every(history) % 1500 >= 1450), HORIZONS)
    assert result.volatility.mean() == pytest.approx(0.02 * np.sqrt(year), rel=0.05)
    assert (result.days_a_year == year).all()
