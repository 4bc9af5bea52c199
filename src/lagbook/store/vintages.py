"""What changed between a ticker's stored bars and a new download of them.

Arrays have a row for each day that both hold, oldest first, and a column for each of FIELDS.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lagbook.models.base import Bools, Floats

FIELDS = ("open", "high", "low", "close", "adj_close", "volume", "dividend", "split")
CLOSE, ADJ, VOLUME, DIVIDEND = range(3, 7)
CLOSES = [CLOSE, ADJ]
LINKS = ("price_link", "adj_link", "volume_link")

TOLERANCE = 5e-6
"""Yahoo's adjusted close differs near its seventh digit between identical calls."""
SUSPECT_MOVE = 0.04
"""If a download takes away a move of this size, it corrects the bar beside it."""
LONGEST_SLIP = 20
"""More closes than this that move by one factor were not all misprinted."""
SMALLEST_SPLIT = np.log(1.2)
VENDOR_NOISE = 0.005
"""Two vendors' closes of one day may differ by this share."""


class Change(NamedTuple):
    """A row of `restatements`. `first` and `last` count the shared days."""

    first: int
    last: int
    kind: str
    field: str
    old_value: float
    new_value: float
    price_factor: float = np.nan
    adj_factor: float = np.nan
    volume_factor: float = np.nan


class Stretch(NamedTuple):
    """The shared days from `start` up to `end`, whose values all moved by the same factors."""

    start: int
    end: int
    price: float
    adj: float
    volume: float

    @property
    def scale(self) -> Floats:
        return np.array([self.price] * 4 + [self.adj, self.volume, self.price, 1])


@dataclass(frozen=True)
class Overlap:
    old: Floats
    new: Floats
    links: Floats
    """(days, LINKS) of the stored bars."""
    before: float = np.nan
    """The linked close of the stored bar before the shared days."""
    after: float = np.nan
    extends: bool = False
    """The download has other days too."""

    @property
    def slack(self) -> Floats:
        """By what share two values may differ through rounding alone."""
        return TOLERANCE + _rounding(self.new) + _rounding(self.old)


@dataclass(frozen=True)
class Comparison:
    bars: Floats
    """What to store."""
    corrected: Bools
    """Bars that no rescale accounts for, whose old values must be kept."""
    factors: Floats
    """(days, LINKS) new over old basis; NaN where the bar does not say."""
    changes: list[Change]


def changed_returns(overlap: Overlap) -> tuple[int, int]:
    """How many of the returns between shared days differ materially, and of how many."""
    closes = np.column_stack([overlap.old[:, ADJ] * overlap.links[:, 1], overlap.new[:, ADJ]])
    usable = (closes > 0).all(axis=1)
    old, new = np.diff(np.log(closes[usable]), axis=0).T
    if not len(old):
        return 0, 0
    slack = overlap.slack[usable, ADJ]
    allowed = np.maximum(slack[1:] + slack[:-1], np.abs([old, new]).mean(axis=1).min() / 4)
    return int((np.abs(new - old) > allowed).sum()), len(old)


def is_another_history(overlap: Overlap, stored: int) -> bool:
    """Whether a download changes too much of a history of `stored` bars to be a correction."""
    changed, compared = changed_returns(overlap)
    if changed >= 20:
        return changed >= compared / 4
    if changed < max(3, 0.6 * compared):
        return False
    level = _factor(overlap.new[:, CLOSE] / (overlap.old[:, CLOSE] * overlap.links[:, 0]))
    return bool(compared >= stored / 2 or abs(np.log(level)) > SMALLEST_SPLIT)


