"""Faults of real sources, each made in sound bars whose true returns are known."""

import numpy as np

from tests.book import PRICES

QUOTES = PRICES[:4]


def scaled(bars, rows, factor, columns=PRICES):
    bars = bars.copy()
    bars.loc[rows, columns] *= factor
    return bars


def with_values(bars, rows, **values):
    bars = bars.copy()
    for column, value in values.items():
        bars.loc[rows, column] = value
    return bars


def paying(bars, at, paid, listed=None, applied=None):
    """The close falls by the share `paid`. The source lists one share and adjusts for another."""
    listed, applied = (paid if share is None else share for share in (listed, applied))
    bars = scaled(bars, slice(at, None), 1 - paid, QUOTES)
    bars = scaled(bars, slice(at, None), (1 - paid) / (1 - applied), ["adj_close"])
    return with_values(bars, at, dividend=listed * bars.close[at - 1] if listed else np.nan)


def heavily_traded(bars, at):
    return with_values(bars, at, volume=9e6, high=bars.high[at] * 1.05, low=bars.low[at] * 0.95)


def untraded_at(bars, rows, price):
    return with_values(bars, rows, volume=0, **dict.fromkeys(PRICES, price))


def with_open_as_close(bars):
    """Bars as Yahoo gives a currency: each day opens at the close before, and says that twice."""
    first = bars.close.shift().fillna(bars.open)
    reach = np.exp(np.abs(np.log(bars.open / bars.close)))
    high, low = np.maximum(first, bars.close) * reach, np.minimum(first, bars.close) / reach
    return bars.assign(open=first, high=high, low=low, close=first, adj_close=first, volume=0)


def on_ticks(bars, rows, tick):
    bars = bars.copy()
    bounce = np.random.default_rng(0).integers(0, 2, len(bars.loc[rows]))
    price = (np.round(bars.close.loc[rows].iloc[0] / tick) + bounce) * tick
    bars.loc[rows, PRICES] = price[:, None].repeat(len(PRICES), axis=1)
    return bars


def _listed_twice(bars, at):
    bars = paying(paying(bars, at, 0, 0.06, 0.06), at + 1, 0.06)
    return with_values(bars, at, dividend=bars.dividend[at + 1])


def _after_a_dividend(bars, at, listed, applied, paid=None):
    """A dividend that is listed as ten times the one before. Unless `paid` says, it was the same."""
    bars = paying(paying(bars, at - 70, listed / 10), at, paid or listed / 10, listed, applied)
    return with_values(bars, at - 70, dividend=bars.dividend[at] / 10)


def _split_twice_on_one_bar(bars, at):
    bars = heavily_traded(heavily_traded(scaled(bars, at, 0.5), at), at + 1)
    return with_values(bars, at + 4, split=0.5)


# What makes it at a bar, the findings, and the returns that are lost, counted from that bar.
FAULTS = {
    "SOUND": (lambda bars, at: paying(bars, at, 0.3), set(), []),
    "LACKS": (
        lambda bars, at: paying(bars, at, 0.4, applied=0),
        {"misapplied_dividend repaired"},
        [],
    ),
    "SMALL": (
        lambda bars, at: paying(bars, at, 0.02, applied=0.0002),
        {"misapplied_dividend repaired"},
        [],
    ),
    "LATE": (
        lambda bars, at: paying(paying(bars, 3, 0.01), at, 0.01, applied=0),
        {"misapplied_dividend repaired"},
        [],
    ),
    "GAIN": (
        lambda bars, at: paying(bars, at, 0.1, applied=0.19),
        {"misapplied_dividend repaired"},
        [],
    ),
    "HUGE": (lambda bars, at: paying(bars, at, 0, 0.2, 0.2), {"false_dividend excluded"}, [0]),
    "UNLISTED": (lambda bars, at: paying(bars, at, 0, 0, 0.14), {"false_dividend excluded"}, [0]),
    "TINY": (
        lambda bars, at: paying(bars, at, 0.15, 0.0015, 0.0015),
        {"misapplied_dividend excluded"},
        [0],
    ),
    "TWICE": (_listed_twice, {"false_dividend excluded"}, [0]),
    "ONEBAR": (_split_twice_on_one_bar, {"unapplied_split repaired"}, []),
    "EARLY": (
        lambda bars, at: with_values(scaled(bars, slice(0, at - 1), 2), at + 30, split=2),
        {"unapplied_split repaired"},
        [],
    ),
    "FAR": (
        lambda bars, at: with_values(scaled(bars, slice(0, at - 1), 5), 2, split=5),
        {"unapplied_split repaired"},
        [],
    ),
    "FIVE": (
        lambda bars, at: heavily_traded(scaled(bars, slice(0, at - 1), 5.2), at).assign(
            volume=lambda bars: bars.volume.mask(bars.index == at, 9e7)
        ),
        {"large_move excluded"},
        [0],
    ),
    "UNIT": (lambda bars, at: scaled(bars, slice(at, None), 100), {"unit_flip repaired"}, []),
    "CLOSE": (
        lambda bars, at: scaled(bars, slice(at, at + 1), 0.72, ["close", "adj_close"]),
        {"bad_close excluded"},
        [0, 1, 2],
    ),
    "RANGE": (lambda bars, at: scaled(bars, at, 0.7, QUOTES[:3]), {"bad_range excluded"}, []),
    "IDLE": (
        lambda bars, at: untraded_at(bars, slice(at, at + 2), 2 * bars.close[at - 1]),
        {"no_trade excluded"},
        [0, 1, 2, 3],
    ),
    "BLIP": (
        lambda bars, at: scaled(bars, slice(at, at + 2), 1.025, ["adj_close"]),
        {"false_dividend excluded"},
        [0, 3],
    ),
    "BONUS": (
        lambda bars, at: with_values(scaled(bars, slice(0, at - 1), 1.1), at, split=1.1),
        {"unapplied_split repaired"},
        [],
    ),
    "OTHER": (
        lambda bars, at: with_values(
            scaled(bars, slice(at, None), 2.3),
            at,
            high=2.3 * bars.close[at],
            low=2.3 * bars.close[at],
        ),
        {"large_move excluded"},
        [0],
    ),
    "PRINT": (lambda bars, at: scaled(bars, at, 1.2), {"spike excluded"}, [0, 1]),
    "SLIP": (lambda bars, at: scaled(bars, at, 0.88), {"spike excluded"}, [0, 1]),
    "DAYS": (
        lambda bars, at: scaled(bars, slice(at, at + 2), 0.8),
        {"spike excluded"},
        [0, 1, 2, 3],
    ),
    "SPUN": (lambda bars, at: scaled(bars, slice(0, at - 1), 4 / 3), {"large_move excluded"}, [0]),
    "TENFOLD": (
        lambda bars, at: _after_a_dividend(bars, at, listed=0.025, applied=0.025),
        {"misapplied_dividend excluded"},
        [0],
    ),
    "TYPO": (lambda bars, at: _after_a_dividend(bars, at, listed=0.05, applied=0.005), set(), []),
    "SPECIAL": (lambda bars, at: _after_a_dividend(bars, at, 0.1, 0.1, paid=0.1), set(), []),
    "SPIKE": (lambda bars, at: scaled(bars, at, 1.5), {"spike excluded"}, [0, 1]),
    "STALE": (
        lambda bars, at: untraded_at(bars, slice(at - 1, at + 7), bars.close[at - 1]).assign(
            adj_close=lambda new: new.adj_close.mask(new.volume == 0, bars.adj_close[at - 1])
        ),
        {"stale_feed excluded"},
        list(range(9)),
    ),
}
