"""A formula's functions, evaluated over the rows of some tickers. Missing is NaN, and spreads."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from lagbook.engine.columns import EVERY, Columns, Places
from lagbook.engine.market import by_calendar
from lagbook.engine.ranks import CrossSection, rank
from lagbook.formula.nodes import Call, Node, Number, Variable, walk
from lagbook.kernels import rolling
from lagbook.models.base import Floats

_EACH_ROW: dict[str, np.ufunc] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "==": np.equal, "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs, "sign": np.sign,
    "sin": np.sin, "cos": np.cos,
}  # fmt: skip
_MOVING: dict[str, Callable[..., Floats]] = {
    "sma": rolling.mean,
    "std": rolling.std,
    "ema": rolling.ema,
    "sum": partial(rolling.reduced, np.add),
    "min": partial(rolling.reduced, np.minimum),
    "max": partial(rolling.reduced, np.maximum),
}


class Evaluator:
    """Gives expressions' values on every row, or on the rows at `places`."""

    def __init__(self, columns: Columns, as_known: bool, places: Places = EVERY) -> None:
        self._columns, self._as_known, self._places = columns, as_known, places
        self._count = len(columns.rows.day[places])
        self._made: dict[tuple[Node, int], Floats] = {}

    def matrix(self, nodes: Sequence[Node], back: int = 0) -> Floats:
        """(rows, nodes)"""
        stacked = np.empty((len(nodes), self._count))
        for number, node in enumerate(nodes):
            stacked[number] = self.value(node, back)
        return stacked.T

    def value(self, node: Node, back: int = 0) -> Floats:
        """The node's value as of `back` rows ago.

        A negative `back` looks ahead, and whatever is not yet known there is missing. That is what
        keeps later bars out of a forecast: no row's value ever reads a later row.
        """
        if isinstance(node, Number):
            return np.broadcast_to(float(node.value), self._count)
        if isinstance(node, Call) and node.function == "lag":
            return self.value(node.arguments[0], back + node.rows)
        if back > 0:
            now = self._on_every_row(node, 0)
            return rolling.lagged(now, self._columns.rows.offsets, back)[self._places]
        if any(
            isinstance(part, Variable) and lag + back < 0 and not part.in_advance
            for part, lag in walk(node)
        ):
            return np.full(self._count, np.nan)
        if isinstance(node, Variable):
            if back:
                return self._columns.ahead(node, -back, self._places)
            return self._columns.values(node, self._as_known)[self._places]
        if (node, back) not in self._made:
            with np.errstate(all="ignore"):
                values = self._call(node, back)
            values[np.isinf(values)] = np.nan
            self._made[node, back] = values
        return self._made[node, back]

    def _on_every_row(self, node: Node, back: int) -> Floats:
        whole = self if self._places is EVERY else Evaluator(self._columns, self._as_known)
        return whole.value(node, back)

    def _call(self, node: Call, back: int) -> Floats:
        inner, function = node.arguments[0], node.function
        if function == "diff":
            return self.value(inner, back) - self.value(inner, back + 1)
        if function == "coalesce":
            choices = [self.value(argument, back) for argument in node.arguments]
            return reduce(lambda first, then: np.where(np.isnan(first), then, first), choices)
        if function in _EACH_ROW:
            arguments = [self.value(argument, back) for argument in node.arguments]
            values = _EACH_ROW[function](*arguments).astype(float, copy=False)
            for argument in arguments:  # a comparison or a power can hide a NaN
                values[np.isnan(argument)] = np.nan
            return values
        x = self._on_every_row(inner, back)
        if function == "rank":
            values = rank(self._columns, x, self._cross_sections(inner, back), self._as_known)
        elif function == "minmax":
            values = self._scaled(x)
        else:
            values = _MOVING[function](x, self._columns.rows.offsets, node.rows)
        return values[self._places]

    def _scaled(self, x: Floats) -> Floats:
        rows, dates = self._columns.rows, self._columns.dates
        within = np.where((rows.day >= dates.first) & (rows.day <= dates.last), x, np.nan)
        low, high = (
            extreme.reduceat(within, rows.offsets[:-1])[rows.owners]
            for extreme in (np.fmin, np.fmax)
        )
        return (x - low) / (high - low)

    def _cross_sections(self, node: Node, back: int) -> dict[str, CrossSection]:
        """The node's values for all the modelled tickers, whichever of them are in this chunk."""
        inputs, dates = self._columns.inputs, self._columns.dates
        names = {part.name for part, _ in walk(node) if isinstance(part, Variable)}

        def make() -> dict[str, CrossSection]:
            sections = {}
            for calendar, members in by_calendar(inputs, "modelled").items():
                columns = Columns(inputs, [member.ticker for member in members], names, dates)
                values = Evaluator(columns, self._as_known).value(node, back)
                sections[calendar] = CrossSection(columns.rows.day, values)
            return sections

        return inputs.once(("rank", node, back, self._as_known, dates), make)
