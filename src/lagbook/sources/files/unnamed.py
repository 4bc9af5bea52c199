"""Prices whose header names no close: a table of closes, or a file with no header at all."""

import re
from itertools import combinations, pairwise

from lagbook.sources.files import shapes
from lagbook.sources.files.dates import Dates, is_date, is_dated
from lagbook.sources.files.layout import (
    Fields,
    Head,
    Layout,
    check_distinct,
    date_column,
    numbered,
    ticker_column,
    under,
)
from lagbook.sources.files.names import (
    LETTERS,
    SYMBOL,
    VALUES,
    is_other_field,
    is_row_number,
    key,
    meaning,
)
from lagbook.sources.files.numbers import is_number

_BAR = ("open", "high", "low", "close", "volume")
_LONG_WORD = re.compile("[A-Z]{7,}")


def closes_only(head: Head, index: int, certain: bool = False) -> Layout | None:
    """A column of dates, and a column of closes under each ticker. `certain` is the user's word."""
    header, below = head[index], head[index + 1 :]
    date = date_column(header, below)
    if date is None or any(map(is_date, header)) or is_dated(header[date]):
        return None
    columns = [
        i
        for i, name in enumerate(header)
        if i != date
        and not is_row_number(name)
        and (SYMBOL.fullmatch(name) or any(map(is_number, under(i, below))))
    ]
    tickers = [header[i] for i in columns]
    if not any(
        len(row) > max(columns) and any(row[i] for i in columns) for row in below[:5] if columns
    ):
        return None
    if not certain and (_are_fields(tickers) or _behave_as_fields(header, below, columns)):
        return None
    ticker = ticker_column(header, below)
    if ticker is not None and any(map(is_number, under(ticker, below))) and ticker in columns:
        ticker = None  # CODE may be a ticker's own name
    if not certain and len(tickers) == 1 and not SYMBOL.fullmatch(tickers[0]):
        return Layout(header, index + 1, date, ticker, {"": {"close": columns[0]}})
    if ticker is not None and not certain:
        return None
    check_distinct(tickers)
    return Layout(header, index + 1, date, None, {header[i]: {"close": i} for i in columns})


def headerless(head: Head, given: Fields) -> Layout | None:
    """Rows of a date and a close, of a date and a whole bar, or of the columns `given`."""
    titles = next((i for i, row in enumerate(head) if any(row[1:])), 0)
    head = head[titles:]
    first = head[0] if head else []
    date = given.get("date", next((i for i, cell in enumerate(first) if is_date(cell)), None))
    if date is None or date >= len(first) or not re.fullmatch(r"\D{0,12}\d.*", first[date]):
        return None
    values = [i for i in range(date + 1, len(first)) if is_number(first[i])]
    ticker = given.get("ticker", 0 if date and not is_number(first[0]) and first[0] else None)
    fields = {name: given[name] for name in VALUES if name in given}
    if not fields and len(values) == 1:
        fields = {"close": values[0]}
    elif not fields and len(values) in (4, 5):
        fields = dict(zip(_BAR, values, strict=False))
        if shapes.bar_fields(shapes.numbers_in(head, values[:4])) != dict(
            zip(_BAR, values[:4], strict=False)
        ):
            return None
        if close_comes_first(head, date, [fields["open"], fields["close"]]):
            fields |= {"open": fields["close"], "close": fields["open"]}
    if not values or not {"close", "adj_close"} & set(fields) or max(fields.values()) >= len(first):
        return None
    return Layout(numbered(len(first)), titles, date, ticker, {"": fields})


def close_comes_first(head: Head, date: int, pair: list[int]) -> bool:
    """As yfinance orders them. An open lies nearer the close before than a close does the open."""
    dated = {day: row for row in head if (day := Dates().parse("".join(row[date : date + 1])))}
    ends = shapes.numbers_in([dated[day] for day in sorted(dated)], pair)
    if len(dated) < max(shapes.FEW_ROWS, len(head) - 1) or len(ends) < 2:
        return False
    days = list(pairwise(zip(*ends.values(), strict=True)))
    usual = sum(abs(today[0] - before[1]) for before, today in days)
    return usual > 1.5 * sum(abs(today[1] - before[0]) for before, today in days)


def holds_a_day(cell: str) -> bool:
    return is_date(cell) or bool(re.fullmatch(r"1\d{9}(000)*", cell))


def _behave_as_fields(header: list[str], below: Head, columns: list[int]) -> bool:
    """Whether the columns may be one stock's, such as its open and close in another language."""
    if len(columns) > shapes.MAX_FIELDS:
        return False
    numbers, doubtful = shapes.numbers_in(below, columns), set[int]()
    for first, second in combinations(numbers, 2):
        names = header[first], header[second]
        if not shapes.tied(numbers[first], numbers[second]):
            continue
        if not all(SYMBOL.fullmatch(name) and not _LONG_WORD.fullmatch(name) for name in names):
            return True
        if len(numbers[first]) >= shapes.FEW_ROWS and not _surely_tickers(*names):
            doubtful |= {first, second}
    return 2 * len(doubtful) > len(columns) or shapes.of_one_instrument(numbers)


def _surely_tickers(first: str, second: str) -> bool:
    """Symbols with a digit or a sign, or that begin alike as GOOG and GOOGL do, are no words."""
    alike = first.startswith(second[:3]) or second.startswith(first[:3])
    return alike or not (first + second).isalpha()


def _are_fields(names: list[str]) -> bool:
    """Whether headers are an instrument's fields. LOW and OPEN are also tickers, but Low is not."""
    known = [name for name in names if meaning(name) or is_other_field(name)]
    letters = sum(name in LETTERS for name in names)
    return 2 * (len(known) + letters) > len(names) or any(
        not n.isupper() or key(n) == "high" for n in known
    )
