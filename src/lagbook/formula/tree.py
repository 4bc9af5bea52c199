"""A parsed formula, and what can be told from its shape."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from lagbook.errors import InputError, nearest

CALENDAR = ("t", "day_of_year", "weekday")
"""Variables that are known in advance."""

RETURNS = ("ret", "intraday", "overnight", "market")
FEATURES = (
    *(*RETURNS, "hl_range", "rel_volume"),
    *("open", "high", "low", "close", "adj_close", "volume", "dividend", "split"),
)

ALIASES = {f"ret_lag{k}": k for k in range(1, 6)}
"""Columns of `features` that are `ret` so many rows back."""


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Variable:
    name: str
    ticker: str | None = None
    at: int = field(default=0, compare=False)
    """Where it starts in the formula's text."""

    @property
    def in_advance(self) -> bool:
        return self.name in CALENDAR


@dataclass(frozen=True)
class Call:
    """A function or an operator. `rows` is the reach of `lag` and `sma`."""

    function: str
    arguments: tuple["Node", ...]
    rows: int = 0


Node = Number | Variable | Call


@dataclass(frozen=True)
class Term:
    """One column of a regression."""

    name: str
    node: Node

    @property
    def variables(self) -> list[Variable]:
        return [node for node, _ in walk(self.node) if isinstance(node, Variable)]


def walk(node: Node, lag: int = 0) -> Iterator[tuple[Node, int]]:
    """Every node under this one, with the number of rows by which it is lagged at least."""
    yield node, lag
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument, lag + (node.rows if node.function == "lag" else 0))


def error_at(text: str, at: int, message: str) -> InputError:
    """An error that shows the formula with a mark under the place."""
    start = max(0, at - 60)
    shown = "".join(c if c.isprintable() else " " for c in text[start : at + 40])
    return InputError(f"{message}\n  {shown}\n  {' ' * (at - start)}^")


_PRICE = Variable("adj_close")
_LOG_PRICE = Call("log", (_PRICE,))
_LEDGER_TARGETS: dict[Node, str] = {
    Variable("ret"): "return",
    Call("diff", (_LOG_PRICE,)): "return",
    Call("diff", (_PRICE,)): "change",
    _PRICE: "price",
    _LOG_PRICE: "log price",
}


@dataclass(frozen=True)
class Formula:
    text: str
    target: Term
    terms: tuple[Term, ...]
    intercept: bool

    def _nodes(self, *terms: Term) -> list[tuple[Node, int]]:
        return [found for term in terms for found in walk(term.node)]

    @property
    def canonical(self) -> str:
        """The same text for every way to space or abbreviate the formula."""
        right = " + ".join(term.name for term in self.terms) or "1"
        return f"{self.target.name} ~ {right}{'' if self.intercept else ' - 1'}"

    @property
    def names(self) -> list[str]:
        """The rows of the coefficient table."""
        return ["intercept"] * self.intercept + [term.name for term in self.terms]

    @property
    def variables(self) -> list[Variable]:
        return [variable for term in (self.target, *self.terms) for variable in term.variables]

    @property
    def peers(self) -> list[str]:
        return list(dict.fromkeys(v.ticker for v in self.variables if v.ticker is not None))

    @property
    def predictive(self) -> bool:
        """Whether every term is known a row before the target."""
        scaled = any(
            isinstance(node, Call) and node.function == "minmax"
            for node, _ in self._nodes(self.target, *self.terms)
        )
        return not scaled and all(
            lag > 0 or node.in_advance
            for node, lag in self._nodes(*self.terms)
            if isinstance(node, Variable)
        )

    @property
    def forecasts(self) -> str | None:
        """What the target is, if it implies a return: return, change, price or log price."""
        return _LEDGER_TARGETS.get(self.target.node) if self.predictive else None

    @property
    def is_change(self) -> bool:
        """Whether the target is a move, whose naive forecast is zero, and not a level."""
        node = self.target.node
        return (
            node.function == "diff"
            if isinstance(node, Call)
            else getattr(node, "name", "") in RETURNS
        )

    def is_sequential(self, columns: Collection[str]) -> bool:
        """Whether it needs the rows' order or dates, given data with these columns."""
        return any(
            (isinstance(node, Call) and node.function in ("lag", "diff", "sma"))
            or (isinstance(node, Variable) and node.in_advance and node.name not in columns)
            for node, _ in self._nodes(self.target, *self.terms)
        )

    def require_variables(self, known: Collection[str]) -> None:
        choices = [*known, *CALENDAR]
        for variable in self.variables:
            if variable.name not in choices:
                message = f"Unknown variable {variable.name}. {nearest(variable.name, choices)}"
                raise error_at(self.text, variable.at, message)

    def require_tickers(self, known: Collection[str]) -> None:
        for variable in self.variables:
            if variable.ticker is not None and variable.ticker not in known:
                message = f"No prices for {variable.ticker}. {nearest(variable.ticker, known)}"
                raise error_at(self.text, self.text.index("[", variable.at) + 1, message)
