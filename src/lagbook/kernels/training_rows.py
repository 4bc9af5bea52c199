"""Laying out the rows that a regression is trained on."""

from math import isfinite

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
def fill_table(
    target: Floats,
    terms: Floats,
    offsets: Ints,
    lead: int,
    days: int,
    table: Floats,
    complete: Ints,
) -> int:
    """Lay out rows of data, and list those without a missing value. Gives how many those are.

    A row's target is the sum of `days` targets of its ticker, the last of them `lead` rows on.
    `terms` is (terms, rows), and `table` (rows, 1 + terms).
    """
    count = 0
    for ticker in range(len(offsets) - 1):
        end = offsets[ticker + 1]
        for row in range(uint64(offsets[ticker]), uint64(end)):
            value, last = np.nan, row + uint64(lead)
            if last < uint64(end):
                value = target[last]
                for back in range(uint64(1), uint64(days)):
                    value += target[last - back]
            table[row, 0] = value
            for j in range(len(terms)):
                table[row, j + 1] = terms[j, row]
                value += terms[j, row]
            complete[count] = row
            count += isfinite(value)
    return count
