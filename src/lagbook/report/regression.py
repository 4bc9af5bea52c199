"""A regression as HTML: tables for a notebook, and a page with charts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lagbook.formula import Formula
from lagbook.models.base import Floats, Ints
from lagbook.models.question import Answer, Options, Sample, solve
from lagbook.report.charts import Axis
from lagbook.report.pages import render
from lagbook.report.regression_tables import blocks, heading, notes, number

MOST_POINTS = 3000
Mark = tuple[str, Floats, Floats]
"""A style (`line` or `dots`, and perhaps `second`), and its x and y."""


@dataclass(frozen=True)
class Chart:
    title: str
    paths: list[tuple[str, str]]
    x_ticks: list[tuple[str, float]]
    y_ticks: list[tuple[str, float]]


def _chart(title: str, marks: list[Mark], *, dated: bool = False, axes: bool = True) -> Chart:
    x = Axis.over(np.concatenate([mark[1] for mark in marks]), 52, 400)
    y = Axis.over(np.concatenate([mark[2] for mark in marks]), 220, 4)
    paths = []
    for style, across, up in marks:
        every = len(across) // MOST_POINTS + 1
        points = [f"{a},{b}" for a, b in zip(x(across[::every]), y(up[::every]), strict=True)]
        paths.append(
            (
                style,
                "M" + "L".join(points) if "line" in style else "".join(f"M{p}h0" for p in points),
            )
        )
    x_ticks = [
        (str(np.datetime64(int(v), "D")) if dated else number(v, 5), at) for v, at in x.ticks
    ]
    y_ticks = [(number(v, 5), at) for v, at in y.ticks]
    return Chart(title, paths, x_ticks * axes, y_ticks * axes)


def fragment(result: dict[str, Any]) -> str:
    return render(
        "regression_tables", heading=heading(result), blocks=blocks(result), notes=notes(result)
    )


def page(
    result: dict[str, Any],
    formula: Formula,
    options: Options,
    sample: Sample,
    fit: Answer,
    day: Ints | None,
) -> str:
    rows = sample.in_fit & sample.complete
    y, x, fitted = sample.y[rows], sample.x[rows], fit.predict(sample.x[rows])
    when, dated = (
        (np.arange(len(rows)) if day is None else day)[rows].astype(float),
        day is not None,
    )
    charts = [
        _chart(
            "Actual (blue) and fitted (orange)",
            [("line", when, y), ("line second", when, fitted)],
            dated=dated,
        ),
        _chart(
            "Actual (up) against fitted (across)",
            [("dots", fitted, y), ("line second", np.sort(fitted), np.sort(fitted))],
        ),
        _chart(
            "Residuals",
            [("dots", when, y - fitted), ("line second", when[[0, -1]], np.zeros(2))],
            dated=dated,
        ),
    ]
    names = [term.name for term in formula.terms]
    if names and all(
        name.rpartition("^")[0].strip("()") == names[0].strip("()") for name in names[1:]
    ):
        order = np.argsort(x[:, 0])
        marks = [("dots", x[:, 0], y), ("line second", x[order, 0], fitted[order])]
        charts.append(
            _chart(
                f"The fitted line: {formula.target.name} (up) against {names[0]} (across)", marks
            )
        )
    elif len(names) == 2:
        title = f"The fitted plane over {names[0]} (across) and {names[1]} (into the page)"
        charts.append(_chart(title, _plane(y, x, fit), axes=False))
    if subsets := result.get("subsets"):
        size, r2 = (np.array([subset[key] for subset in subsets], float) for key in ("size", "r2"))
        best = np.array([r2[size == count].max() for count in np.unique(size)])
        charts.append(
            _chart(
                "R² of each subset, by its number of terms",
                [("dots", size, r2), ("line second", np.unique(size), best)],
            )
        )
    if options.method != "ols" and names:
        charts.append(
            _chart(
                "The penalty path: standardised slopes against log₁₀ λ",
                _path(result, formula, options, y, x),
            )
        )

    parts = (
        f"{c['estimate']:+.5g} {c['term']}".removesuffix(" intercept")
        for c in result["coefficients"]
        if abs(c["estimate"]) > 0
    )
    equation = " ".join(f"{part[0].replace('-', '−')} {part[1:]}" for part in parts).removeprefix(
        "+ "
    )
    return render(
        "regression",
        heading=heading(result),
        blocks=blocks(result),
        notes=notes(result),
        equation=f"{formula.target.name} = {equation or 0}",
        charts=charts,
    )


def _plane(y: Floats, x: Floats, fit: Answer) -> list[Mark]:
    """The rows and a mesh of the plane, in an oblique view."""
    low, span = x.min(axis=0), np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)

    def view(style: str, at: Floats, height: Floats) -> Mark:
        across, deep = ((at - low) / span).T
        return style, across + 0.45 * deep, (height - y.min()) / np.ptp(y) + 0.4 * deep

    edges = [np.array([[s, 0], [s, 1]]) for s in np.linspace(0, 1, 7)]
    mesh = [low + span * ends for edge in edges for ends in (edge, edge[:, ::-1])]
    return [view("dots", x, y), *(view("line second", ends, fit.predict(ends)) for ends in mesh)]


def _path(
    result: dict[str, Any], formula: Formula, options: Options, y: Floats, x: Floats
) -> list[Mark]:
    asked = [
        one["penalty"] for one in result.get("penalties", [result["fit"]]) if one["penalty"] > 0
    ]
    top = y.std() if options.method == "lasso" else 100.0  # here the slopes are all but gone
    grid = np.geomspace(min([top / 1e4, *asked]), max([top, *asked]), 40)
    direct = options.model_copy(update={"solver": "direct"})
    slopes = np.array([solve(formula, y, x, direct, float(p)).beta[0, 1:] for p in grid]) * x.std(
        axis=0
    )
    ends = np.array([slopes.min(), slopes.max()])
    return [
        *(("line", np.log10(grid), path) for path in slopes.T),
        *(("line second", np.log10([p, p]), ends) for p in asked),
    ]
