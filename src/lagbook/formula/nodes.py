"""The parts of an expression, and the one spelling of each that identifies it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

MOVING = ("sma", "sum", "std", "min", "max", "ema")
"""The functions of a ticker's last so many rows."""


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Variable:
    name: str
    ticker: str | None = None
    at: int = field(default=0, compare=False)
    """Where it starts in the formula's text."""
    in_advance: bool = field(default=False, compare=False)
    reach: int = field(default=0, compare=False)
    """How many earlier rows its own definition reads."""


@dataclass(frozen=True)
class Call:
    """A function or an operator. `rows` is the reach of `lag` and of the moving windows."""

    function: str
    arguments: tuple["Node", ...]
    rows: int = 0


Node = Number | Variable | Call


def walk(node: Node, lag: int = 0) -> Iterator[tuple[Node, int]]:
    """Every node under this one, with the number of rows by which it is lagged at least."""
    yield node, lag
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument, lag + (node.rows if node.function == "lag" else 0))


def calls(node: Node, *functions: str) -> list[Call]:
    """The calls of these functions under a node, itself included."""
    return [n for n, _ in walk(node) if isinstance(n, Call) and n.function in functions]


def indispensable(node: Node) -> set[Variable]:
    """The variables under a node that have no stand-in for a missing value."""
    if not isinstance(node, Call):
        return {node} if isinstance(node, Variable) else set()
    arguments = node.arguments[-1:] if node.function == "coalesce" else node.arguments
    return {variable for argument in arguments for variable in indispensable(argument)}


def identity(node: Node) -> str:
    """The same text for every spelling of an expression.

    Specs are hashed from it, so the text of an expression must never change.
    """
    text = _spelt(_lags_inside(node, 0))
    return f"I{text}" if text.startswith("(") else text


def _lags_inside(node: Node, lag: int) -> Node:
    """`lag(log(lag(x)))` as `log(lag(x, 2))`."""
    if isinstance(node, Number):
        return node
    if isinstance(node, Call):
        if node.function == "lag":
            return _lags_inside(node.arguments[0], lag + node.rows)
        passed = 0 if node.function in ("rank", "minmax", "coalesce") else lag
        node = replace(node, arguments=tuple(_lags_inside(x, passed) for x in node.arguments))
        lag -= passed
    return Call("lag", (node,), lag) if lag else node


def _spelt(node: Node) -> str:
    if isinstance(node, Number):
        return repr(float(node.value)).removesuffix(".0")
    if isinstance(node, Variable):
        name = node.name if node.name.isidentifier() else f"`{node.name}`"
        if node.ticker is None:
            return name
        return f"{name}[{node.ticker if node.ticker.isalnum() else repr(node.ticker)}]"
    function, parts = node.function, [_spelt(x) for x in node.arguments]
    if function == "coalesce":
        return f"coalesce({', '.join(parts)})"
    if len(parts) == 1:
        inner = parts[0][1:-1] if parts[0].startswith("(") else parts[0]
        counted = node.rows > 1 or function in MOVING
        return f"{function}({inner}, {node.rows})" if counted else f"{function}({inner})"
    if function in ("+", "*", "=="):
        parts.sort()
    elif function in (">", ">="):
        function, parts = function.replace(">", "<"), parts[::-1]
    return f"({parts[0]} {function} {parts[1]})"
