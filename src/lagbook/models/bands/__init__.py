"""80% and 95% bands from one scale model pooled over tickers. docs/bands.md has the method."""

from dataclasses import dataclass

import numpy as np

from lagbook.models.bands import fit
from lagbook.models.bands.features import Features, History, Market
from lagbook.models.base import Floats, Ints

__all__ = ["Bands", "History", "bands"]


@dataclass(frozen=True)
class Bands:
    """Bands at many origins. NaN until a ticker has had a return that is not zero."""

    offsets: Floats
    """(origins, horizons, 4) lo80, hi80, lo95 and hi95, as log returns to add to a forecast."""
    stress: Floats
    """(origins,) the expected size of the next day's move over the ticker's typical one."""


def bands(history: History, rows: Ints, horizons: Ints) -> Bands:
    """Bands for each of the ascending rows, from what was known at that row's close.

    A row's result does not depend on the other rows and horizons asked for, or on any later bar.
    """
    result = Bands(np.empty((len(rows), len(horizons), 4)), np.empty(len(rows)))
    if not len(rows):
        return result
    market = Market(history)
    fitted = np.union1d(horizons, [1])
    month = history.closed_at[rows].astype("datetime64[s]").astype("datetime64[M]")
    keys, pool = np.unique(month.astype(np.int64) * 8 + market.kind[rows], return_inverse=True)
    cutoffs = (keys // 8).astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)
    coefficients, ends = _train(market, keys % 8, cutoffs, fitted)

    for block, held in market.blocks(rows):
        features = Features(market, block, rows[held])
        for h, horizon in enumerate(fitted):
            index = np.zeros(len(features.rows))
            for b, column in zip(coefficients[h].T, features.at(horizon), strict=True):
                index += b[pool[held]] * column
            relative = fit.expected(index)
            if horizon == 1:
                result.stress[held] = relative
            scale = relative * features.typical * np.sqrt(horizon)
            result.offsets[held, horizons == horizon] = (scale * ends[h, pool[held]].T).T[:, None]
    return result


def _train(market: Market, kinds: Ints, cutoffs: Ints, horizons: Ints) -> tuple[Floats, Floats]:
    """Fit each kind of bar on what was known before its cutoff, in ascending order of cutoff.

    Gives coefficients (horizons, fits, features) and ends (horizons, fits, 4).
    """
    history = market.history
    draw = fit.lottery(history.day, history.ret)
    shares, wanted = np.empty(len(kinds)), np.zeros(len(draw), np.bool_)
    for i, (kind, cutoff) in enumerate(zip(kinds.tolist(), cutoffs, strict=True)):
        past = market.informative & (market.kind == kind) & (history.closed_at < cutoff)
        shares[i] = fit.ROWS / max(int(np.count_nonzero(past)), 1)
        wanted |= past & (draw < shares[i])
    rows = np.flatnonzero(wanted)
    draw, kind_of = draw[rows], market.kind[rows]

    scales = [
        [
            fit.refit(
                *table.where((kind_of == kind) & (draw < share), cutoff),
                horizon,
                fit.prior(kind, horizon),
            )
            for kind, cutoff, share in zip(kinds, cutoffs, shares, strict=True)
        ]
        for horizon, table in zip(horizons, fit.examples(market, rows, horizons), strict=True)
    ]
    return (
        np.array([[scale.coefficients for scale in row] for row in scales]),
        np.array([[scale.ends for scale in row] for row in scales]),
    )
