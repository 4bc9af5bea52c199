"""A parsed formula, and what can be told from its shape."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from lagbook.errors import InputError, nearest
from lagbook.formula.nodes import (
    MOVING,
    Call,
    Node,
    Variable,
    calls,
    identity,
    indispensable,
    walk,
)
from lagbook.variables import BUILT_IN, CALENDAR, RETURNS, Catalogue

ALIASES = {f"ret_lag{k}": k for k in range(1, 6)}
"""Columns of `features` that are `ret` so many rows back."""


@dataclass(frozen=True)
class Term:
    """One column of a regression."""

    name: str
    node: Node
    dummy: bool = False
    """Whether it marks one level of `C()`, which the data need not have."""

    @property
    def identity(self) -> str:
        """The same text for every spelling. A target's can be read as a target again."""
        return identity(self.node)

    @property
    def variables(self) -> list[Variable]:
        return [node for node, _ in walk(self.node) if isinstance(node, Variable)]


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
    catalogue: Catalogue = BUILT_IN

    def bind(self, catalogue: Catalogue) -> "Formula":
        """The formula over these variables, or an InputError that points at an unknown one."""
        from lagbook.formula.parser import parse

        return parse(self.text, catalogue)

    def _calls(self, *functions: str) -> list[Call]:
        return [c for term in (self.target, *self.terms) for c in calls(term.node, *functions)]

    @property
    def canonical(self) -> str:
        """The formula as it is shown: the user's terms, evenly spaced."""
        right = " + ".join(term.name for term in self.terms) or "1"
        return f"{self.target.name} ~ {right}{'' if self.intercept else ' - 1'}"

    @property
    def identity(self) -> str:
        """The same text for every spelling of the formula, in any order of its terms."""
        right = " + ".join(sorted(term.identity for term in self.terms)) or "1"
        return f"{self.target.identity} ~ {right}{'' if self.intercept else ' - 1'}"

    @property
    def names(self) -> list[str]:
        """The rows of the coefficient table."""
        return ["intercept"] * self.intercept + [term.name for term in self.terms]

    @property
    def variables(self) -> list[Variable]:
        return [variable for term in (self.target, *self.terms) for variable in term.variables]

    @property
    def indispensable(self) -> set[Variable]:
        """The variables that `coalesce` gives no stand-in."""
        return {v for term in (self.target, *self.terms) for v in indispensable(term.node)}

    @property
    def reads(self) -> frozenset[str]:
        """The names of the variables that it reads, of any ticker."""
        return frozenset(variable.name for variable in self.variables)

    @property
    def ranked(self) -> frozenset[str]:
        """The names of the variables that `rank` reads from every modelled ticker."""
        inside = (n for rank in self._calls("rank") for n, _ in walk(rank))
        return frozenset(node.name for node in inside if isinstance(node, Variable))

    @property
    def peers(self) -> list[str]:
        return list(dict.fromkeys(v.ticker for v in self.variables if v.ticker is not None))

    @property
    def predictive(self) -> bool:
        """Whether every term is known a row before the target."""
        return not self._calls("minmax") and all(
            lag > 0 or node.in_advance
            for term in self.terms
            for node, lag in walk(term.node)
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

    def without_absent_levels(self, occurs: Iterable[bool]) -> "Formula":
        """Without the dummies of levels that the data lack. `occurs` answers for each term."""
        pairs = zip(self.terms, occurs, strict=True)
        return replace(self, terms=tuple(term for term, seen in pairs if seen or not term.dummy))

    def is_sequential(self, columns: Collection[str]) -> bool:
        """Whether it needs the rows' order or dates, given data with these columns."""
        dated = self.reads.intersection(CALENDAR).difference(columns)
        return bool(dated or self._calls("lag", "diff", "rank", *MOVING))

    def require_variables(self, known: Iterable[str]) -> None:
        choices = list(known)
        for variable in self.variables:
            if variable.name not in choices:
                message = f"Unknown variable {variable.name}. {nearest(variable.name, choices)}"
                raise error_at(self.text, variable.at, message)

    def require_tickers(self, known: Collection[str]) -> None:
        for variable in self.variables:
            if variable.ticker is not None and variable.ticker not in known:
                message = f"No prices for {variable.ticker}. {nearest(variable.ticker, known)}"
                raise error_at(self.text, self.text.index("[", variable.at) + 1, message)
