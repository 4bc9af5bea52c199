"""Formulas such as `ret ~ lag(ret[MSFT])`: parsed by a closed grammar and compiled to SQL."""

from lagbook.formula.compiler import Compiler
from lagbook.formula.parser import parse
from lagbook.formula.tree import CALENDAR, FEATURES, Formula, Term, Variable

__all__ = ["CALENDAR", "FEATURES", "Compiler", "Formula", "Term", "Variable", "parse"]
