"""Is a model better than naive? Diebold–Mariano, made safe for many rows and many looks."""

import numpy as np
from scipy import special

from lagbook.models.base import Floats, Ints
from lagbook.models.tables import Table

UNDECIDED = "cannot tell"
FALSE_DISCOVERY_RATE = 0.05
LEAST_DAYS = 30
LEAST_DAYS_PER_STEP = 10
PRIOR_DAYS = 50
"""Tunes the test that may be repeated nightly to be sharpest after about 400 separate days."""


def loss_terms(loss: Floats, first: Ints) -> Table:
    """For each loss, the terms whose sums give a series' mean and long-run variance.

    Loss i overlaps those at first[i]:i, since their forecasts cover some of the same days.
    """
    at = np.arange(len(loss))
    count, earlier = at - first, np.zeros(len(loss))
    if len(some := np.flatnonzero(count)):
        earlier[some] = np.add.reduceat(loss, np.column_stack([first[some], some]).ravel())[::2]
    return {
        "loss": loss,
        "loss_squared": loss**2,
        "overlaps_n": count,
        "overlaps_sum": earlier + count * loss,
        "overlaps_product": earlier * loss,
    }


def moments(days: Ints, sums: Table) -> Floats:
    """(3, series) days, mean and long-run variance, from the sums of `loss_terms`."""
    mean = sums["loss"] / days
    own = sums["loss_squared"] - days * mean**2
    shared = sums["overlaps_product"] - mean * sums["overlaps_sum"] + mean**2 * sums["overlaps_n"]
    # Overlap only adds variance, so a negative sample covariance is noise.
    return np.array([days, mean, (own + 2 * np.maximum(shared, 0)) / days])


def loss_moments(loss: Floats, offsets: Ints, horizon: Ints) -> Floats:
    """The `moments` of series of daily losses laid end to end. Each overlaps h - 1 before it."""
    days = np.diff(offsets)
    first = np.arange(len(loss)) + 1 - np.repeat(horizon, days)
    terms = loss_terms(loss, np.maximum(first, np.repeat(offsets[:-1], days)))
    return moments(days, {name: np.add.reduceat(v, offsets[:-1]) for name, v in terms.items()})


def judge(board: Table, days: Floats, mean: Floats, variance: Floats) -> Table:
    """p, q, verdict and the RMSE ratio's interval, for each row of a board and its loss moments."""
    horizon = board["horizon"]
    testable = (days >= np.maximum(LEAST_DAYS, LEAST_DAYS_PER_STEP * horizon)) & (variance > 0)
    with np.errstate(all="ignore"):
        # Harvey, Leybourne and Newbold's small-sample correction.
        effective_days = days + 1 - 2 * horizon + horizon * (horizon - 1) / days
        error = np.where(testable, np.sqrt(variance / effective_days), np.nan)
        p = 2 * special.stdtr(days - 1, -np.abs(mean / error))
        lengths, index = np.unique(days, return_inverse=True)
        margin = special.stdtrit(lengths - 1, 0.975)[index] * error
        naive_loss = board["naive_mse"] * board["n"] / days
        low, high = (np.sqrt(np.maximum(1 + (mean + m) / naive_loss, 0)) for m in (-margin, margin))

    # Each direction is a family of its own, so that many clear losers cannot help a winner in.
    anytime = anytime_p(p[testable], (days / horizon)[testable])
    wins, pooled = mean[testable] < 0, board["pooled"][testable]
    # The few pooled rows get as much of the error budget as all the single tickers together.
    anytime *= np.where(pooled, pooled.mean(), 1 - pooled.mean()) * 2 if len(pooled) else 1
    q = np.full(len(p), np.nan)
    q[testable] = np.where(
        wins,
        benjamini_hochberg(np.where(wins, anytime, np.inf)),
        benjamini_hochberg(np.where(wins, np.inf, anytime)),
    )
    q = np.clip(q, p, 1)
    verdict = np.where(q <= FALSE_DISCOVERY_RATE, np.where(mean < 0, "better", "worse"), UNDECIDED)
    high[np.isinf(high)] = low[np.isinf(low)] = np.nan
    return {
        "ratio_low": low,
        "ratio_high": high,
        "p": p,
        "q": q,
        "verdict": verdict.astype(object),
    }


def anytime_p(p: Floats, days: Floats) -> Floats:
    """A p that stays valid however often one looks: the inverse of Robbins's normal mixture."""
    z = special.ndtri(np.maximum(p, 1e-300) / 2)
    weight = days / (days + PRIOR_DAYS)
    return np.minimum(np.exp(-weight * z**2 / 2) / np.sqrt(1 - weight), 1)


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted p-values. scipy.stats has them too, but takes longer to import than scoring."""
    order = np.argsort(p)[::-1]
    q = np.empty_like(p)
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q
