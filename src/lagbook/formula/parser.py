"""Formula text to a tree. Nothing in the text is ever evaluated.

formula    = atom "~" term {"+" term | "-" "1"}
term       = atom | lags(x, p) | poly(x, d) | fourier(x, k) | C(name) | "1" | "0"
atom       = name ["[" ticker "]"] | function "(" arithmetic ["," whole number] ")"
           | "coalesce(" arithmetic "," arithmetic {"," arithmetic} ")"
arithmetic = atoms and numbers, with + - * / ^ < > == and brackets
"""

import math
import re
from functools import lru_cache
from typing import NoReturn

from lagbook.errors import InputError, nearest
from lagbook.formula.nodes import MOVING, Call, Node, Number, Variable
from lagbook.formula.tree import ALIASES, Formula, Term, error_at
from lagbook.variables import BUILT_IN, Catalogue, Known

MAX_LENGTH = 10_000
MAX_DEPTH = 20
MAX_TERMS = 250

_SPACE = re.compile(r"\s*")
_NAME = re.compile(r"([^\W\d][\w.]*)|`([^`]+)`")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_TICKER = re.compile(r"\"([^\"]+)\"|'([^']+)'|([\w.^=&-]+)")

_PLAIN = ("diff", "log", "abs", "sqrt", "exp", "sign", "minmax", "rank", "I", "C")
_COUNTED = dict.fromkeys(("lag", *MOVING), 2500) | {"lags": MAX_TERMS, "poly": 20, "fourier": 50}
"""Functions whose second argument is a whole number, and the largest allowed."""
_SEVERAL = ("lags", "poly", "fourier", "C")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LEVELS = {"weekday": dict(enumerate(_WEEKDAYS)), "month": dict(enumerate(_MONTHS, 1))}
_PRECEDENCE = (("==", "<=", ">=", "<", ">"), ("+", "-"), ("*", "/"))
_DAYS_IN_YEAR = 365.25


@lru_cache(maxsize=256)
def parse(text: str, catalogue: Catalogue | None = None) -> Formula:
    """Read a formula, or raise an InputError that points at the place.

    Without a catalogue any name passes as a variable, to be checked when the formula is bound.
    """
    formula = _Parser(text, catalogue or BUILT_IN).formula()
    if catalogue is not None:
        formula.require_variables(catalogue)
        if objection := catalogue.objection(formula.reads, to_forecast=formula.predictive):
            raise InputError(objection)
    return formula


def _lag(term: Term, rows: int) -> Term:
    name = f"lag({term.name})" if rows == 1 else f"lag({term.name}, {rows})"
    return Term(name, Call("lag", (term.node,), rows))


def _expand(function: str, x: Term, count: int) -> list[Term]:
    steps = range(1, count + 1)
    if function == "lags":
        return [_lag(x, k) for k in steps]
    if function == "poly":
        base = f"({x.name})" if " " in x.name and not x.name.endswith(")") else x.name
        return [x] + [Term(f"{base}^{k}", Call("^", (x.node, Number(k)))) for k in steps[1:]]
    angles = {k: Call("*", (x.node, Number(2 * math.pi * k / _DAYS_IN_YEAR))) for k in steps}
    return [
        Term(f"{wave}{k}({x.name})", Call(wave, (angle,)))
        for k, angle in angles.items()
        for wave in ("sin", "cos")
    ]


def _dummies(x: Term) -> list[Term]:
    return [
        Term(f"C({x.name})[{label}]", Call("==", (x.node, Number(level))), dummy=True)
        for level, label in _LEVELS[x.name].items()
    ]


