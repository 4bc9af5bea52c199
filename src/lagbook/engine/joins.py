"""Finding rows by ticker and day, or by what was known at an instant."""

from typing import Any

import numpy as np

from lagbook.models.base import Floats, Ints, owners_of
from lagbook.store.design import Rows

_SPAN = 2**40
"""More than any count of days or seconds, so that a ticker's number and one of them make a key."""


def find(keys: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` is among the ascending `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


def distinct(*runs: Ints) -> Ints:
    """The ascending union. On values that mostly ascend, it is far quicker than NumPy's."""
    merged = np.sort(np.concatenate(runs), kind="stable")
    return merged[np.append(True, merged[1:] != merged[:-1])[: len(merged)]]


def taken(values: Any, at: Ints, absent: float = np.nan) -> Floats:
    """The values at some places, of which -1 is none."""
    return np.append(values, absent)[at]


def rows_at(offsets: Ints, day: Ints, owners: Ints, days: Ints) -> Ints:
    """The row of each ticker on each day, or -1. Rows before the first of the days cost little."""
    near = np.flatnonzero(day >= days.min(initial=2**30))
    at = find(owners_of(near, offsets) * _SPAN + day[near], owners.astype(np.int64) * _SPAN + days)
    return np.append(near, -1)[at]


def on_day(rows: Rows, owners: Ints, days: Ints) -> Ints:
    return rows_at(rows.offsets, rows.day, owners, days)


def newest_known(rows: Rows, owners: Ints, moments: Ints) -> Ints:
    """Each ticker's row of the latest date whose `known_at` is not after the moment, or -1."""
    known = rows.owners * _SPAN + rows.columns["known_at"].astype(np.int64)
    order = np.argsort(known, kind="stable")
    newest = np.concatenate([[-1], np.maximum.accumulate(order)])
    at = newest[np.searchsorted(known[order], owners * _SPAN + moments, side="right")]
    return np.where(at >= rows.offsets[owners], at, -1)
