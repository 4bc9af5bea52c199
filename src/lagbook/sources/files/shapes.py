"""What the numbers in a file's first rows show of columns whose names say nothing."""

from contextlib import suppress
from itertools import combinations, pairwise
from math import log
from statistics import median

from lagbook.sources.files.layout import Fields, Head
from lagbook.sources.files.numbers import is_number, number

Numbers = dict[int, list[float]]  # column → its value in each row

MAX_FIELDS = 14  # a wider table holds many tickers, and not the fields of one
FEW_ROWS = 15  # fewer show little of how two columns move


def numbers_in(rows: Head, columns: list[int]) -> Numbers:
    """The columns that hold numbers, over the rows that have them all. Either mark may serve."""
    columns = [i for i in columns if any(i < len(row) and is_number(row[i]) for row in rows[:5])]
    readings: list[list[list[float]]] = [[], []]
    for mark, parsed in zip(".,", readings, strict=True):
        for row in rows:
            with suppress(ValueError, IndexError):
                values = [number(row[i], mark, "volume") for i in columns]
                if None not in values:
                    parsed.append([value or 0.0 for value in values])
    return dict(zip(columns, map(list, zip(*max(readings, key=len), strict=True)), strict=False))


def bar_fields(numbers: Numbers) -> Fields:
    """The columns that behave as a bar's open, high, low, close and volume, if any do."""
    if len(numbers) > MAX_FIELDS:
        return {}
    fields = next(filter(None, (_range(numbers, four) for four in combinations(numbers, 4))), {})
    positive = [i for i in numbers if min(numbers[i]) > 0]
    for price in [fields["close"]] if fields else positive:
        for other in numbers:
            if _is_volume(numbers[other], numbers[price]):
                return {"close": price, **fields, "volume": other}
    return fields


def of_one_instrument(numbers: Numbers) -> bool:
    """Whether the columns hold a bar's fields or an identifier, and so are not tickers' closes."""
    fixed = (values[0] for values in numbers.values() if len(values) > 9 and len(set(values)) == 1)
    has_id = any(v > 999 and v.is_integer() for v in fixed)
    return has_id or bool(bar_fields(numbers))


def tied(first: list[float], second: list[float]) -> bool:
    """Whether two columns stay together as a bid and an ask do, or an open and a close.

    Two tickers soon drift apart by many times a day's move. A few rows can only show nearness.
    """
    if min(*first, *second) <= 0:
        return False
    gaps = [log(a / b) for a, b in zip(first, second, strict=True)]
    usual_gap = median(map(abs, gaps))
    if len(gaps) < FEW_ROWS or usual_gap > 0.1:
        return usual_gap < 0.05
    move = median(abs(log(a / b)) for column in (first, second) for a, b in pairwise(column))
    drift = median(abs(gap - median(gaps)) for gap in gaps)
    change = median(abs(a - b) for a, b in pairwise(gaps))
    return drift < 0.1 * move or (usual_gap < 4 * move and drift < 1.2 * change)


def shares_behind(numbers: Numbers, volume: int, close: int) -> int:
    """The column of shares traded: `volume`, unless that is another column times the close."""
    if volume not in numbers or close not in numbers or 0.8 < median(numbers[close]) < 1.25:
        return volume
    for column, values in numbers.items():
        rows = zip(numbers[volume], values, numbers[close], strict=True)
        ratios = [money / (shares * price) for money, shares, price in rows if shares * price]
        if column != close and len(ratios) > 2 and all(0.85 < ratio < 1.15 for ratio in ratios):
            return column
    return volume


def _range(numbers: Numbers, four: tuple[int, ...]) -> Fields:
    """Of four prices, one is always the highest and one the lowest, and the others cross."""
    low, first, second, high = sorted(four, key=lambda i: sum(numbers[i]))
    bars = list(zip(*(numbers[i] for i in (low, first, second, high)), strict=True))
    if not all(0 < bar[0] == min(bar) and bar[3] == max(bar) < 2 * bar[0] for bar in bars):
        return {}
    rises = {bar[1] < bar[2] for bar in bars}
    if len(rises) < 2 or median(bar[3] / bar[0] for bar in bars) > 1.15:
        return {}
    return {"open": min(first, second), "high": high, "low": low, "close": max(first, second)}


def _is_volume(values: list[float], prices: list[float]) -> bool:
    """Whole numbers, far above the prices, that leap from day to day as no price does."""
    if len(values) < 5 or not all(value.is_integer() for value in values):
        return False
    leaps = [abs(after - before) / max(before, after, 1) for before, after in pairwise(values)]
    return median(leaps) > (0.03 if median(values) > 100 * median(prices) else 0.1)
