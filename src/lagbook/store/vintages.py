"""What changed between a ticker's stored bars and a new download of them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lagbook.models.base import Bools, Floats

FIELDS = ("open", "high", "low", "close", "adj_close", "volume", "dividend", "split")
CLOSE, ADJ, VOLUME, DIVIDEND = range(3, 7)
LINKS = ("price_link", "adj_link", "volume_link")

TOLERANCE = 5e-6
"""Yahoo's adjusted close differs near its seventh digit between identical calls."""


class Change(NamedTuple):
    """A row of `restatements`. `first` and `last` count the overlapping bars."""

    first: int
    last: int
    kind: str
    field: str
    old_value: float
    new_value: float
    price_factor: float = np.nan
    adj_factor: float = np.nan
    volume_factor: float = np.nan


@dataclass(frozen=True)
class Comparison:
    """Arrays have a row for each overlapping bar."""

    bars: Floats
    """(bars, FIELDS) what to store."""
    corrected: Bools
    """Bars that no rescale accounts for, whose old values must be kept."""
    factors: Floats
    """(bars, LINKS) new over old basis; NaN where the bar does not say."""
    changes: list[Change]


def compare(old: Floats, new: Floats, *, extends: bool, complete: bool) -> Comparison:
    """Split the differences into runs of bars moved by one factor, and corrections.

    `extends`: the download has other bars too. `complete`: it would list any action, so a missing
    one was withdrawn.
    """
    with np.errstate(all="ignore"):
        ratio = new / old
        slack = TOLERANCE + _rounding(new) + _rounding(old)
        basis = np.log(ratio[:, [CLOSE, ADJ]])
        allowed = (slack[1:] + slack[:-1] - TOLERANCE)[:, [CLOSE, ADJ]]
    steady = np.abs(np.diff(basis, axis=0)) <= allowed
    edges = [0, *(np.flatnonzero(~steady.all(axis=1)) + 1), len(old)]

    no_two_agree = len(edges) > len(old) and not (np.abs(basis) <= TOLERANCE).all(axis=1).any()
    bars, corrected = new.copy(), np.zeros(len(old), bool)
    factors = np.full((len(old), len(LINKS)), np.nan)
    changes: list[Change] = []
    for lo, hi in pairwise(edges):
        rows = slice(lo, hi)
        price, adj, volume = (_factor(ratio[rows, field]) for field in (CLOSE, ADJ, VOLUME))
        scale = np.array([price] * 4 + [adj, volume if price != 1 else 1, price, 1])
        # One bar alone shows a new basis only where there is no other to ask.
        lone = extends and lo == 0 and (price == 1 or no_two_agree)
        moved_alike = _matches(old[rows] * scale, new[rows], slack[rows])[:, :VOLUME].all()
        if hi - lo > 1 or ((lone or price == adj == 1) and moved_alike):
            factors[rows] = price, adj, scale[VOLUME]
        else:
            scale[:] = 1
        expected = old[rows] * scale

        # A download without some column says nothing of it.
        silent = np.isnan(new[rows])
        silent[:, [CLOSE, ADJ]] = False
        silent[:, DIVIDEND:] &= not complete
        bars[rows] = np.where(silent, expected, new[rows])
        differs = ~_matches(expected, bars[rows], np.where(scale == 1, TOLERANCE, slack[rows]))
        differs |= np.isnan(expected) != np.isnan(bars[rows])
        corrected[rows] = differs.any(axis=1)

        if (scale != 1).any():
            field = ADJ if adj != 1 else CLOSE
            values = old[hi - 1, field], new[hi - 1, field]
            changes.append(
                Change(lo, hi - 1, "rescale", FIELDS[field], *values, price, adj, scale[VOLUME])
            )
        else:
            bars[rows] = np.where(corrected[rows, None], bars[rows], old[rows])
        if lo and not (steady[lo - 1, 1] or corrected[lo - 1 : lo + 1].any()):
            before, after = (np.log(x[lo, ADJ] / x[lo - 1, ADJ]) for x in (old, new))
            changes.append(Change(lo, lo, "correction", "ret", before, after))
        # Filling in a blank corrects nothing, unless it is a price or an action that comes late.
        differs[:, :CLOSE] &= ~np.isnan(expected[:, :CLOSE])
        differs[:, VOLUME] &= ~np.isnan(expected[:, VOLUME])
        for row in np.flatnonzero(differs.any(axis=1)):
            field = ADJ if differs[row, ADJ] else int(differs[row].argmax())
            at = lo + int(row)
            changes.append(
                Change(at, at, "correction", FIELDS[field], old[at, field], bars[at, field])
            )
    return Comparison(bars, corrected, factors, changes)


def relink(links: Floats, overlap: Bools, factors: Floats) -> Floats:
    """Links that put a ticker's stored bars on a download's basis.

    A bar that the download lacks takes the factor of the nearest one that it has, so the returns
    across the seam stay as they were.
    """
    known = np.flatnonzero(overlap)[~np.isnan(factors[:, 0])]
    if len(known):
        step = factors[~np.isnan(factors[:, 0])] / links[known]
        links = (
            links * step[np.minimum(np.searchsorted(known, np.arange(len(links))), len(known) - 1)]
        )
    return np.where(overlap[:, None], 1.0, links)


def _factor(ratios: Floats) -> float:
    usable = ratios[np.isfinite(ratios) & (ratios > 0)]
    factor = float(np.median(usable)) if len(usable) else 1.0
    return factor if abs(factor - 1) > TOLERANCE else 1.0


def _matches(a: Floats, b: Floats, slack: Floats) -> Bools:
    return ~(np.abs(a - b) > slack * np.abs(a))


def _rounding(values: Floats) -> Floats:
    """The relative error of numbers that were cut to a few decimals, judged by column."""
    half_unit = np.zeros(values.shape[1])
    for decimals in (6, 4, 3, 2, 1, 0):
        half_unit[~(np.abs(values.round(decimals) - values) > 0).any(axis=0)] = (
            0.5 * 10.0**-decimals
        )
    half_unit[VOLUME] = 0.5
    return np.where(values != 0, half_unit / np.abs(values), 0.0)