def steady_stretches(overlap: Overlap) -> list[Stretch]:
    """The stretches that are unchanged or rescaled. Bars outside them were corrected."""
    old, new, slack = overlap.old, overlap.new, overlap.slack
    basis = np.log(new[:, CLOSES] / old[:, CLOSES])
    steady = np.abs(np.diff(basis, axis=0)) <= (slack[1:] + slack[:-1] - TOLERANCE)[:, CLOSES]
    edges = [0, *(np.flatnonzero(~steady.all(axis=1)) + 1), len(old)]
    unchanged = np.asarray((np.abs(basis) <= TOLERANCE).all(axis=1))
    no_two_agree = len(edges) > len(old) and not unchanged.any()

    found = []
    for start, end in pairwise(edges):
        if end - start > 1:
            found.append(_stretch(overlap, start, end))
        elif unchanged[start] or (start == 0 and overlap.extends):
            # One bar alone shows a new basis only where there is no other to ask.
            lone = _stretch(overlap, start, end)
            moved_alike = _matches(old[start] * lone.scale, new[start], slack[start])[:VOLUME].all()
            if moved_alike and (lone.price == 1 or no_two_agree):
                found.append(lone)

    kept: list[Stretch] = []
    for stretch, following in pairwise([*found, None]):
        assert stretch is not None
        previous = kept[-1] if kept else None
        if stretch.price == 1 or _is_rescale(overlap, slack, previous, stretch, following):
            kept.append(stretch)
    return kept


def one_stretch(overlap: Overlap) -> list[Stretch]:
    """For two sources, whose prices never agree to the digit: the typical factors at the seam."""
    stretch = _stretch(overlap, 0, 5)._replace(end=len(overlap.old))
    return [stretch if abs(stretch.price - 1) > SUSPECT_MOVE else stretch._replace(volume=1)]


def _stretch(overlap: Overlap, start: int, end: int) -> Stretch:
    ratio = overlap.new[start:end] / overlap.old[start:end]
    price, adj, volume = (_factor(ratio[:, field]) for field in (CLOSE, ADJ, VOLUME))
    return Stretch(start, end, price, adj, volume if price != 1 else 1)


def _is_rescale(
    overlap: Overlap,
    slack: Floats,
    previous: Stretch | None,
    stretch: Stretch,
    following: Stretch | None,
) -> bool:
    """Splits and dividends move all earlier closes. Closes that moved otherwise were corrected."""
    old, new = overlap.old[:, CLOSE] * overlap.links[:, 0], overlap.new[:, CLOSE]
    start, last = stretch.start, stretch.end - 1
    if previous is None:
        if start == 0 and _mends_first_bars(overlap, stretch, following):
            return False
        return not _loses_a_jump(old[start] / overlap.before, new[start] / overlap.before)

    def level(of: Stretch) -> Floats:
        return np.log(np.array([of.price, of.adj]) / overlap.links[of.start, :2])

    step, adj_step = level(stretch) - level(previous)
    if abs(step) <= slack[start, CLOSE] + slack[previous.start, CLOSE]:
        return True
    if abs(step) > SMALLEST_SPLIT and abs(adj_step) < abs(step) / 4:
        return True  # closes as traded, against closes adjusted for a split
    if following:  # of several adjustments, the earlier bars have had more
        return bool(step * (level(following) - level(stretch))[0] > 0 > step * level(previous)[0])
    # The download bridges two stored parts that were on different bases.
    return (
        np.isfinite(overlap.after)
        and _loses_a_jump(old[start] / old[start - 1], new[start] / new[start - 1])
        and not _loses_a_jump(overlap.after / old[last], overlap.after / new[last])
    )


