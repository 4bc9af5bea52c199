"""What a quantity other than the return turned out to be, read as its models read their target."""

from collections.abc import Mapping, Sequence

import numpy as np

from lagbook.engine.columns import Columns
from lagbook.engine.expressions import Evaluator
from lagbook.engine.inputs import Inputs
from lagbook.engine.joins import on_day, taken
from lagbook.formula import Formula, parse
from lagbook.formula.nodes import MOVING, calls
from lagbook.models.base import Floats, Ints

BASES = {
    "price": ("open", "high", "low", "close", "dividend"),
    "adj_close": ("adj_close",),
    "volume": ("volume",),
}
"""The variables that a split or a dividend rescales, in the groups that share a factor."""


def formula_of(inputs: Inputs, quantity: str) -> Formula:
    """Raises an InputError if the quantity reads a variable that the inputs lack."""
    return parse(f"{quantity} ~ 1", inputs.catalogue)


def reads_one_bar(formula: Formula, inputs: Inputs) -> bool:
    """Whether a day's value needs nothing but the ticker's own bar of that day."""
    reaching = calls(formula.target.node, "lag", "diff", "rank", "minmax", *MOVING)
    return not reaching and not formula.peers and formula.reads <= inputs.columns


def actuals(
    inputs: Inputs,
    formula: Formula,
    tickers: Sequence[str],
    series: Ints,
    days: Ints,
    factors: Mapping[str, Floats] | None = None,
) -> Floats:
    """The formula's target for each ticker number and day, or NaN.

    `factors` has, for some of BASES, what each ticker's bars are first to be divided by.
    """
    columns = Columns(inputs, tickers, formula.reads)
    rows = columns.rows
    if not len(rows.day):
        return np.full(len(days), np.nan)
    for basis, factor in (factors or {}).items():
        for name in formula.reads.intersection(BASES[basis]):
            rows.columns[name] = rows.columns[name] / factor[rows.owners]
    values = Evaluator(columns, as_known=True).value(formula.target.node)
    return taken(values, on_day(rows, series, days))
