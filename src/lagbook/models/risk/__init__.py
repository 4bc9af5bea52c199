"""A portfolio's value and risk, arrays in and arrays out. docs/portfolios.md has the method."""

from lagbook.models.risk.book import Book
from lagbook.models.risk.simulation import MEASURES, Risk, simulate

__all__ = ["MEASURES", "Book", "Risk", "simulate"]
