"""80% and 95% bands from one scale model pooled over tickers. docs/bands.md has the method."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lagbook.models.bands import features, fit
from lagbook.models.bands.features import KINDS, WEEKENDS, Features, History, Market
from lagbook.models.bands.fit import MonthlyFit
from lagbook.models.bands.table import FitKey, FitTable, from_table, to_table
from lagbook.models.base import Floats, Ints

__all__ = ["SPEC", "Bands", "FitTable", "History", "bands", "prior_sizes"]

VERSION = 1
"""Raised whenever a change to the code changes a band."""


def _spec() -> str:
    constants = (
        *(features.SETTLED, features.ECHOES, features.SEASON, features.NAMES, fit.TAILS.tolist()),
        *(fit.ROWS, fit.RIDGE, fit.PRIOR_ROWS, fit.PRIOR_WIDTH, fit.PAST_WIDTH, fit.ROWS_PER_DAY),
        fit.PRIOR_DEVIATION,
    )
    text = json.dumps([VERSION, constants, json.loads(fit.PRIOR.read_text())])
    return hashlib.sha256(text.encode()).hexdigest()[:12]


SPEC = _spec()
"""Names this model: its version, its constants and its prior."""


@dataclass(frozen=True)
class Bands:
    """Bands at many origins. NaN until a ticker has had a return that is not zero."""

    offsets: Floats
    """(origins, horizons, 4) lo80, hi80, lo95 and hi95, as log returns to add to a forecast."""
    stress: Floats
    """(origins,) the expected size of the next day's move over the ticker's typical one."""
    volatility: Floats
    """(origins,) the expected standard deviation of the next day's log return, annualised."""
    days_a_year: Ints
    """(origins,) the trading days that `volatility` counts in a year: 252, or 365."""
    fitted: FitTable
    """The monthly fits that these bands needed and that were not among the known ones."""


def bands(history: History, rows: Ints, horizons: Ints, known: FitTable | None = None) -> Bands:
    """Bands for each of the ascending rows, from what was known at that row's close.

    A row's result does not depend on the other rows and horizons asked for, or on any later bar.
    `known` holds fits from earlier calls. One stands until a bar that closed before its cutoff
    is added, changed or removed.
    """
    offsets = np.empty((len(rows), len(horizons), 4))
    stress, deviation = np.empty(len(rows)), np.empty(len(rows))
    if not len(rows):
        return Bands(offsets, stress, deviation, np.empty(0, np.int64), to_table({}))
    market = Market(history)
    needed = np.union1d(horizons, [1]).tolist()
    pools, pool = _pools(market, rows)
    fits = from_table(known) if known else {}
    keys = [FitKey(*each, horizon) for each in pools for horizon in needed]
    fitted = _train(market, [key for key in keys if key not in fits])
    fits |= fitted

    for regressors, held in market.features(rows):
        at = pool[held]
        for horizon in needed:
            models = [fits[FitKey(*each, horizon)] for each in pools]
            relative = _relative_size(regressors, horizon, models, at)
            scale = relative * regressors.typical * np.sqrt(horizon)
            if horizon == 1:
                stress[held] = relative
                deviation[held] = scale * np.array([model.deviation for model in models])[at]
            ends = np.array([model.ends for model in models])[at]
            offsets[held, horizons == horizon] = (scale[:, None] * ends)[:, None]
    year = np.where(market.kind[rows] >= WEEKENDS, 365, 252)
    return Bands(offsets, stress, deviation * np.sqrt(year), year, to_table(fitted))


def prior_sizes(history: History, rows: Ints, horizons: Ints) -> Floats:
    """(horizons, rows) the expected absolute return by the shipped prior, which needs no fit."""
    sizes = np.empty((len(horizons), len(rows)))
    for regressors, held in Market(history).features(rows):
        for size, horizon in zip(sizes, horizons.tolist(), strict=True):
            models = [fit.prior(kind, horizon) for kind in range(KINDS)]
            relative = _relative_size(regressors, horizon, models, regressors.kind)
            size[held] = relative * regressors.typical * np.sqrt(horizon)
    return sizes


def _relative_size(
    regressors: Features, horizon: int, models: Sequence[MonthlyFit], which: NDArray[np.integer]
) -> Floats:
    """Each row's expected move over its typical one, by the model that `which` gives it."""
    coefficients = np.array([model.coefficients for model in models])
    index = np.zeros(len(which))
    for b, column in zip(coefficients.T, regressors.at(horizon), strict=True):
        index += b[which] * column
    return fit.expected(index)


def _pools(market: Market, rows: Ints) -> tuple[list[tuple[int, int]], Ints]:
    """The kinds and cutoffs of the fits that the rows need, and which of them each row takes."""
    month = market.history.closed_at[rows].astype("datetime64[s]").astype("datetime64[M]")
    keys, pool = np.unique(month.astype(np.int64) * KINDS + market.kind[rows], return_inverse=True)
    cutoffs = (keys // KINDS).astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)
    return list(zip((keys % KINDS).tolist(), cutoffs.tolist(), strict=True)), pool


def _train(market: Market, keys: Sequence[FitKey]) -> dict[FitKey, MonthlyFit]:
    """Fit each kind of bar on what was known before its cutoff."""
    if not keys:
        return {}
    history = market.history
    draw = fit.thinning_draw(history.day, history.ret)
    shares, wanted = {}, np.zeros(len(draw), np.bool_)
    for kind, cutoff in {key[:2] for key in keys}:
        past = market.informative & (market.kind == kind) & (history.closed_at < cutoff)
        shares[kind, cutoff] = fit.ROWS / max(int(np.count_nonzero(past)), 1)
        wanted |= past & (draw < shares[kind, cutoff])
    rows = np.flatnonzero(wanted)
    draw, kind_of = draw[rows], market.kind[rows]
    horizons = np.unique([key.horizon for key in keys])
    examples = dict(zip(horizons.tolist(), fit.examples(market, rows, horizons), strict=True))

    def refit(kind: int, cutoff: int, horizon: int) -> MonthlyFit:
        drawn = (kind_of == kind) & (draw < shares[kind, cutoff])
        return fit.refit(*examples[horizon].where(drawn, cutoff), horizon, fit.prior(kind, horizon))

    return {key: refit(*key) for key in keys}
