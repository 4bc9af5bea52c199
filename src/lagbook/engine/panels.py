"""The arrays that each model is given, for the night and for a caller's frame alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from lagbook.engine.columns import Columns, DateRange
from lagbook.engine.expressions import Evaluator
from lagbook.engine.inputs import Inputs
from lagbook.formula import Formula, Term, Variable
from lagbook.models.base import Bools, Ints, Model, Panel
from lagbook.sources.calendars import as_days


@dataclass(frozen=True)
class Prepared:
    panel: Panel
    waiting: Bools
    """(rows,) whether a bar of another ticker is due by the row's close, and has not come."""


def read_panels(
    inputs: Inputs,
    tickers: Sequence[str],
    models: Mapping[str, Model],
    horizons: Ints,
    origins: Mapping[str, Ints],
    last: date | None = None,
) -> dict[str, Prepared]:
    """Each model's panel over whole histories. No value depends on which `tickers` come together.

    `origins` are the rows that each model will forecast from, counted within these tickers.
    `last` ends the range that `minmax` scales over.
    """
    formulas = {
        name: model.regression.bind(inputs.catalogue)
        for name, model in models.items()
        if model.regression
    }
    shown = {
        name: [variable for variable in model.variables if variable in inputs.catalogue]
        for name, model in models.items()
    }
    names = {"ret", "adj_close"}.union(*(f.reads for f in formulas.values()), *shown.values())
    dates = DateRange(last=int(as_days(last))) if last else None
    columns = Columns(inputs, tickers, names, dates)
    rows = columns.rows
    timed = any(m.plug_in or m.pooled or m.refit != "daily" for m in models.values())
    plain = Panel(
        rows.offsets,
        rows.columns["ret"],
        rows.columns["adj_close"],
        day=rows.day,
        closes_at=columns.closes_at if timed else None,
        tickers=list(tickers),
    )
    prepared = {}
    for name, model in models.items():
        variables = {each: columns.values(Variable(each), as_known=True) for each in shown[name]}
        panel = replace(plain, variables=variables)
        waiting = columns.waiting(_reading(shown[name], inputs))
        if formula := formulas.get(name):
            panel = _with_formula(panel, columns, formula, model.steps(horizons), origins[name])
            waiting = waiting | columns.waiting(formula)
        prepared[name] = Prepared(panel, waiting)
    return prepared


def _reading(names: Sequence[str], inputs: Inputs) -> Formula:
    """A formula of these variables, since a class that is shown them waits as one would."""
    terms = tuple(Term(name, Variable(name)) for name in names)
    return Formula("", Term("ret", Variable("ret")), terms, True, inputs.catalogue)


def _with_formula(
    panel: Panel, columns: Columns, formula: Formula, steps: int, origins: Ints
) -> Panel:
    """A predictive formula is trained at a row's close, so its target too is as known then."""
    evaluator = Evaluator(columns, as_known=formula.predictive)
    terms = [term.node for term in formula.terms]
    design = evaluator.matrix(terms, back=-1 if formula.predictive else 0)
    target = np.require(evaluator.value(formula.target.node), requirements="W")
    panel = replace(panel, target=target, design=design[:, None])
    if steps == 1 or not terms or not formula.predictive:
        return panel
    ahead = np.empty((len(origins), steps, len(terms)))
    for step in range(steps):
        ahead[:, step] = Evaluator(columns, True, origins).matrix(terms, back=-1 - step)
    return replace(panel, ahead=ahead, ahead_rows=origins)
