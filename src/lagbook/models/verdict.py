"""Is a model better than naive? Diebold–Mariano, made safe for many rows and many looks."""

import numpy as np
from scipy import special

from lagbook.models.base import Floats
from lagbook.models.tables import Table

FALSE_DISCOVERY_RATE = 0.05
LEAST_DAYS = 30
LEAST_DAYS_PER_STEP = 10
PRIOR_DAYS = 50
"""Tunes the test that may be repeated nightly to be sharpest after about 400 separate days."""


def judge(sums: Table) -> Table:
    """p, q, verdict and the RMSE ratio's interval, for the rows of sql/views/board_sums.sql."""
    days, horizon, mean = sums["days"], sums["horizon"], sums["mean_loss"]
    # Overlap only adds variance, so a negative sample autocovariance is noise.
    variance = sums["variance"] + 2 * np.maximum(sums["autocovariance"], 0)
    testable = (days >= np.maximum(LEAST_DAYS, LEAST_DAYS_PER_STEP * horizon)) & (variance > 0)
    with np.errstate(all="ignore"):
        # Harvey, Leybourne and Newbold's small-sample correction.
        effective_days = days + 1 - 2 * horizon + horizon * (horizon - 1) / days
        error = np.where(testable, np.sqrt(variance / effective_days), np.nan)
        p = 2 * special.stdtr(days - 1, -np.abs(mean / error))
        lengths, index = np.unique(days, return_inverse=True)
        margin = special.stdtrit(lengths - 1, 0.975)[index] * error
        naive_loss = sums["naive_mse"] * sums["n"] / days
        low, high = (np.sqrt(np.maximum(1 + (mean + m) / naive_loss, 0)) for m in (-margin, margin))

    # Each direction is a family of its own, so that many clear losers cannot help a winner in.
    anytime = anytime_p(p[testable], (days / horizon)[testable])
    wins, pooled = mean[testable] < 0, sums["pooled"][testable]
    # The few pooled rows get as much of the error budget as all the single tickers together.
    anytime *= np.where(pooled, pooled.mean(), 1 - pooled.mean()) * 2 if len(pooled) else 1
    q = np.full(len(p), np.nan)
    q[testable] = np.where(
        wins,
        benjamini_hochberg(np.where(wins, anytime, np.inf)),
        benjamini_hochberg(np.where(wins, np.inf, anytime)),
    )
    q = np.clip(q, p, 1)
    verdict = np.where(
        q <= FALSE_DISCOVERY_RATE, np.where(mean < 0, "better", "worse"), "cannot tell"
    )
    high[np.isinf(high)] = low[np.isinf(low)] = np.nan
    return {"ratio_low": low, "ratio_high": high, "p": p, "q": q, "verdict": verdict.astype(object)}


def anytime_p(p: Floats, days: Floats) -> Floats:
    """A p that stays valid however often one looks: the inverse of Robbins's normal mixture."""
    z = special.ndtri(np.maximum(p, 1e-300) / 2)
    weight = days / (days + PRIOR_DAYS)
    return np.minimum(np.exp(-weight * z**2 / 2) / np.sqrt(1 - weight), 1)


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted p-values. statsmodels has them too, but takes a second to import."""
    order = np.argsort(p)[::-1]
    q = np.empty_like(p)
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q
