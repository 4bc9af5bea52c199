"""The recursions behind the bands. Each result depends on its own ticker's past alone."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@njit(cache=True, nogil=True)
def smooth(offsets: Ints, values: Floats, span: float, out: Floats) -> None:
    """Write each ticker's exponential mean of `values`, passing over NaN; 0 before any value.

    It is the plain mean until that would forget more slowly than the span asks.
    """
    rate = 2 / (span + 1)
    for ticker in range(len(offsets) - 1):
        mean, seen, step = 0.0, 0, 1.0
        for row in range(offsets[ticker], offsets[ticker + 1]):
            if values[row] == values[row]:
                if step > rate:
                    seen += 1
                    step = 1 / seen if seen * rate < 1 else rate
                mean = (1 - step) * mean + step * values[row]
            out[row] = mean
