"""The passes over history behind the bands. models/bands/features.py says what they are for.

Each result depends on earlier bars alone. Only arithmetic and square roots are used, in a fixed
order, so the same bars give the same bits.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bars = tuple[Floats, Floats, Floats, Floats]
"""ret, intraday, hl_range and rel_volume."""
Mean = tuple[float, int, float]
"""An exponential mean: its value, the values counted, and the weight of the newest."""

COUNT, SIZE, SWING, TRAVEL, GAP, VOLUME = range(6)
"""The columns of the measures that are summed over peers."""
SHARED = 6
RAW_SIZE, RAW_TRAVEL, RAW_GAP, TYPICAL, SEEN = range(SHARED, SHARED + 5)
"""The columns of a bar's other measures."""
MEASURES = SEEN + 1
FOLLOWED = (
    *("size32", "size128", "swing4", "swing12", "swing40", "peer_size2", "peer_swing1"),
    *("peer_swing10", "peer_travel40", "peer_gap3", "trend32", "volume2", "volume4", "volume100"),
    *("current", "typical", "seen", "peers", "own_travel", "own_volume"),
)
"""What `follow` gives for a row. A number is the span of an exponential mean."""
EMPTY = (0.0, 0, 1.0)
BODY = 2 * math.log(2) - 1

compiled = njit(cache=True, nogil=True, error_model="numpy")
helper = njit(error_model="numpy", forceinline=True)


@helper
def _fold(state: Mean, value: float, span: float) -> Mean:
    """Add a value, passing over NaN. It is the plain mean until that forgets too slowly."""
    mean, seen, step = state
    if value != value:
        return state
    rate = 2 / (span + 1)
    if step > rate:
        seen += 1
        step = 1 / seen if seen * rate < 1 else rate
    return (1 - step) * mean + step * value, seen, step


@helper
def _capped(value: float, most: float) -> float:
    """NaN stays NaN."""
    return most if value > most else value


@helper
def _clipped(value: float, least: float, most: float) -> float:
    return least if value < least else _capped(value, most)


@helper
def _ratio(value: float, scale: float) -> float:
    return value / scale if scale > 0 else np.nan


@helper
def _filled(value: float, default: float) -> float:
    return value if value == value else default


@compiled
def _measure(bars: Bars, first: int, end: int, settled: int, out: Floats) -> None:
    """Write the measures of one ticker's rows that need no other ticker, from row 0 of `out`."""
    rets, intradays, ranges, volumes = bars
    unlimited = typical = swings = usual = EMPTY
    seen = 0
    for at in range(end - first):
        ret, hl_range = rets[first + at], ranges[first + at]
        seen += ret == ret
        # One wrong price must not widen a band for years.
        limit = 20 * unlimited[0] if seen > settled and unlimited[0] > 0 else np.inf
        unlimited = _fold(unlimited, abs(ret), 1000)
        size = _capped(abs(ret), limit)
        typical = _fold(typical, size, 1000)

        overnight, spread, body = 0.0, size, 0.0
        if ret == ret and hl_range > 0:
            intraday = _filled(intradays[first + at], ret)
            overnight = _capped(abs(ret - intraday), limit)
            spread = _capped(hl_range, 2 * limit)
            body = _capped(abs(intraday), spread)
        # The Garman–Klass range has its own unit: a foreign fund moves mostly while it is shut.
        swing = np.sqrt(0.5 * (spread * spread) - BODY * (body * body))
        swings = _fold(swings, swing, 1000)
        travel = _filled(_ratio(overnight + spread, usual[0]), 1.0)
        gap = _filled(_ratio(overnight, usual[0]), 0.0) if ret == ret else 0.0
        usual = _fold(usual, overnight + spread, 30)

        # Only a row that is settled, and neither missing nor stale, informs other tickers.
        out[at, COUNT] = 1.0 if seen > settled and size > 0 and typical[0] > 0 else 0.0
        out[at, SIZE] = _capped(_ratio(size, typical[0]), 20.0)
        out[at, SWING] = _capped(_ratio(swing, swings[0]), 20.0)
        out[at, TRAVEL] = _capped(travel, 5.0) - 1
        out[at, GAP] = _capped(gap, 2.0)
        out[at, VOLUME] = _clipped(_filled(volumes[first + at], 0.0), -2.0, 2.0)
        out[at, RAW_SIZE], out[at, RAW_TRAVEL], out[at, RAW_GAP] = size, travel, gap
        out[at, TYPICAL] = typical[0] if typical[0] > 0 else np.nan
        out[at, SEEN] = seen


