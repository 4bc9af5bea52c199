import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import bands_prior
from benchmarks.bands_data import load, without
from lagbook.models.bands import History, bands, features, fit
from lagbook.models.bands.features import RANGE, VOLUME
from tests.shared import ROOT, SAMPLE, data

HORIZONS = np.array([1, 5])
COLUMNS = ("day", "closed_at", "ret", "intraday", "hl_range", "rel_volume")
START = np.datetime64("2015-01-05")


@pytest.fixture(scope="module")
def sample():
    return load(SAMPLE)


def ticker(ret, week="1111100", hour=21, start=START, **columns):
    day = np.busday_offset(start, np.arange(len(ret)), "forward", week).astype(np.int64)
    blank = dict.fromkeys(COLUMNS[3:], np.full(len(ret), np.nan))
    return {"day": day, "closed_at": day * 86400 + hour * 3600, "ret": ret} | blank | columns


def workspace(*tickers):
    offsets = np.cumsum([0, *(len(each["day"]) for each in tickers)])
    return History(offsets, *(np.concatenate([each[c] for each in tickers]) for c in COLUMNS))


def noise(seed, days, scale=0.01):
    return scale * np.random.default_rng(seed).standard_normal(days)


def garch(seed, days):
    ret, variance = np.random.default_rng(seed).standard_t(6, days) * np.sqrt(4 / 6), 1e-4
    for t in range(days):
        ret[t] *= np.sqrt(variance)
        variance = 2e-6 + 0.08 * ret[t] ** 2 + 0.9 * variance
    return ret


def every(history):
    return np.arange(len(history.day))


def only(history, keep):
    offsets = np.unique(np.append(0, keep.cumsum())[history.offsets])
    return History(offsets, *(getattr(history, c)[keep] for c in COLUMNS))


def scorable(history, skip, horizon=5):
    ends = zip(history.offsets[:-1] + skip, history.offsets[1:] - horizon, strict=True)
    return np.concatenate([np.arange(*pair) for pair in ends])


def followed(history, rows, horizon):
    return sum(history.ret[rows + step] for step in range(1, horizon + 1))[:, None]


def coverage(actual, offsets):
    return ((offsets[:, ::2] <= actual) & (actual <= offsets[:, 1::2])).mean(axis=0)


def winkler(actual, offsets):
    low, high = offsets[:, ::2], offsets[:, 1::2]
    miss = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return (high - low + miss * [10, 40]).mean(axis=0)


def assert_sound(result, where=slice(None)):
    lo80, hi80, lo95, hi95 = result.offsets[where].T
    assert np.isfinite(result.offsets[where]).all()
    assert ((lo95 < lo80) & (lo80 < 0) & (hi80 > 0) & (hi80 < hi95)).all()
    assert (result.stress[where] > 0).all()


def assert_same(one, other, at=slice(None)):
    assert one.offsets[at].tobytes() == other.offsets.tobytes()
    assert one.stress[at].tobytes() == other.stress.tobytes()


@pytest.fixture
def thinned(monkeypatch):
    """Make the sample large enough to be thinned, and to span several blocks."""
    monkeypatch.setattr(fit, "ROWS", 1500)
    monkeypatch.setattr(features, "BLOCK", 2)


@pytest.mark.parametrize("date", ["2000-04-12", "2004-07-01", "2008-10-31", "2012-06-01"])
def test_later_bars_change_no_bit(sample, thinned, date):
    # AAPL and IBM close eight hours after the others; GOOG and FB begin after some of the dates.
    late = np.repeat([1, 0, 0, 1, 0], np.diff(sample.offsets))
    history = replace(sample, closed_at=sample.closed_at - 8 * 3600 * (1 - late))
    now = np.datetime64(f"{date}T13:00:00").astype(np.int64)
    known = history.closed_at <= now
    rows = np.flatnonzero(known & (history.closed_at > now - 40 * 86400))
    assert (history.closed_at[rows] == now).any()
    horizons = np.array([1, 5, 60])
    full = bands(history, rows, horizons)

    assert_same(full, bands(only(history, known), known.cumsum()[rows] - 1, horizons))
    louder = {c: getattr(history, c) * np.where(known, 1, 7) for c in COLUMNS[2:]}
    assert_same(full, bands(replace(history, **louder), rows, horizons))


def test_other_rows_and_horizons_change_no_bit(sample, thinned):
    rows = every(sample)[-400:]
    full = bands(sample, rows, np.array([1, 5, 20]))
    for at in ([0], [399], [3, 150, 151, 398]):
        part = bands(sample, rows[at], np.array([5]))
        assert_same(replace(full, offsets=full.offsets[:, [1]]), part, at)