class _Parser:
    def __init__(self, text: str, catalogue: Catalogue) -> None:
        self.text, self.catalogue = text, catalogue
        self.reach = {entry.name: entry.reach for entry in catalogue.entries}
        self.in_advance = {e.name for e in catalogue.entries if e.known == Known.IN_ADVANCE}
        self.at = 0
        self.skip(0)

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        raise error_at(self.text, self.at if at is None else at, message)

    def skip(self, length: int) -> None:
        space = _SPACE.match(self.text, self.at + length)
        assert space is not None
        self.at = space.end()

    def take(self, *symbols: str) -> str | None:
        for symbol in symbols:
            if self.text.startswith(symbol, self.at):
                self.skip(len(symbol))
                return symbol
        return None

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.at)
        if found is None:
            return None
        self.skip(len(found[0]))
        return found[found.lastindex or 0]

    def expect(self, symbol: str, why: str) -> None:
        if not self.take(symbol):
            self.fail(f"Expected {symbol} here, {why}.")

    def formula(self) -> Formula:
        if len(self.text) > MAX_LENGTH:
            self.fail(f"A formula can have {MAX_LENGTH:,} characters at most.", MAX_LENGTH)
        (target,) = self.atom(depth=1)
        self.expect("~", "as in ret ~ lag(ret)")
        terms: dict[str, Term] = {}
        first_levels: list[str] = []
        intercept = True
        sign: str | None = self.take("-") or "+"
        while sign:
            start = self.at
            number = self.match(_NUMBER)
            if (sign, number) in (("-", "1"), ("+", "0")):
                intercept = False
            elif sign == "-" or number not in (None, "1"):
                self.fail("Arithmetic goes inside I(), as in I(high - low).", start)
            elif number is None:
                added = self.atom(depth=0)
                for term in added:
                    terms.setdefault(term.identity, term)
                if added[0].dummy and added[0].identity not in first_levels:
                    first_levels.append(added[0].identity)
            if target.identity in terms:
                self.fail(f"{target.name} is the target, so it cannot also be a term.", start)
            if len(terms) > MAX_TERMS:
                self.fail(f"A formula can have {MAX_TERMS} terms at most.", start)
            sign = self.take("+", "-")
        if self.at < len(self.text):
            self.fail("Expected + or the end here. Arithmetic goes inside I(), as in I(a * b).")
        if not terms and not intercept:
            self.fail("Nothing is left to fit. Add a term or keep the intercept.")
        # The intercept stands for each first level. Without one, one set keeps all its levels.
        for level in sorted(first_levels)[0 if intercept else 1 :]:
            del terms[level]
        return Formula(self.text, target, tuple(terms.values()), intercept, self.catalogue)

    def atom(self, depth: int) -> list[Term]:
        start = self.at
        name = self.match(_NAME)
        if name is None:
            self.fail("Expected a variable or a function here, such as ret or lag(ret).")
        if self.take("("):
            return self.call(name, start, depth)
        ticker = None
        if self.take("["):
            ticker = self.match(_TICKER)
            if ticker is None:
                self.fail('Expected a ticker here, as in ret[MSFT] or ret["BRK-B"].')
            self.expect("]", "to close the ticker")
        node: Node = Variable(name, ticker, start, name in self.in_advance, self.reach.get(name, 0))
        if name in ALIASES and name not in self.catalogue:
            node = Call("lag", (Variable("ret", ticker, start),), ALIASES[name])
        return [Term(name if ticker is None else f"{name}[{ticker}]", node)]

    def call(self, function: str, start: int, depth: int) -> list[Term]:
        if function == "coalesce":
            return [self.coalesce(depth + 1)]
        if function not in _PLAIN and function not in _COUNTED:
            hint = nearest(function, [*_COUNTED, *_PLAIN, "coalesce"])
            self.fail(f"Unknown function {function}. {hint}", start)
        if function in _SEVERAL and depth:
            self.fail(f"{function}() makes several terms, so it stands alone, right of ~.", start)
        x = self.arithmetic(depth + 1)
        count = self.count(function) if function in _COUNTED else 0
        self.expect(")", f"to close {function}(")
        if function == "C":
            if x.name not in _LEVELS:
                self.fail("C() takes weekday or month. For another, write I(x == 1).", start)
            return _dummies(x)
        if function in _SEVERAL:
            return _expand(function, x, count)
        if function == "lag":
            return [_lag(x, count)]
        name = f"{function}({x.name}, {count})" if count else f"{function}({x.name})"
        return [Term(name, x.node if function == "I" else Call(function, (x.node,), count))]

    def coalesce(self, depth: int) -> Term:
        choices = [self.arithmetic(depth)]
        while self.take(","):
            choices.append(self.arithmetic(depth))
        if len(choices) == 1:
            self.fail("coalesce() needs a stand-in too, as in coalesce(x, 0).")
        self.expect(")", "to close coalesce(")
        name = f"coalesce({', '.join(choice.name for choice in choices)})"
        return Term(name, Call("coalesce", tuple(choice.node for choice in choices)))

    def count(self, function: str) -> int:
        if not self.take(","):
            if function == "lag":
                return 1
            self.fail(f"{function}() needs a number too, as in {function}(x, 3).")
        if self.take("k", "p", "n", "d"):
            self.expect("=", "before the number")
        start, least, most = self.at, 2 if function == "std" else 1, _COUNTED[function]
        number = float(self.match(_NUMBER) or 0)
        if not (least <= number <= most and number.is_integer()):
            self.fail(f"{function}() needs a whole number from {least} to {most} here.", start)
        return int(number)

    def arithmetic(self, depth: int, level: int = 0) -> Term:
        if level == len(_PRECEDENCE):
            return self.power(depth)
        left = self.arithmetic(depth, level + 1)
        while operator := self.take(*_PRECEDENCE[level]):
            depth += 1
            right = self.arithmetic(depth, level + 1)
            left = Term(
                f"{left.name} {operator} {right.name}", Call(operator, (left.node, right.node))
            )
        return left

    def power(self, depth: int) -> Term:
        if depth > MAX_DEPTH:
            self.fail(f"A term can nest {MAX_DEPTH} functions and operators at most.")
        start = self.at
        if self.take("-"):
            inner = self.power(depth + 1)
            return Term(f"-{inner.name}", Call("-", (Number(0), inner.node)))
        if self.take("("):
            inner = self.arithmetic(depth + 1)
            self.expect(")", "to close the bracket")
            base = Term(f"({inner.name})", inner.node)
        elif number := self.match(_NUMBER):
            if not math.isfinite(float(number)):
                self.fail("This number is too large.", start)
            base = Term(number, Number(float(number)))
        else:
            (base,) = self.atom(depth)
        if not self.take("^", "**"):
            return base
        exponent = self.power(depth + 1)
        return Term(f"{base.name}^{exponent.name}", Call("^", (base.node, exponent.node)))
