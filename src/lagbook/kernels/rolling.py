"""Shifts and moving windows over tickers laid end to end. None reaches into another ticker.

A window is put together from blocks of 1, 2, 4, ... rows. Its value therefore depends on its own
rows alone, to the last bit, and it is missing if any of them is.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Merge = Callable[[Floats, int, Floats, int], Floats]
"""The summary of two neighbouring blocks, from the summary and the length of each."""


def lagged(values: Floats, offsets: Ints, rows: int) -> Floats:
    """Each row's value from so many rows earlier."""
    moved = np.empty(len(values))
    moved[rows:] = values[: max(len(values) - rows, 0)]
    return _without_first(moved, offsets, rows)


def _without_first(values: Floats, offsets: Ints, rows: int) -> Floats:
    counts = np.minimum(np.diff(offsets), rows)
    shifts = offsets[:-1] - (counts.cumsum() - counts)
    values[np.arange(counts.sum()) + np.repeat(shifts, counts)] = np.nan
    return values


def _windows(blocks: Floats, offsets: Ints, rows: int, merge: Merge) -> Floats:
    """`blocks` is (parts, rows): each row's own summary. Gives the last part of each window's."""
    found = np.full(blocks.shape[1], np.nan)
    if rows > len(found):
        return found
    rest, size, taken = rows, 1, 0
    window = blocks
    while True:
        if rest & 1:
            window = merge(window[:, :-size], taken, blocks[:, taken:], size) if taken else blocks
            taken += size
        if not (rest := rest >> 1):
            break
        blocks = merge(blocks[:, :-size], size, blocks[:, size:], size)
        size *= 2
    found[rows - 1 :] = window[-1]
    return _without_first(found, offsets, rows - 1)


def reduced(operation: np.ufunc, values: Floats, offsets: Ints, rows: int) -> Floats:
    """The sum, minimum or maximum of the last so many rows, by its operation on two numbers."""
    return _windows(values[None], offsets, rows, lambda a, _, b, __: operation(a, b))


def mean(values: Floats, offsets: Ints, rows: int) -> Floats:
    return reduced(np.add, values, offsets, rows) / rows


def std(values: Floats, offsets: Ints, rows: int) -> Floats:
    """The sample standard deviation. Blocks keep their mean and their squares about it."""

    def merge(a: Floats, in_a: int, b: Floats, in_b: int) -> Floats:
        apart, share = b[0] - a[0], in_b / (in_a + in_b)
        return np.array([a[0] + apart * share, a[1] + b[1] + apart**2 * (in_a * share)])

    return np.sqrt(_windows(np.array([values, values * 0]), offsets, rows, merge) / (rows - 1))


def ema(values: Floats, offsets: Ints, rows: int) -> Floats:
    """The exponential mean with a span of so many rows. It keeps its value over missing rows."""
    import pandas as pd

    found = np.empty(len(values))
    for start, end in pairwise(offsets.tolist()):
        own = pd.Series(values[start:end])
        found[start:end] = own.ewm(span=rows, min_periods=rows, adjust=False, ignore_na=True).mean()
    return found