def test_block_size_changes_no_bit(sample, monkeypatch):
    rows = sample.offsets[1:] - 1
    whole = bands(sample, rows, HORIZONS)
    monkeypatch.setattr(features, "BLOCK", 1)
    assert_same(whole, bands(sample, rows, HORIZONS))


def test_thread_count_changes_no_bit(sample):
    script = (
        "from tests.test_bands import *; h = load(SAMPLE);"
        "print(bands(h, h.offsets[1:] - 1, HORIZONS).offsets.tobytes().hex())"
    )
    here = bands(sample, sample.offsets[1:] - 1, HORIZONS).offsets.tobytes().hex()
    for threads in ("1", "2"):
        env = os.environ | {"OPENBLAS_NUM_THREADS": threads}
        there = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=env)
        assert there.decode().strip() == here


def test_covers_simulated_garch():
    history = workspace(*(ticker(garch(seed, 1200)) for seed in range(40)))
    rows = scorable(history, 500)
    result = bands(history, rows, HORIZONS)
    for h, horizon in enumerate(HORIZONS):
        covered = coverage(followed(history, rows, horizon), result.offsets[:, h])
        assert covered == pytest.approx([0.8, 0.95], abs=0.01)
    assert np.median(result.stress) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("blanked", [0, RANGE, VOLUME, RANGE | VOLUME])
def test_covers_the_sample_and_beats_constant_variance(sample, blanked):
    rows = scorable(sample, 1000)
    result = bands(without(sample, blanked), rows, HORIZONS)
    sigma = np.array([np.nanstd(sample.ret[row - 999 : row + 1]) for row in rows])
    for h, horizon in enumerate(HORIZONS):
        actual = followed(sample, rows, horizon)
        constant = np.sqrt(horizon) * np.outer(sigma, [-1.2816, 1.2816, -1.96, 1.96])
        assert coverage(actual, result.offsets[:, h]) == pytest.approx([0.8, 0.95], abs=0.015)
        assert (winkler(actual, result.offsets[:, h]) < 0.95 * winkler(actual, constant)).all()


def test_stress_tells_storm_from_calm(sample):
    def stress(date):
        rows = np.flatnonzero(sample.day == np.datetime64(date).astype(np.int64))
        return bands(sample, rows, HORIZONS).stress

    assert (stress("2008-10-10") > 1.8).all()
    assert (stress("2006-12-20") < 1).all()


def test_widens_for_a_jump_that_recurs_each_quarter():
    tickers = [ticker(noise(seed, 1200)) for seed in range(20)]
    for phase, each in enumerate(tickers):
        each["ret"][3 * phase :: 65] *= 8
    history = workspace(*tickers)
    eves = history.offsets[:-1] + 3 * np.arange(20) + 65 * 17 - 1
    before, earlier = (bands(history, rows, HORIZONS).stress for rows in (eves, eves - 15))
    assert np.median(before / earlier) > 3


def test_learns_that_weekends_are_quiet():
    coins = [ticker(noise(seed, 1400), week="1111111") for seed in range(10)]
    for coin in coins:
        coin["ret"][np.isin(coin["day"] % 7, [2, 3])] *= 0.4
    history = workspace(*coins)
    rows = scorable(history, 1300)
    stress, weekday = bands(history, rows, HORIZONS).stress, history.day[rows] % 7
    assert stress[weekday == 1].mean() < 0.6 * stress[weekday == 6].mean()  # Friday, Wednesday


def test_crypto_storms_leave_currencies_and_stocks_alone():
    euro = ticker(noise(1, 600, 0.004), hour=24, hl_range=np.zeros(600))
    stock = ticker(garch(2, 600), hl_range=np.abs(noise(3, 600)) + 0.01, rel_volume=noise(4, 600))
    coin = ticker(noise(5, 840, 0.03) * np.repeat([1, 10], [800, 40]), week="1111111", hour=24)
    mixed = bands(workspace(euro, stock, coin), np.arange(2040), HORIZONS)
    assert_sound(mixed)
    assert_same(mixed, bands(workspace(euro, stock), np.arange(1200), HORIZONS), slice(1200))
    assert mixed.stress[-1] > 2


def test_thirty_bars_give_fair_bands():
    history = workspace(*(ticker(garch(seed, 31)) for seed in range(1500)))
    rows = history.offsets[1:] - 2
    offsets = bands(history, rows, HORIZONS).offsets[:, 0]
    assert coverage(followed(history, rows, 1), offsets) == pytest.approx([0.8, 0.95], abs=0.04)


