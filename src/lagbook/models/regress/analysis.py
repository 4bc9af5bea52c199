"""Everything that one call of `regress` works out for one set of rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lagbook.formula import Formula
from lagbook.models.base import Floats
from lagbook.models.regress.hold_out import HoldOut
from lagbook.models.regress.least_squares import fit_equations
from lagbook.models.regress.one_series import fit_one_series
from lagbook.models.regress.options import Options
from lagbook.models.regress.sample import Equation, Sample
from lagbook.models.regress.subsets import all_subsets
from lagbook.models.tables import Table


@dataclass(frozen=True)
class Analysis:
    formula: Formula
    options: Options
    sample: Sample
    equations: list[Equation]
    """One for each penalty, or the one fit."""
    values: Floats
    """The first equation's value on every row of the sample."""
    hold_out: HoldOut | None
    tests: list[dict[str, Any]]
    """Each equation's measures on the hold-out, if there is one."""
    subsets: Table | None

    @property
    def fit(self) -> dict[str, Any]:
        return self.equations[0].fit


def analyse(formula: Formula, sample: Sample, options: Options, about: dict[str, Any]) -> Analysis:
    """`about` has the caller's facts about the rows, which join each fit's own."""
    equations = (
        [fit_one_series(formula, sample, options)]
        if options.kind
        else fit_equations(formula, sample, options)
    )
    named = {"formula": formula.canonical, "explanatory": not formula.predictive}
    equations = [
        replace(one, fit=named | one.fit | about | sample.dates(one.rows)) for one in equations
    ]

    values = equations[0].predict(sample.y, sample.x)
    hold_out, tests, subsets = None, [], None
    if sample.in_test is not None:
        hold_out = HoldOut.of(formula, sample, sample.complete & np.isfinite(values))
        tests = [
            hold_out.measures(equation.predict(sample.y, sample.x)[hold_out.rows])
            for equation in equations
        ]
    if options.subsets:
        held_out = (hold_out.actual, sample.x[hold_out.rows]) if hold_out else None
        names, rows = [term.name for term in formula.terms], sample.used
        subsets = all_subsets(names, sample.y[rows], sample.x[rows], formula.intercept, held_out)
    return Analysis(formula, options, sample, equations, values, hold_out, tests, subsets)
