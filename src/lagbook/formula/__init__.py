"""Formulas such as `ret ~ lag(ret[MSFT])`, parsed by a closed grammar."""

from lagbook.formula.nodes import Variable
from lagbook.formula.parser import parse
from lagbook.formula.tree import Formula, Term

__all__ = ["Formula", "Term", "Variable", "parse"]
