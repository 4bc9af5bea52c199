"""What is known at a close about the size of the next move.

Sizes are relative to the ticker's own typical move, so that tickers can be pooled. Every step is
elementwise, or a running sum in a fixed order, so that no later bar changes a bit of the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from lagbook.models.base import Bools, Floats, Ints

BLOCK = 16
"""Tickers worked on at a time."""
SETTLED = 10
"""Returns that a ticker needs before it informs others."""
RANGE, VOLUME, WEEKENDS = 1, 2, 4
"""The bits of a bar's kind: what its ticker has had of late."""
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

    def part(self, first: int, last: int) -> "History":
        """Tickers first:last."""
        offsets = self.offsets[first : last + 1]
        columns = (getattr(self, field.name) for field in fields(self)[1:])
        return History(offsets - offsets[0], *(c[offsets[0] : offsets[-1]] for c in columns))


def ramp(x: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, 1 from `high`, and a straight line between."""
    return np.clip((x - low) / (high - low), 0, 1)


def filled(x: Floats, default: Floats | float = 0.0) -> Floats:
    return np.where(np.isnan(x), default, x)


def ratio(x: Floats, scale: Floats) -> Floats:
    return x / np.where(scale > 0, scale, np.nan)


class Block:
    """A few tickers, and the daily measures that need no other ticker."""

    def __init__(self, bars: History, start: int) -> None:
        self.bars, self.rows = bars, slice(start, start + len(bars.day))
        self.ticker = np.repeat(np.arange(len(bars.offsets) - 1), np.diff(bars.offsets))
        self.first = bars.offsets[self.ticker]
        known = ~np.isnan(bars.ret)
        count = np.cumsum(known)
        self.seen = count - (count - known)[self.first]

        # One wrong price must not widen a band for years.
        size = np.abs(bars.ret)
        limit = 20 * self.before(self.mean(size, 1000))
        limit = np.where((self.seen > SETTLED) & (limit > 0), limit, np.inf)
        self.size = np.minimum(size, limit)
        self.typical = self.mean(self.size, 1000)
        self.typical[self.typical == 0] = np.nan

        self.ranged = known & (bars.hl_range > 0)
        intraday = filled(bars.intraday, bars.ret)
        overnight = np.minimum(np.abs(bars.ret - intraday), limit) * self.ranged
        spread = np.where(self.ranged, np.minimum(bars.hl_range, 2 * limit), self.size)
        body = np.where(self.ranged, np.minimum(np.abs(intraday), spread), 0)
        # The Garman–Klass range has its own unit: a foreign fund moves mostly while it is shut.
        swing = np.sqrt(0.5 * spread**2 - (2 * np.log(2) - 1) * body**2)
        self.swing = np.minimum(ratio(swing, self.mean(swing, 1000)), 20)
        usual = self.before(self.mean(overnight + spread, 30))
        self.travel = filled(ratio(overnight + spread, usual), 1)
        self.gap = filled(ratio(overnight, usual))
        self.volume = np.clip(filled(bars.rel_volume), -2, 2)

    def mean(self, values: Floats | Bools, span: float) -> Floats:
        """Each ticker's exponential mean."""
        from lagbook.kernels.bands import smooth

        out = np.empty(len(values))
        smooth(self.bars.offsets, np.asarray(values, np.float64), float(span), out)
        return out

    def before(self, values: Floats) -> Floats:
        """The values of the ticker's previous row."""
        out = np.roll(values, 1)
        out[self.first] = np.nan
        return out

    def running(self, values: Floats) -> Floats:
        """(tickers, dates) each ticker's running sum on every calendar day; see `date`."""
        table = np.zeros((len(self.bars.offsets) - 1, self.date.max() + 2 * SEASON + 1))
        table[self.ticker, self.date] = filled(values)
        return table.cumsum(axis=1)

    @cached_property
    def date(self) -> Ints:
        """Each row's column in a running sum."""
        return self.bars.day - self.bars.day.min() + SEASON

    def kind(self) -> Ints:
        saturday = self.bars.day % 7 == 2
        return (
            RANGE * (self.mean(self.ranged, 20) > 0.5)
            + VOLUME * (self.mean(~np.isnan(self.bars.rel_volume), 20) > 0.5)
            + WEEKENDS * (self.mean(saturday, 200) > 0.05)
        )

    def informative(self) -> Bools:
        """Rows that may inform other tickers: settled, and neither missing nor stale."""
        return (self.seen > SETTLED) & (self.size > 0) & (self.typical > 0)

    def shared(self) -> dict[str, Floats]:
        """The measures that are averaged over peers."""
        return {
            "count": np.ones(len(self.size)),
            "size": np.minimum(self.size / self.typical, 20),
            "swing": self.swing,
            "travel": np.minimum(self.travel, 5) - 1,
            "gap": np.minimum(self.gap, 2),
            "volume": self.volume,
        }

    def outcomes(self, rows: Ints, horizons: Ints) -> Iterator[tuple[Floats, Ints]]:
        """For each horizon, the return that followed each row, or NaN, and when it was known."""
        level = self.running(self.bars.ret)[self.ticker, self.date]
        last = self.bars.offsets[self.ticker[rows] + 1] - 1
        for horizon in horizons:
            end = np.minimum(rows + horizon, last)
            complete = (end == rows + horizon) & ~np.isnan(self.bars.ret[end])
            yield np.where(complete, level[end] - level[rows], np.nan), self.bars.closed_at[end]


class Market:
    """The workspace, with each bar's kind and the sums over its peers.

    Peers are the bars that close at the same instant and have the same week, of five days or seven.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.closes = np.unique(history.closed_at)
        self.closing = np.empty(len(history.day), np.int32)
        self.kind = np.empty(len(history.day), np.int8)
        self.informative = np.empty(len(history.day), np.bool_)
        self.sums: dict[str, Floats] = {}
        for block, _ in self.blocks():
            kind, informative = block.kind(), block.informative()
            closing = 2 * np.searchsorted(self.closes, block.bars.closed_at) + (kind >= WEEKENDS)
            self.kind[block.rows], self.informative[block.rows] = kind, informative
            self.closing[block.rows] = closing
            for name, values in block.shared().items():
                total = self.sums.setdefault(name, np.zeros(2 * len(self.closes)))
                np.add.at(total, closing, np.where(informative, values, 0))

    def blocks(self, rows: Ints | None = None) -> Iterator[tuple[Block, slice]]:
        """The blocks that hold any of the ascending rows, and which of them each holds."""
        offsets = self.history.offsets
        for first in range(0, len(offsets) - 1, BLOCK):
            ends = offsets[[first, min(first + BLOCK, len(offsets) - 1)]]
            held = slice(*(ends if rows is None else np.searchsorted(rows, ends)))
            if held.stop > held.start:
                yield Block(self.history.part(first, first + BLOCK), ends[0]), held


class Features:
    """The regressors of log scale at some rows of a block."""

    def __init__(self, market: Market, block: Block, rows: Ints) -> None:
        self.block, self.rows = block, rows - block.rows.start
        self.kind = market.kind[rows]
        self.typical = block.typical[self.rows]
        closing, informative = market.closing[block.rows], market.informative[block.rows]
        others = {
            name: market.sums[name].take(closing) - np.where(informative, own, 0)
            for name, own in block.shared().items()
        }
        peers = others.pop("count")
        # The mean of a few peers is mostly noise, so three more count as having had a usual day.
        crowd = {name: total / (peers + 3) for name, total in others.items()}
        alone = 3 / (peers + 3)[self.rows]

        def mean(values: Floats, span: int) -> Floats:
            return block.mean(values, span)[self.rows]

        def level(values: Floats, span: int, unit: Floats | float = 1.0) -> Floats:
            return np.log(mean(values, span) / unit + 0.1)

        current = 0.7 * block.mean(block.size, 20) + 0.3 * block.typical
        columns = {"constant": np.ones(len(rows)), "alone": alone}
        columns["young"] = 1 / np.sqrt(np.maximum(block.seen[self.rows], 1))
        for span in (32, 128):
            columns[f"size{span}"] = level(block.size, span, self.typical)
        for span in (4, 12, 40):
            columns[f"swing{span}"] = level(block.swing, span)
        for name, span in (("size", 2), ("swing", 1), ("swing", 10)):
            together = level(ratio(others[name], peers), span)
            columns[f"peer_{name}{span}"] = (1 - alone) * together
        for name, span in (("travel", 40), ("gap", 3)):
            columns[f"peer_{name}{span}"] = mean(crowd[name], span)
        for name in ("swing4", "swing40"):
            columns[f"alone_{name}"] = alone * columns[name]
        columns["trend32"] = mean(np.clip(block.bars.ret / current, -4, 4), 32)
        for span in (2, 4, 100):
            columns[f"volume{span}"] = mean(block.volume, span)

        # A jump is a day of wide travel, a large gap and high volume that the peers did not share.
        travel = block.travel / (1 + np.maximum(crowd["travel"], 0))
        gap = block.gap / np.maximum(4 * crowd["gap"], 1)
        heavy = ramp(block.volume - np.maximum(crowd["volume"], 0), 0.3, 1)
        jump = ramp(travel + 2 * gap, 2, 6) * np.where(np.isnan(block.bars.rel_volume), 1, heavy)
        jumps = block.running(jump)
        self.echoes = np.zeros_like(jumps)
        for lag, weight in ECHOES.items():
            self.echoes[:, lag:] += weight * jumps[:, :-lag]
        self.today = block.ticker[self.rows] * jumps.shape[1] + block.date[self.rows]
        lately = jumps.take(self.today) - jumps.take(self.today - SEASON)
        age = block.date[self.rows] - block.date[block.first[self.rows]]
        self.weight = sum(w * (age > lag) for lag, w in ECHOES.items()) + 0.1
        self.pending = columns["jump_pending"] = 1 - np.minimum(1.5 * lately, 1)
        # Volume without movement builds up on the eve of a report.
        eve = (block.volume - crowd["volume"])[self.rows] - 0.3 * np.log(travel[self.rows] + 0.1)
        self.eve = columns["eve"] = ramp(eve, -0.1, 0.9) * (self.kind & VOLUME > 0)
        self.storm = np.log(current[self.rows] / self.typical)
        self.columns = columns

    def at(self, horizon: int) -> list[Floats]:
        """The regressors in NAMES. Some depend on which days lie ahead."""
        week = np.arange(7).astype("datetime64[D]")
        weekday = self.block.bars.day[self.rows] % 7
        every_day = self.kind >= WEEKENDS
        days = (np.busday_offset(week, horizon, roll="backward") - week).astype(np.int64)
        days = np.minimum(np.where(every_day, horizon, days[weekday]), SEASON)
        weekend = 1 - np.busday_count(week + 1, week + 1 + horizon) / horizon

        def echo(start: int, stop: Ints) -> Floats:
            """The weighted share of past quarters with a jump in these days from now."""
            total = self.echoes.take(self.today + stop) - self.echoes.take(self.today + start)
            return total / self.weight / np.sqrt(horizon)

        exact = echo(0, days)
        season = echo(0, days + SEASON) * np.sqrt(horizon) + 0.2
        hazard = self.pending * exact / season
        close = self.pending * echo(-2, days + 2) / season
        near = self.pending * echo(-7, days + 7) / (season + echo(-7, 0 * days) * np.sqrt(horizon))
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
