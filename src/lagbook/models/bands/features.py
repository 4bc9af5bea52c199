"""What is known at a close about the size of the next move.

Sizes are relative to the ticker's own typical move, so that tickers can be pooled. Every step is
elementwise, or a running sum in a fixed order, so that no later bar changes a bit of the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lagbook.models.base import Floats, Ints

BLOCK = 64
"""Tickers worked on at a time."""
SETTLED = 10
"""Returns that a ticker needs before it informs others."""
RANGE, VOLUME, WEEKENDS = 1, 2, 4
"""The bits of a bar's kind: what its ticker has had of late."""
KINDS = 8
ECHOES = {91: 0.8, 182: 0.6, 273: 0.5, 364: 1.0, 455: 0.2, 728: 0.5, 1092: 0.3}
"""Calendar days after which a jump tends to recur, in whole weeks, and the weight of each."""
SEASON = 40
"""Calendar days within which one jump rules out the next. Twice this is below every echo."""
NAMES = (
    *("constant", "alone", "young", "size32", "size128", "swing4", "swing12", "swing40"),
    *("peer_size2", "peer_swing1", "peer_swing10", "peer_travel40", "peer_gap3"),
    *("alone_swing4", "alone_swing40", "trend32", "volume2", "volume4", "volume100", "weekend"),
    *("jump_pending", "eve", "echo", "hazard", "close", "hazard_eve", "near_eve", "hazard_storm"),
)
"""The regressors. A number is the span of an exponential mean, in trading days."""


@dataclass(frozen=True)
class History:
    """The whole workspace: tickers end to end, oldest row first. Missing values are NaN."""

    offsets: Ints
    """(tickers + 1,) ticker i has rows offsets[i]:offsets[i + 1]."""
    day: Ints
    """(rows,) days since 1970."""
    closed_at: Ints
    """(rows,) epoch seconds of the bar's close on its own exchange."""
    ret: Floats
    intraday: Floats
    hl_range: Floats
    rel_volume: Floats


class Market:
    """The workspace, with each bar's kind and the sums over its peers.

    Peers are the bars that close at the same instant and have the same week, of five days or seven.
    """

    def __init__(self, history: History) -> None:
        from pandas import factorize

        from lagbook.kernels import bands as kernel

        self.history = history
        self.bars = (history.ret, history.intraday, history.hl_range, history.rel_volume)
        self.group, closes = factorize(history.closed_at)
        self.kind = np.empty(len(history.day), np.int8)
        self.informative = np.empty(len(history.day), np.bool_)
        """The rows that may inform other tickers: settled, and neither missing nor stale."""
        self.sums = np.zeros((2 * len(closes), kernel.SHARED))
        self.scratch = np.empty((np.diff(history.offsets).max(), kernel.MEASURES))
        kernel.survey(
            history.offsets, history.day, self.bars, SETTLED, self.scratch,
            self.group, self.kind, self.informative, self.sums,
        )  # fmt: skip

    def features(self, rows: Ints) -> Iterator[tuple["Features", slice]]:
        """The features of the ascending rows, a few tickers at a time, and which rows those are."""
        cuts = np.unique(np.searchsorted(rows, self.history.offsets))
        for first in range(0, len(cuts) - 1, BLOCK):
            held = slice(cuts[first], cuts[min(first + BLOCK, len(cuts) - 1)])
            yield Features(self, rows[held]), held


class Features:
    """The regressors of log scale at some ascending rows."""

    def __init__(self, market: Market, rows: Ints) -> None:
        from lagbook.kernels import bands as kernel

        history = market.history
        self.day, self.kind = history.day[rows], market.kind[rows]
        owners = np.searchsorted(history.offsets, rows, side="right") - 1
        tickers, ticker, counts = np.unique(owners, return_inverse=True, return_counts=True)
        starts, ends = history.offsets[tickers], rows[counts.cumsum() - 1] + 1
        first_day = history.day[starts].min() - max(ECHOES) - SEASON
        self.jumps = np.zeros((len(tickers), self.day.max() - first_day + 1))
        self.today = ticker * self.jumps.shape[1] + self.day - first_day
        followed = np.empty((len(kernel.FOLLOWED), len(rows)))
        kernel.follow(
            starts, ends, history.day, market.bars, SETTLED, market.scratch,
            market.group, market.sums, rows, first_day, self.jumps, followed,
        )  # fmt: skip

        columns = dict(zip(kernel.FOLLOWED, followed, strict=True))
        self.typical = columns["typical"]
        alone = columns["alone"] = 3 / (columns["peers"] + 3)
        columns["constant"] = np.ones(len(rows))
        columns["young"] = 1 / np.sqrt(np.maximum(columns["seen"], 1))
        for name in ("size32", "size128"):
            columns[name] = np.log(columns[name] / self.typical + 0.1)
        for name in ("swing4", "swing12", "swing40"):
            columns[name] = np.log(columns[name] + 0.1)
        for name in ("peer_size2", "peer_swing1", "peer_swing10"):
            columns[name] = (1 - alone) * np.log(columns[name] + 0.1)
        for name in ("swing4", "swing40"):
            columns[f"alone_{name}"] = alone * columns[name]

        lately = self.jumps.take(self.today) - self.jumps.take(self.today - SEASON)
        age = self.day - history.day[starts][ticker]
        self.weight = sum(w * (age > lag) for lag, w in ECHOES.items()) + 0.1
        self.pending = columns["jump_pending"] = 1 - np.minimum(1.5 * lately, 1)
        # Volume without movement builds up on the eve of a report.
        eve = columns["own_volume"] - 0.3 * np.log(columns["own_travel"] + 0.1)
        self.eve = columns["eve"] = np.clip(eve + 0.1, 0, 1) * (self.kind & VOLUME > 0)
        self.storm = np.log(columns["current"] / self.typical)
        self.columns = columns

    def _echoes(self, days: Ints | int) -> Floats:
        """The weighted jumps up to whole quarters before the day that is so many days from now."""
        then, total = self.today + days, np.zeros(len(self.today))
        for lag, weight in ECHOES.items():
            total += weight * self.jumps.take(then - lag)
        return total

    def at(self, horizon: int) -> list[Floats]:
        """The regressors in NAMES. Some depend on which days lie ahead."""
        week = np.arange(7).astype("datetime64[D]")
        weekday = self.day % 7
        every_day = self.kind >= WEEKENDS
        days = (np.busday_offset(week, horizon, roll="backward") - week).astype(np.int64)
        days = np.minimum(np.where(every_day, horizon, days[weekday]), SEASON)
        weekend = 1 - np.busday_count(week + 1, week + 1 + horizon) / horizon

        def echo(start: int, stop: Ints | int) -> Floats:
            """The weighted share of past quarters with a jump in these days from now."""
            total = self._echoes(stop) - self._echoes(start)
            return total / self.weight / np.sqrt(horizon)

        exact = echo(0, days)
        season = echo(0, days + SEASON) * np.sqrt(horizon) + 0.2
        hazard = self.pending * exact / season
        close = self.pending * echo(-2, days + 2) / season
        near = self.pending * echo(-7, days + 7) / (season + echo(-7, 0) * np.sqrt(horizon))
        columns = self.columns | {
            "weekend": every_day * (weekend[weekday] - 2 / 7),
            "echo": exact,
            "hazard": hazard,
            "close": np.minimum(close, 1),
            "hazard_eve": np.sqrt(hazard) * self.eve,
            "near_eve": near * self.eve,
            "hazard_storm": np.sqrt(hazard) * self.storm,
        }
        return [columns[name] for name in NAMES]