def altered(start, stop, value):
    ret = noise(0, 400)
    ret[start:stop] = value
    return ret


AWKWARD = {
    "closes only": [ticker(noise(0, 400))],
    "two returns": [ticker(noise(0, 2))],
    "high equals low": [ticker(noise(0, 400), intraday=np.zeros(400), hl_range=np.zeros(400))],
    "no open": [ticker(noise(0, 400), hl_range=np.abs(noise(1, 400)))],
    "open outside the range": [
        ticker(noise(0, 400), intraday=np.ones(400), hl_range=np.full(400, 1e-3))
    ],
    "volume that stops": [ticker(noise(0, 400), rel_volume=altered(200, 400, np.nan))],
    "missing returns": [ticker(altered(100, 250, np.nan))],
    "a run of zeros": [ticker(altered(50, 350, 0))],
    "mostly zeros": [ticker(noise(0, 400) * (np.arange(400) % 10 == 0))],
    "steady interest": [ticker(np.full(400, 1e-4))],
    "a year without bars": [
        {c: np.delete(v, np.s_[100:360]) for c, v in ticker(noise(0, 500)).items()}
    ],
    "stopped, empty and late": [
        ticker(noise(0, 60)),
        ticker(noise(1, 0)),
        ticker(noise(2, 300), start=START + 700),
    ],
    "before 1970": [ticker(noise(0, 400), start=np.datetime64("1969-03-03"))],
    "Sunday to Thursday": [ticker(noise(0, 400), week="1111001")],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_input_gives_sound_bands(name):
    history = workspace(*AWKWARD[name])
    assert_sound(bands(history, every(history), np.array([1, 5, 250])))


def test_every_horizon_is_sound(sample):
    result = bands(sample, sample.offsets[1:] - 1, np.arange(1, 251, 3))
    assert_sound(result)
    width = result.offsets[:, :, 3] - result.offsets[:, :, 2]
    assert (width[:, 20:] > width[:, :-20]).all()


@pytest.mark.filterwarnings("error")
def test_no_bands_until_the_price_has_moved():
    history = workspace(*map(ticker, (np.zeros(50), np.full(50, np.nan), altered(0, 50, 0))))
    result = bands(history, every(history), HORIZONS)
    assert np.isnan(result.offsets[:150]).all()
    assert np.isnan(result.stress[:150]).all()
    assert_sound(result, slice(150, None))


def test_no_rows():
    result = bands(workspace(ticker(noise(0, 40))), np.arange(0), HORIZONS)
    assert (result.offsets.shape, result.stress.shape) == ((0, 2, 4), (0,))


def test_a_wrong_price_is_soon_forgotten():
    clean, dirty = (
        bands(workspace(ticker(ret)), np.array([399]), HORIZONS).offsets
        for ret in (noise(0, 400), altered(250, 252, [4.6, -4.6]))
    )
    assert dirty == pytest.approx(clean, rel=0.25)


MOVES = st.sampled_from([0, np.nan]) | st.floats(1e-8, 5) | st.floats(-5, -1e-8)


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.tuples(*[MOVES] * 4), min_size=1, max_size=8), min_size=1, max_size=3))
def test_any_bars_give_sound_bands_or_none(patterns):
    columns = [np.tile(np.array(pattern, float).T, 12) for pattern in patterns]
    history = workspace(
        *(ticker(r, intraday=i, hl_range=abs(h), rel_volume=v) for r, i, h, v in columns)
    )
    moved = np.concatenate([np.nancumsum(np.abs(ret)) > 0 for ret, *_ in columns])
    result = bands(history, every(history), HORIZONS)
    assert_sound(result, moved)
    assert np.isnan(result.offsets[~moved]).all()


def test_regression_recovers_planted_coefficients():
    rng = np.random.default_rng(0)
    x, b = np.vstack([np.ones(50_000), rng.normal(0, 0.5, (2, 50_000))]), np.array([-0.3, 0.8, 0])
    y = np.exp(b @ x) * rng.laplace(size=50_000)
    assert fit.regress(x, y, np.zeros(3), ridge=1, steps=6) == pytest.approx(b, abs=0.03)


def test_shipped_prior_is_what_its_script_gives():
    histories = [
        load(path, "2019-01-01") for path in (data("markets/us_sp500_2014_2024.parquet"), SAMPLE)
    ]
    shipped = json.loads(fit.PRIOR.read_text())[str(RANGE | VOLUME)]
    fresh = bands_prior.estimate(histories, RANGE | VOLUME)
    assert fresh == {name: pytest.approx(row, abs=0.0015) for name, row in shipped.items()}
