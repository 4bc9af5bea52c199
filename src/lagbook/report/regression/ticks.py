"""Round values to mark on an axis, each with its label and position."""

import math

import numpy as np

from lagbook.report.axis import Axis

Ticks = list[tuple[str, float]]
_MOST_DATES = 6
_DATE_STEPS = (
    *(("D", days, "%d %b") for days in (1, 2, 7, 14)),
    *(("M", months, "%b %Y") for months in (1, 2, 3, 6)),
    *(("Y", years, "%Y") for years in (1, 2, 5, 10, 20, 50, 100, 500, 2000)),
)
_ROUND_FROM = {"D": 4, "M": 0, "Y": -1970}
"""NumPy counts from 1970: these are a Monday, a January and the year 0."""


def numbers(axis: Axis, most_steps: int = 7) -> Ticks:
    """With as many digits as it takes to tell them apart."""
    marked = axis.round_values(most_steps)
    step = marked[1][0] - marked[0][0] if len(marked) > 1 else axis.high - axis.low
    largest = max(abs(axis.low), abs(axis.high))
    highest, lowest = (math.floor(math.log10(size * 1.001)) for size in (largest, step))
    plain = highest < 6 and lowest > -7
    form = f"z.{max(-lowest, 0)}f" if plain else f".{max(highest - lowest, 0)}e"
    return [(format(value, form).replace("-", "−") if value else "0", at) for value, at in marked]


def whole_numbers(axis: Axis) -> Ticks:
    return [(f"{value:z.0f}", at) for value, at in axis.round_values(10) if value == round(value)]


def powers_of_ten(axis: Axis) -> Ticks:
    """For an axis of logarithms."""
    powers = range(math.ceil(axis.low), math.floor(axis.high) + 1)
    return [(f"{10.0**power:g}", float(axis(power))) for power in powers[:: len(powers) // 7 + 1]]


def dates(axis: Axis) -> Ticks:
    """For an axis of days since 1970: the first days of years or months, or Mondays, or days."""
    ends = np.array([math.ceil(axis.low), math.floor(axis.high)], "datetime64[D]")
    for unit, step, form in _DATE_STEPS:
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64)
        counts = np.arange(first + (_ROUND_FROM[unit] - first) % step, last + 1, step)
        days = counts.astype(f"datetime64[{unit}]").astype("datetime64[D]")
        days = days[days >= ends[0]]
        if len(days) <= _MOST_DATES:
            return [(day.item().strftime(form), float(axis(day.astype(np.int64)))) for day in days]
    return []
