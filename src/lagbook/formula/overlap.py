"""Targets that are partly known beforehand, such as a sum of days that have mostly passed."""

from lagbook.formula.nodes import MOVING, Call, Node, Variable, calls, walk
from lagbook.variables import RETURNS

PRICES = ("open", "high", "low", "close", "adj_close")
_EMA_SPANS = 3
"""After this many spans, a quarter of a percent of an exponential mean's weight is left."""


def overlap(target: Node) -> int:
    """The longest horizon at which the origin already knows part of the target, or else 0."""
    names = {node.name for node, _ in walk(target) if isinstance(node, Variable)}
    # A move from the origin's own price is wholly to come.
    is_move = names <= set(PRICES) and not calls(target, *MOVING)
    return max(_reach(target) - is_move, 0)


def _reach(node: Node) -> int:
    """How many rows back it reads."""
    match node:
        case Variable(reach=rows):
            return rows
        case Call("/", (Variable(name), _)) if name in RETURNS:
            return 0  # a known scale says nothing of a return's sign
        case Call(function, arguments, rows):
            back = {"lag": rows, "diff": 1, "ema": _EMA_SPANS * (rows - 1)}
            return back.get(function, max(rows - 1, 0)) + max(map(_reach, arguments))
    return 0
