"""Charts as SVG paths and labels. Every row is drawn, and marks that coincide are merged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lagbook.models.base import Floats
from lagbook.report.axis import Axis
from lagbook.report.regression import ticks

WIDTH, HEIGHT = 420, 270
TOP, RIGHT, BOTTOM = 20, 408, 234
_LETTER = 6.2
"""The width of a character of a label."""
_MANY = 4000
"""From this many points on, those that cannot be told apart are drawn once."""


class Mark(NamedTuple):
    style: str
    """`line` or `dots`, and perhaps a colour, as in regression.css."""
    x: Floats
    y: Floats
    name: str = ""
    """What the legend calls it."""


class Label(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str
    style: str


@dataclass(frozen=True)
class Chart:
    title: str
    paths: list[tuple[str, str]]
    """Each one's style and outline."""
    labels: list[Label]
    legend: dict[str, str]
    """The style of each name."""


def plot(
    title: str,
    marks: Sequence[Mark],
    across: str,
    up: str,
    x_ticks: Callable[[Axis], ticks.Ticks] = ticks.numbers,
) -> Chart:
    """`across` and `up` name the axes."""
    y = Axis.over(np.concatenate([mark.y for mark in marks]), BOTTOM, TOP)
    y_ticks = ticks.numbers(y, most_steps=9)
    left = margin_for(y_ticks)
    x = Axis.over(np.concatenate([mark.x for mark in marks]), left, RIGHT)
    marked = apart(x_ticks(x))
    grid = [f"M{at},{TOP}V{BOTTOM}" for _, at in marked]
    grid += [f"M{left},{at}H{RIGHT}" for _, at in y_ticks]
    labels = [Label(text, at, BOTTOM + 14, "middle", "x") for text, at in marked]
    labels += [Label(text, left - 5, at + 3.5, "end", "y") for text, at in y_ticks]
    labels += [axis_name(up, 0, 11, "start"), axis_name(across, RIGHT, BOTTOM + 31, "end")]
    paths = [(mark.style, outline(mark.style, x(mark.x), y(mark.y))) for mark in marks]
    legend = {mark.name: mark.style for mark in marks if mark.name}
    return Chart(title, [("grid", "".join(grid)), *paths], labels, legend)


def apart(x_ticks: ticks.Ticks) -> ticks.Ticks:
    """Every tick, or every second or third, so that no two labels touch."""
    if len(x_ticks) < 2:
        return x_ticks
    return x_ticks[:: math.ceil(margin_for(x_ticks) / (x_ticks[1][1] - x_ticks[0][1]))]


def margin_for(marked: ticks.Ticks) -> int:
    """The room that the widest label needs."""
    return round(_LETTER * max(len(text) for text, _ in marked)) + 6


def axis_name(text: str, x: float, y: float, anchor: str, most: int = 60) -> Label:
    return Label(text if len(text) <= most else f"{text[: most - 1]}…", x, y, anchor, "name")


def outline(style: str, x: Floats, y: Floats) -> str:
    """The path through or of some points, which are in the chart's coordinates."""
    is_line = "line" in style
    if len(x) > _MANY:
        cells = np.round(x * 2 / 3) * HEIGHT + np.round(y * 2 / 3)
        kept = _extremes(x, y) if is_line else np.unique(cells, return_index=True)[1]
        x, y = x[kept], y[kept]
    points = [f"{across:.1f},{up:.1f}" for across, up in zip(x.tolist(), y.tolist(), strict=True)]
    return "M" + "L".join(points) if is_line else "".join(f"M{point}h0" for point in points)


def _extremes(x: Floats, y: Floats) -> np.ndarray:
    """The first, last, lowest and highest point of each narrow column, of a line from the left."""
    column = np.round(x * 2)
    ends = np.flatnonzero(np.diff(column, append=np.inf))
    starts, by_height = np.append(0, ends[:-1] + 1), np.lexsort((y, column))
    return np.unique([starts, ends, by_height[starts], by_height[ends]])
