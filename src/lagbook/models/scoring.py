"""From forecasts and what happened to sums that can be added up, by ticker and by day."""

from collections.abc import Sequence

import numpy as np

from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.grouping import code_of, groups, picked, totals
from lagbook.models.tables import Table
from lagbook.models.verdict import loss_terms

Pairs = Table
"""One row per forecast that has come due, beside its yardstick's.

`model` and `series` number the models and the tickers, and `origin` and `target` count days. The
others are `horizon`, `is_live`, `value`, `actual`, `naive` (the yardstick's forecast), `spread`
(any measure of how large its error was expected to be, or NaN) and `bounces` (whether the price
was hopping between ticks). Bands are optional: lo80, hi80, lo95, hi95, `stress` and `version`.
"""

POOLED_ROW = ("model", "horizon", "is_live")
TICKER_ROW = (*POOLED_ROW, "series")
TICKER_SUM = (*TICKER_ROW, "bounces", "version")
DAY_SUM = (*POOLED_ROW, "target")

REGIMES = ("calm", "normal", "stormy")
CALM_BELOW, STORMY_ABOVE = 0.85, 1.25
BAND_SUMS = (
    "winkler80",
    "winkler95",
    *(f"{regime}_{count}" for regime in REGIMES for count in ("n", "in80", "in95")),
)
WIDEST = 4
"""In a pooled row, no ticker counts as if it moved more than this many times the median one."""


def ticker_sums(pairs: Pairs, keys: Sequence[str] = TICKER_SUM) -> Table:
    """The sums behind each ticker's row of the scoreboard."""
    line, target = code_of(pairs, TICKER_ROW) << 32, pairs["target"]
    order = np.argsort(line + target, kind="stable")
    rows, line = picked(_with_bands(pairs), order), line[order]
    first = np.arange(len(order))
    long = np.flatnonzero(rows["horizon"] > 1)
    first[long] = np.searchsorted(line + rows["target"], (line + rows["origin"])[long], "right")

    call, move = rows["value"] - rows["naive"], rows["actual"] - rows["naive"]
    errors = _errors(rows)
    terms = {
        "last_target": rows["target"],
        "n": np.ones(len(order), bool),
        "hits": call * move > 0,
        "calls": call != 0,
    }
    terms |= errors | loss_terms(errors["loss"], first) | _band_terms(rows)
    return totals({key: rows[key] for key in keys} | terms, keys)


def day_sums(pairs: Pairs) -> Table:
    """Each day's weighted errors over the tickers that do not bounce, and their plain loss."""
    days, inverse = groups(pairs, DAY_SUM)
    errors, counted = _errors(pairs), ~pairs["bounces"]
    weight = _weights(pairs["spread"], inverse, counted)
    sums = {name: weight * values for name, values in errors.items()}
    sums |= {"weight": weight, "plain_loss": counted * errors["loss"]}
    days |= {name: np.bincount(inverse, values) for name, values in sums.items()}
    return picked(days, days["weight"] > 0)


def _weights(spread: Floats, day: Ints, counted: Bools) -> Floats:
    """Weights that were known at the origin, so that they can favour no forecast."""
    known = counted & (spread > 0) & (spread < np.finfo(np.float32).max)
    # Positive floats sort as their bits do, so one sort puts each day's spreads in order.
    ranked = np.sort((day[known] << 32) + spread[known].astype(np.float32).view(np.int32))
    counts = np.bincount(day[known])
    middle = ranked[counts.cumsum() - (counts + 1) // 2 - (counts == 0)] if len(ranked) else ranked
    median = middle.astype(np.int32).view(np.float32)
    weight = counted.astype(float)
    weight[known] = np.minimum(WIDEST * median[day[known]] / spread[known].astype(float), 1) ** 2
    return weight


def _errors(rows: Pairs) -> Table:
    call, move = rows["value"] - rows["naive"], rows["actual"] - rows["naive"]
    return {
        "squared": (move - call) ** 2,
        "naive_squared": move**2,
        "absolute": np.abs(move - call),
        "loss": call * (call - 2 * move),  # the first less the second, without their rounding
    }


def _with_bands(pairs: Pairs) -> Pairs:
    count = len(pairs["value"])
    none = dict.fromkeys(("lo80", "hi80", "lo95", "hi95", "stress"), np.broadcast_to(np.nan, count))
    return none | {"version": np.zeros(count, np.int8)} | pairs


def winkler(low: Floats, high: Floats, actual: Floats, level: int) -> Floats:
    """A band's width, plus any miss over half the share of outcomes that it should miss."""
    miss = np.maximum(np.maximum(low - actual, actual - high), 0)
    return high - low + 200 / (100 - level) * miss


def _band_terms(rows: Pairs) -> Table:
    actual, banded = rows["actual"], ~np.isnan(rows["lo95"])
    terms, counts = {}, {"n": banded}
    for level in (80, 95):
        low, high = rows[f"lo{level}"], rows[f"hi{level}"]
        terms[f"winkler{level}"] = np.where(banded, winkler(low, high, actual, level), 0)
        counts[f"in{level}"] = (low <= actual) & (actual <= high)
    calm, stormy = rows["stress"] < CALM_BELOW, rows["stress"] > STORMY_ABOVE
    for regime, within in zip(REGIMES, (calm, ~calm & ~stormy, stormy), strict=True):
        terms |= {f"{regime}_{name}": within & counted for name, counted in counts.items()}
    return terms
