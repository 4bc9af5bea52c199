"""The plane fitted over two terms, in an oblique view with three axes."""

from collections.abc import Callable, Sequence

import numpy as np

from lagbook.models.base import Floats
from lagbook.report.axis import Axis
from lagbook.report.regression import ticks
from lagbook.report.regression.drawing import (
    BOTTOM,
    RIGHT,
    TOP,
    Chart,
    Label,
    apart,
    axis_name,
    margin_for,
    outline,
)

_DEPTH = np.array([84.0, -70.0])
"""How far the back of the box lies from its front, on the page."""
_MESH_LINES = 7


def plane(y: Floats, x: Floats, names: Sequence[str], value: Callable[[Floats], Floats]) -> Chart:
    """`names` are those of the target and the two terms, and `value` gives its height."""
    edges = [np.array([[share, 0], [share, 1]]) for share in np.linspace(0, 1, _MESH_LINES)]
    mesh = [x.min(axis=0) + np.ptp(x, axis=0) * ends for e in edges for ends in (e, e[:, ::-1])]
    up = Axis.over(np.concatenate([y, *map(value, mesh)]), BOTTOM, TOP - _DEPTH[1])
    deep = Axis.over(x[:, 1], 0, 1000)
    left = margin_for(ticks.numbers(up))
    right = RIGHT - _DEPTH[0] - margin_for(ticks.numbers(deep, most_steps=5))
    across = Axis.over(x[:, 0], left, right)

    def seen(style: str, flat_x: object, flat_y: object, depth: object) -> tuple[str, str]:
        """A path whose points are placed on the front of the box, and then moved back."""
        shift = np.multiply.outer(_DEPTH, np.asarray(depth) / deep.end)
        return style, outline(style, shift[0] + np.asarray(flat_x), shift[1] + np.asarray(flat_y))

    def of_rows(style: str, terms: Floats, height: Floats) -> tuple[str, str]:
        return seen(style, across(terms[:, 0]), up(height), deep(terms[:, 1]))

    front_to_back = [0, deep.end, deep.end]
    paths, labels = [], []
    for text, at in apart(ticks.numbers(across)):
        paths.append(seen("line grid", at, [BOTTOM, BOTTOM, up.end], front_to_back))
        labels.append(Label(text, at, BOTTOM + 14, "middle", "x"))
    for text, at in ticks.numbers(up):
        paths.append(seen("line grid", [left, left, right], at, front_to_back))
        labels.append(Label(text, left - 5, at + 3.5, "end", "y"))
    for text, at in ticks.numbers(deep, most_steps=5):
        paths.append(seen("line grid", [right, left, left], [BOTTOM, BOTTOM, up.end], [at] * 3))
        shift = (_DEPTH * at / deep.end).round(1).tolist()
        labels.append(Label(text, right + shift[0] + 9, BOTTOM + shift[1] + 5, "start", "z"))
    corners = [left, left, right, right], [up.end, BOTTOM, BOTTOM, BOTTOM], [0, 0, 0, deep.end]
    paths += [seen("line axes", *corners), of_rows("dots", x, y)]
    paths += [of_rows("line second", ends, value(ends)) for ends in mesh]
    labels += [
        axis_name(f"↑ {names[0]}", 0, 11, "start"),
        axis_name(f"{names[1]} →", (left + right) / 2, BOTTOM + 31, "middle", most=30),
        axis_name(f"{names[2]} ↗", RIGHT + 10, BOTTOM + 14, "end", most=20),
    ]
    return Chart("The fitted plane", paths, labels, {"rows": "dots", "plane": "line second"})