def _mends_first_bars(overlap: Overlap, first: Stretch, following: Stretch | None) -> bool:
    """Whether a few first bars that moved alike, by a little, now fit their neighbours better.

    A dividend moves a close so only if it is an adjusted one, and a split moves the volume too.
    """
    basis = following or Stretch(0, 0, 1, 1, 1)
    old, new = overlap.old[:, CLOSE] * overlap.links[:, 0], overlap.new[:, CLOSE]
    new = new * (overlap.links[following.start, 0] / basis.price if following else 1)
    if (
        first.end > LONGEST_SLIP
        or not VENDOR_NOISE < abs(np.log(new[0] / old[0])) < SMALLEST_SPLIT
        or abs(first.volume / basis.volume - 1) > VENDOR_NOISE
        or (overlap.new[first.end : first.end + 1, DIVIDEND:] > 0).any()
    ):
        return False
    was, now = np.abs(np.log(np.array([old[0], new[0]]) / overlap.before))
    if following or (np.abs(new / overlap.new[:, ADJ] - 1) > VENDOR_NOISE).any():
        return bool(now < was)
    left, leaves = np.abs(np.log(overlap.after / np.array([old[-1], new[-1]])))
    return bool(now < was / 2 and leaves < left / 2)


def _loses_a_jump(old_ratio: float, new_ratio: float) -> bool:
    return bool(abs(np.log(old_ratio)) > max(SUSPECT_MOVE, 2.5 * abs(np.log(new_ratio))))


def _widened(overlap: Overlap, stretches: list[Stretch]) -> list[Stretch]:
    """A corrected bar was rescaled too, with the stretch beside it whose factors fit it better."""
    basis = np.nan_to_num(np.log(overlap.new[:, CLOSES] / overlap.old[:, CLOSES]))
    days = len(basis)
    widened, start = [], 0
    for stretch, following in pairwise([*stretches, Stretch(days, days, 1, 1, 1)]):
        between = basis[stretch.end : following.start]
        own, other = (
            np.abs(between - np.log([one.price, one.adj])).sum(axis=1)
            for one in (stretch, following)
        )
        end = stretch.end + int((own <= other).sum())
        widened.append(stretch._replace(start=start, end=end))
        start = end
    return widened


def compare(overlap: Overlap, stretches: list[Stretch], *, kept: Bools) -> Comparison:
    """Split the differences into the stretches' rescales, and corrections.

    `kept` marks the fields whose stored value stands where the download has none.
    """
    old, new, slack = overlap.old, overlap.new, overlap.slack
    factors, scale = np.full((len(old), len(LINKS)), np.nan), np.ones_like(old)
    changes: list[Change] = []
    for stretch, (start, end, *moved_by) in zip(
        stretches, _widened(overlap, stretches), strict=True
    ):
        factors[stretch.start : stretch.end], scale[start:end] = moved_by, stretch.scale
        if (stretch.scale != 1).any():
            field = ADJ if stretch.adj != 1 else CLOSE
            values = old[stretch.end - 1, field], new[stretch.end - 1, field]
            changes.append(Change(start, end - 1, "rescale", FIELDS[field], *values, *moved_by))

    expected = old * scale
    bars = np.where(np.isnan(new) & kept, expected, new)
    differs = ~_matches(expected, bars, np.where(scale == 1, TOLERANCE, slack))
    differs |= np.isnan(expected) != np.isnan(bars)
    corrected = np.asarray(differs.any(axis=1))
    bars = np.where((corrected | (scale != 1).any(axis=1))[:, None], bars, old)

    # Filling in a blank corrects nothing, unless it is a price or an action that comes late.
    optional = [*range(CLOSE), VOLUME]
    differs[:, optional] &= ~np.isnan(expected[:, optional])
    for row in map(int, np.flatnonzero(differs.any(axis=1))):
        field = ADJ if differs[row, ADJ] else int(differs[row].argmax())
        changes.append(
            Change(row, row, "correction", FIELDS[field], old[row, field], bars[row, field])
        )

    was, now = np.diff(np.log([old[:, ADJ] * overlap.links[:, 1], new[:, ADJ]]))
    moved = np.abs(now - was) > slack[1:, ADJ] + slack[:-1, ADJ] - TOLERANCE
    for row in map(int, np.flatnonzero(moved & ~corrected[1:] & ~corrected[:-1])):
        changes.append(Change(row + 1, row + 1, "correction", "ret", was[row], now[row]))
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
