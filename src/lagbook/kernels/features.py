"""The features that come from a ticker's own bars. The night and a caller's frame share them."""

from collections.abc import Callable

import numpy as np

from lagbook.kernels import rolling
from lagbook.kernels.rolling import Floats, Ints

USUAL_VOLUME_DAYS = 20
LEAST_VOLATILITY = 1e-4
"""A day without a move counts as one basis point, so that its log exists."""


class Features:
    """Computes each feature when it is first asked for."""

    def __init__(self, bar: Callable[[str], Floats], offsets: Ints) -> None:
        """`bar` gives a column of the bars, or `follows_on`: is the row before the day before?"""
        self._bar, self._offsets = bar, offsets
        self._made: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._made:
            with np.errstate(all="ignore"):
                self._made[name] = getattr(self, f"_{name}")()
        return self._made[name]

    def _ret(self) -> Floats:
        price = self._bar("adj_close")
        ret = _log_ratio(price, rolling.lagged(price, self._offsets, 1))
        ret[self._bar("follows_on") == 0] = np.nan
        return ret

    def _intraday(self) -> Floats:
        return _log_ratio(self._bar("close"), self._bar("open"))

    def _hl_range(self) -> Floats:
        spread = _log_ratio(self._bar("high"), self._bar("low"))
        spread[spread < 0] = np.nan
        return spread

    def _rel_volume(self) -> Floats:
        volume = self._bar("volume")
        usual = rolling.mean(volume, self._offsets, USUAL_VOLUME_DAYS)
        return _log_ratio(volume, rolling.lagged(usual, self._offsets, 1))

    def _volatility(self) -> Floats:
        """The overnight gap with Garman and Klass's variance, or else the size of the return."""
        ret, intraday = self["ret"], self["intraday"]
        in_the_day = self["hl_range"] ** 2 / 2 - (2 * np.log(2) - 1) * intraday**2
        whole = np.sqrt((ret - intraday) ** 2 + np.maximum(in_the_day, 0))
        return np.maximum(np.where(np.isnan(whole), np.abs(ret), whole), LEAST_VOLATILITY)


def _log_ratio(above: Floats, below: Floats) -> Floats:
    """Missing unless both are positive."""
    ratio = above / below
    np.log(ratio, out=ratio)
    ratio[np.isinf(ratio) | (below < 0)] = np.nan
    return ratio
