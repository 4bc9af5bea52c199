"""Filtered historical simulation: past days, replayed on today's holdings at today's volatility.

Sums use `einsum`, not BLAS, so that a row's bits do not depend on threads or on other rows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from lagbook.models.bands import prior_sizes
from lagbook.models.bands.fit import PRIOR_DEVIATION, blend
from lagbook.models.base import Floats, Ints
from lagbook.models.risk.book import Book

MEASURES = ("var95", "var99", "es975", "lo80", "hi80", "lo95", "hi95")
TAILS = np.array([0.05, 0.01, 0.1, 0.9, 0.025, 0.975])
"""The quantiles of var95, var99, lo80, hi80, lo95 and hi95."""
SHORTFALL = np.linspace(0, 0.025, 51)[1::2]
"""The quantiles whose mean is the expected shortfall."""
SCENARIOS = 1000
"""The past days that are replayed."""
SPAN, TREND_SPAN = 250, 10
"""Spans of the exponential means of the scenarios' variance and of their recent direction."""
LEVERAGE = 0.17
"""How much a recent fall of the holdings, in standard deviations a day, raises the log spread."""
PRIOR_DAYS, PRIOR_FREEDOM = 250, 5
"""The scenarios' shape is shrunk towards Student's t, which weighs as much as so many days."""
YOUNG_DAYS, YOUNG_CORRELATION = 60, 0.3
"""With fewer scenarios than this, the variance leans on one correlation between all tickers."""
LARGEST = 8
"""No scenario moves a ticker by more than so many times its expected size."""
CASH_DAYS = 20
"""Cash or a pegged rate that has never moved in so many days is taken to be riskless."""
LEAD_DAYS = 5
"""When exchanges close apart, news reaches them on different days. A scenario sums up to these."""


@dataclass(frozen=True)
class Risk:
    """NaN at an origin where some ticker has no price, or is too new to have moved."""

    measures: Floats
    """(origins, horizons, MEASURES) three losses as positive money, then ends of the value."""
    shares: Floats
    """(origins, holdings) each holding's share of the next day's variance."""


def simulate(book: Book, origins: Ints, horizons: Ints) -> Risk:
    """The risk at some of the book's days, from what was known at each close."""
    needed = np.union1d(horizons, [1])
    days = slice(max(origins.min() - SCENARIOS - LEAD_DAYS - 1, 0), origins.max() + 1)
    rows = np.unique(book.rows[days])
    rows = rows[rows >= 0]
    sizes = np.full((len(needed), len(book.price)), np.nan)
    sizes[:, rows] = prior_sizes(book.history, rows, needed)
    seen = np.arange(len(book.price)) - book.history.offsets[:-1].repeat(
        np.diff(book.history.offsets)
    )
    riskless = np.isnan(sizes) & (seen >= CASH_DAYS) & book.may_stand_still
    sizes[:, rows] = np.where(riskless, 0, sizes)[:, rows]
    expected = np.roll(book.on_days(sizes[0]), 1, axis=0)
    scaled = np.clip(book.returns / np.maximum(expected, 1e-12), -LARGEST, LARGEST)

    worth = book.worth[origins]
    exposure = np.hstack([worth, np.einsum("oh,hr->or", worth, book.powers)])
    results = {}
    for horizon, size in zip(needed.tolist(), sizes, strict=True):
        summed = 1 if book.close_together else min(horizon, LEAD_DAYS)
        padded = np.vstack([np.full((summed - 1, scaled.shape[1]), np.nan), scaled])
        scenarios = sliding_window_view(padded, summed, axis=0).sum(axis=2) / np.sqrt(summed)
        moves, ends = _replay(scenarios, origins, exposure, book.on_days(size)[origins])
        own, rates = np.hsplit(moves, [len(book.units)])
        results[horizon] = own + np.einsum("or,hr->oh", rates, book.powers), ends
    parts = worth * results[1][0]
    total = parts.sum(axis=1, keepdims=True)
    measures = np.stack([_revalue(worth, *results[horizon]) for horizon in horizons], axis=1)
    return Risk(measures, parts / np.where(total > 0, total, np.nan))


def _decay(span: int) -> Floats:
    return np.power(1 - 2 / (span + 1), np.arange(SCENARIOS)[::-1])


def _replay(
    scenarios: Floats, origins: Ints, exposure: Floats, size: Floats
) -> tuple[Floats, Floats]:
    """How far each ticker moves when the portfolio gains one standard deviation, and the ends.

    Gives log returns (origins, tickers), and TAILS then SHORTFALL (origins, ends) in deviations.
    """
    padded = np.vstack([np.full((SCENARIOS - 1, scenarios.shape[1]), np.nan), scenarios])
    usable = np.isfinite(padded).all(axis=1)
    padded[~usable] = 0
    usable = sliding_window_view(usable, SCENARIOS)[origins]
    count = usable.sum(axis=1, keepdims=True)
    weights = usable * _decay(SPAN)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

    stake = exposure * size
    gains, covariance = np.empty(usable.shape), np.empty(stake.shape)
    for at, origin in enumerate(origins):
        window = padded[origin : origin + SCENARIOS]
        gains[at] = np.einsum("st,t->s", window, stake[at])
        covariance[at] = np.einsum("st,s->t", window, weights[at] * gains[at])
    net = stake.sum(axis=1, keepdims=True)
    assumed = PRIOR_DEVIATION**2 * (YOUNG_CORRELATION * net + (1 - YOUNG_CORRELATION) * stake)
    covariance += np.square(np.maximum(1 - count / YOUNG_DAYS, 0)) * (assumed - covariance)
    # A perfect hedge has no spread, and the floor gives it losses of 0.
    spread = np.sqrt(np.maximum((stake * covariance).sum(axis=1, keepdims=True), 1e-200))
    gains /= spread

    direction = net / np.maximum(np.abs(stake).sum(axis=1, keepdims=True), 1e-200)
    lately = np.einsum("os,s->o", np.clip(gains, -4, 4), _decay(TREND_SPAN)) * 2 / (TREND_SPAN + 1)
    widening = np.exp(-LEVERAGE * direction * lately[:, None])
    return size * covariance / spread * widening, _ends(np.where(usable, gains, np.nan), count)


def _ends(gains: Floats, count: Ints) -> Floats:
    """Quantiles of each origin's scenarios, moved from the prior's as their number warrants."""
    levels = np.concatenate([TAILS, SHORTFALL])
    prior = stdtrit(PRIOR_FREEDOM, levels) * np.sqrt(1 - 2 / PRIOR_FREEDOM)
    ranks = (levels * count).astype(np.int64)
    own = np.nan_to_num(np.take_along_axis(np.sort(gains, axis=1), ranks, axis=1))
    return blend(prior, own, count, PRIOR_DAYS)


def _revalue(worth: Floats, moves: Floats, ends: Floats) -> Floats:
    """(origins, MEASURES) with returns compounded, so that a long holding loses at most all."""
    gains = np.column_stack(
        [(worth * np.expm1(moves * end[:, None])).sum(axis=1) for end in ends.T]
    )
    losses = np.maximum(-gains, 0)
    shortfall = losses[:, len(TAILS) :].mean(axis=1)
    values = worth.sum(axis=1, keepdims=True) + gains[:, 2 : len(TAILS)]
    return np.column_stack([losses[:, :2], shortfall, values])
