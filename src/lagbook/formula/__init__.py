"""Formulas such as `ret ~ lag(ret[MSFT])`, parsed by a closed grammar."""

from lagbook.formula.nodes import Variable
from lagbook.formula.parser import parse
from lagbook.formula.tree import Formula, Term
from lagbook.variables import BUILT_IN as FEATURES

__all__ = ["FEATURES", "Formula", "Term", "Variable", "parse"]
