"""Whether a value at risk was exceeded as often as it should be.

Results over h days overlap, so h of them count as one, and so do h breaches.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, chdtrc, rel_entr

from lagbook.models.base import Floats, Ints


def kupiec(breaches: Ints, n: Ints, horizon: Ints, level: float) -> Floats:
    """The p-value of the likelihood ratio test that breaches have the probability `level`."""
    divergence = rel_entr(breaches / n, level) + rel_entr(1 - breaches / n, 1 - level)
    return chdtrc(1, np.maximum(2 * divergence * n / horizon, 0))


def basel_zone(breaches: Ints, n: Ints, horizon: Ints) -> NDArray[np.object_]:
    """By the binomial chance of no more breaches at 99%: yellow from 95%, and red from 99.99%.

    In 250 days that makes 5 breaches yellow and 10 red. No breach is green however few the days.
    """
    chance = np.where(
        breaches < n, betainc((n - breaches) / horizon, breaches / horizon + 1, 0.99), 1
    )
    zones = np.select(
        [(chance < 0.95) | (breaches == 0), chance < 0.9999], ["green", "yellow"], "red"
    )
    return zones.astype(object)
