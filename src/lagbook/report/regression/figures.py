"""The charts on a regression's page."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lagbook.formula.nodes import Call, Number
from lagbook.models.base import Bools, Floats
from lagbook.models.regress.analysis import Analysis
from lagbook.models.regress.least_squares import solve
from lagbook.report.regression import ticks
from lagbook.report.regression.drawing import Chart, Mark, plot
from lagbook.report.regression.plane import plane
from lagbook.report.regression.tables import number

COLOURS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "first")
_CURVE_POINTS = 200
_PATH_POINTS = 60


def charts(analysis: Analysis) -> list[Chart]:
    found = [*_hold_out(analysis), *_over_the_terms(analysis)]
    if analysis.options.method != "ols" and analysis.formula.terms:
        found.append(_penalty_path(analysis))
    if analysis.subsets is not None:
        found.append(_subsets(analysis.subsets["size"], analysis.subsets["r2"]))
    return [*found, *_fit(analysis)]


def _titled(analysis: Analysis, title: str) -> str:
    several = len(analysis.equations) > 1
    return f"{title}, at λ = {number(analysis.fit['penalty'], 4)}" if several else title


def _over_time(analysis: Analysis, title: str, marks: list[Mark], up: str) -> Chart:
    dated = analysis.sample.day is not None
    across, marked = ("date", ticks.dates) if dated else ("row", ticks.whole_numbers)
    return plot(_titled(analysis, title), marks, across, up, marked)


def _times(analysis: Analysis, rows: Bools) -> Floats:
    day = analysis.sample.day
    return (np.flatnonzero(rows) if day is None else day[rows]).astype(float)


def _beside_the_actual(analysis: Analysis, rows: Bools, name: str, part: str) -> Iterator[Chart]:
    """The equation's values on some rows, where they are called `name`."""
    when, actual, values = _times(analysis, rows), analysis.sample.y[rows], analysis.values[rows]
    target = analysis.formula.target.name
    style = "line" if (np.diff(when) > 0).all() and len(when) > 1 else "dots"
    marks = [Mark(style, when, actual, "actual"), Mark(f"{style} second", when, values, name)]
    yield _over_time(analysis, f"{part}: {name} and actual", marks, target)
    ends = np.array([values.min(), values.max()])
    marks = [Mark("dots", values, actual), Mark("line second", ends, ends, f"actual = {name}")]
    yield plot(_titled(analysis, f"{part}: actual against {name}"), marks, name, f"actual {target}")


def _fit(analysis: Analysis) -> Iterator[Chart]:
    rows = analysis.equations[0].rows
    yield from _beside_the_actual(analysis, rows, "fitted", "The fit")
    when, residuals = _times(analysis, rows), (analysis.sample.y - analysis.values)[rows]
    marks = [Mark("dots", when, residuals), _zero_line(when)]
    yield _over_time(analysis, "Residuals", marks, "actual − fitted")


def _zero_line(x: Floats) -> Mark:
    return Mark("line axes", np.array([x.min(), x.max()]), np.zeros(2))


def _hold_out(analysis: Analysis) -> Iterator[Chart]:
    if (test := analysis.hold_out) is None:
        return
    yield from _beside_the_actual(analysis, test.rows, "forecast", "Hold-out")
    days, gains = test.gains(analysis.values[test.rows])
    when = days.astype(float)
    marks = [_zero_line(when), Mark("line", when, gains.cumsum())]
    yield _over_time(analysis, "Hold-out: gain over naive", marks, "squared error saved so far")


def _over_the_terms(analysis: Analysis) -> Iterator[Chart]:
    """The curve over one variable and its powers, or the plane over two terms."""
    formula, sample, equations = analysis.formula, analysis.sample, analysis.equations
    if analysis.options.kind or not formula.terms:
        return
    y, x = sample.y[sample.used], sample.x[sample.used]
    names = [formula.target.name, *(term.name for term in formula.terms)]
    if powers := _powers(analysis):
        grid = np.linspace(x[:, 0].min(), x[:, 0].max(), _CURVE_POINTS)
        marks = [Mark("dots", x[:, 0], y)]
        for colour, equation in zip(COLOURS, equations, strict=False):
            name = f"λ = {number(equation.fit['penalty'], 4)}" * (len(equations) > 1)
            curve = equation.predict(grid, grid[:, None] ** np.array(powers))
            marks.append(Mark(f"line {colour}", grid, curve, name))
        which = "each λ" if len(equations) <= len(COLOURS) else f"the first {len(COLOURS)} λ"
        title = f"The fitted curve for {which}" if len(equations) > 1 else "The fitted line"
        yield plot(title, marks, names[1], names[0])
    elif len(formula.terms) == 2:
        chart = plane(y, x, names, partial(equations[0].predict, y))
        yield replace(chart, title=_titled(analysis, chart.title))


def _powers(analysis: Analysis) -> list[float]:
    """Each term's power of the first, or nothing if some term is no such power."""
    first, *others = (term.node for term in analysis.formula.terms)
    powers = [1.0]
    for node in others:
        match node:
            case Call("^", (base, Number(power))) if base == first and power > 0:
                powers.append(power)
            case _:
                return []
    return powers


def _subsets(size: Floats, r2: Floats) -> Chart:
    sizes = np.unique(size)
    best = np.array([r2[size == count].max() for count in sizes])
    marks = [Mark("dots", size, r2), Mark("line second", sizes, best, "the best of each size")]
    return plot("R² of each subset", marks, "number of terms", "R²", ticks.whole_numbers)


def _penalty_path(analysis: Analysis) -> Chart:
    """The terms that last longest, or under ridge stay largest, are named."""
    formula, sample, options = analysis.formula, analysis.sample, analysis.options
    y, x = sample.y[sample.used], sample.x[sample.used]
    asked = [one.fit["penalty"] for one in analysis.equations if one.fit["penalty"] > 0]
    top = y.std() if options.method == "lasso" else 100.0  # here the slopes are all but gone
    lowest = min(top / 100, min(asked) / 3) if asked else top / 1e4
    grid = np.geomspace(lowest, max([top, *asked]), _PATH_POINTS)
    direct = options.model_copy(update={"solver": "direct"})
    estimates = np.array([solve(formula, y, x, direct, float(p)).estimate[0] for p in grid])
    slopes = np.nan_to_num(estimates[:, formula.intercept :]) * x.std(axis=0)

    ranked = np.lexsort((-np.abs(slopes).sum(axis=0), -np.count_nonzero(slopes, axis=0)))
    named, others = ranked[: len(COLOURS)], ranked[len(COLOURS) :]
    across, ends = np.log10(grid), np.array([slopes.min(), slopes.max()])
    marks = [Mark("line faint", across, slopes[:, at], f"{len(others)} others") for at in others]
    marks += [Mark("line axes dashed", np.log10([p, p]), ends, "λ fitted") for p in asked]
    marks += [
        Mark(f"line {colour}", across, slopes[:, at], formula.terms[at].name)
        for colour, at in zip(COLOURS, named, strict=False)
    ]
    return plot("The penalty path", marks, "λ", "standardised slope", ticks.powers_of_ten)