@compiled
def survey(
    offsets: Ints, day: Ints, bars: Bars, settled: int, scratch: Floats,
    group: Ints, kind: NDArray[np.int8], informative: NDArray[np.bool_], sums: Floats,
) -> None:  # fmt: skip
    """Write each bar's kind and whether it is informative, and sum those that are over peers.

    `group` comes in numbering the closing instants, and leaves numbering the groups of peers.
    """
    rets, _, ranges, volumes = bars
    for ticker in range(len(offsets) - 1):
        first, end = offsets[ticker], offsets[ticker + 1]
        _measure(bars, first, end, settled, scratch)
        ranged = traded = saturdays = EMPTY
        for row in range(first, end):
            ranged = _fold(ranged, 1.0 if rets[row] == rets[row] and ranges[row] > 0 else 0.0, 20)
            traded = _fold(traded, 1.0 if volumes[row] == volumes[row] else 0.0, 20)
            saturdays = _fold(saturdays, 1.0 if day[row] % 7 == 2 else 0.0, 200)
            weekends = saturdays[0] > 0.05
            kind[row] = (ranged[0] > 0.5) + 2 * (traded[0] > 0.5) + 4 * weekends
            group[row] = peers = 2 * group[row] + weekends
            informative[row] = scratch[row - first, COUNT] > 0
            if informative[row]:
                for column in range(SHARED):
                    sums[peers, column] += scratch[row - first, column]


@compiled
def follow(
    starts: Ints, ends: Ints, day: Ints, bars: Bars, settled: int, own: Floats,
    group: Ints, sums: Floats, rows: Ints, first_day: int, jumps: Floats, out: Floats,
) -> None:  # fmt: skip
    """Follow some tickers from `starts` to `ends`, and write FOLLOWED at the ascending rows.

    `jumps` (tickers, calendar days from `first_day`) is given the running sum of their jumps.
    Each ticker ends on a row that is asked for. `own` is scratch.
    """
    rets, _, _, volumes = bars
    asked = 0
    for ticker in range(len(starts)):
        first, end = starts[ticker], ends[ticker]
        _measure(bars, first, end, settled, own)
        size20 = size32 = size128 = swing4 = swing12 = swing40 = trend32 = EMPTY
        peer_size2 = peer_swing1 = peer_swing10 = peer_travel40 = peer_gap3 = EMPTY
        volume2 = volume4 = volume100 = EMPTY
        for row in range(first, end):
            at, peer = row - first, group[row]
            size, swing, volume = own[at, RAW_SIZE], own[at, SWING], own[at, VOLUME]
            counted = own[at, COUNT] > 0
            peers = sums[peer, COUNT] - own[at, COUNT]
            peer_size = _ratio(sums[peer, SIZE] - (own[at, SIZE] if counted else 0.0), peers)
            peer_swing = _ratio(sums[peer, SWING] - (swing if counted else 0.0), peers)
            # The mean of a few peers is mostly noise, so three more count as having a usual day.
            crowd_travel = (sums[peer, TRAVEL] - (own[at, TRAVEL] if counted else 0)) / (peers + 3)
            crowd_gap = (sums[peer, GAP] - (own[at, GAP] if counted else 0.0)) / (peers + 3)
            crowd_volume = (sums[peer, VOLUME] - (volume if counted else 0.0)) / (peers + 3)

            size20, size32 = _fold(size20, size, 20), _fold(size32, size, 32)
            size128, swing4 = _fold(size128, size, 128), _fold(swing4, swing, 4)
            swing12, swing40 = _fold(swing12, swing, 12), _fold(swing40, swing, 40)
            peer_size2 = _fold(peer_size2, peer_size, 2)
            peer_swing1 = _fold(peer_swing1, peer_swing, 1)
            peer_swing10 = _fold(peer_swing10, peer_swing, 10)
            peer_travel40 = _fold(peer_travel40, crowd_travel, 40)
            peer_gap3 = _fold(peer_gap3, crowd_gap, 3)
            current = 0.7 * size20[0] + 0.3 * own[at, TYPICAL]
            trend32 = _fold(trend32, _clipped(rets[row] / current, -4.0, 4.0), 32)
            volume2, volume4 = _fold(volume2, volume, 2), _fold(volume4, volume, 4)
            volume100 = _fold(volume100, volume, 100)

            # A jump is a day of wide travel, a large gap and high volume that peers did not share.
            travel = own[at, RAW_TRAVEL] / (1 + _clipped(crowd_travel, 0.0, np.inf))
            gap = own[at, RAW_GAP] / _clipped(4 * crowd_gap, 1.0, np.inf)
            jump = _clipped((travel + 2 * gap - 2) / 4, 0.0, 1.0)
            if jump > 0 and volumes[row] == volumes[row]:
                heavy = volume - _clipped(crowd_volume, 0.0, np.inf)
                jump *= _clipped((heavy - 0.3) / (1 - 0.3), 0.0, 1.0)
            jumps[ticker, day[row] - first_day] = _filled(jump, 0.0)

            if row == rows[asked]:
                followed = (
                    size32[0], size128[0], swing4[0], swing12[0], swing40[0], peer_size2[0],
                    peer_swing1[0], peer_swing10[0], peer_travel40[0], peer_gap3[0], trend32[0],
                    volume2[0], volume4[0], volume100[0], current, own[at, TYPICAL], own[at, SEEN],
                    peers, travel, volume - crowd_volume,
                )  # fmt: skip
                for column in range(len(followed)):
                    out[column, asked] = followed[column]
                asked += 1
        for date in range(1, jumps.shape[1]):
            jumps[ticker, date] += jumps[ticker, date - 1]
