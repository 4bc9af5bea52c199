"""Targets that are partly known beforehand, such as a sum of days that have mostly passed."""

from lagbook.formula.nodes import MOVING, Call, Node, Variable, calls, walk
from lagbook.variables import PRICES, RETURNS

_BEFORE_CLOSE = {"open", "high", "low"}
_OF_DIFFERENCES = ("diff", "std", "sign", "<", "<=", "==", ">=", ">")
EVERY_HORIZON = 1_000_000
_EMA_SPANS = 3
"""After this many spans, a quarter of a percent of an exponential mean's weight is left."""


def overlap(target: Node) -> int:
    """The longest horizon at which the origin already knows part of the target, or else 0."""
    names = {node.name for node, _ in walk(target) if isinstance(node, Variable)}
    of_prices = names <= set(PRICES)
    # Every later high, low or open starts from the origin's close, which the yardstick never sees.
    if of_prices and names & _BEFORE_CLOSE and _is_level(target):
        return EVERY_HORIZON
    # A move from the origin's own close is wholly to come.
    is_move = of_prices and not calls(target, *MOVING) and not _earlier(target) & _BEFORE_CLOSE
    return max(_reach(target) - is_move, 0)


def _is_level(node: Node) -> bool:
    """Whether it wanders with the prices in it, as a mid price does and a range does not."""
    match node:
        case Variable():
            return True
        case Call("-", (left, right)):
            return _is_level(left) != _is_level(right)
        case Call("/", (left, right)):
            return _is_level(left) and not _is_level(right)
        case Call(function, arguments) if function not in _OF_DIFFERENCES:
            return any(map(_is_level, arguments))
    return False


def _earlier(target: Node) -> set[str]:
    """The variables that it reads on earlier rows."""
    shifted = calls(target, "lag", "diff")
    return {node.name for call in shifted for node, _ in walk(call) if isinstance(node, Variable)}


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
