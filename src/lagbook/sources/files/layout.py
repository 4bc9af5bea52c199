"""Finds the header among a file's first rows, and says which column holds what."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lagbook.errors import InputError
from lagbook.sources.files.columns import Columns, renamed
from lagbook.sources.files.dates import is_date
from lagbook.sources.files.names import VALUES, key, meaning, rank
from lagbook.sources.files.numbers import CURRENCIES, is_number
from lagbook.sources.files.quoting import shown, some

HEAD_ROWS = 60  # the header lies within this many rows that are not blank

Series = dict[str, int]  # our name → column
Label = tuple[str, str]  # what a column's header says: its ticker ("" if none) and its own name

_SYMBOL = re.compile(rf"(?!(?:{CURRENCIES})$)[A-Z0-9^][A-Z0-9.^=&:/_-]*(?: [A-Z]{{1,2}}\b.*)?")
_PAIR = re.compile(r"""\(['"](.*)['"], ['"](.*)['"]\)""")  # pandas: ('Close', 'AAPL')
_JOINT = re.compile(r"[._ :|/-]+")
_TICKER_LABELS = ("ticker", "tickers", "symbol", "symbols")
_INDEX = re.compile(r"|index|unnamed\d*|indexlevel\d+")


@dataclass(frozen=True)
class Layout:
    header: list[str]
    start: int  # how many rows, blank ones aside, lie above the body
    date: int
    ticker: int | None  # the column of tickers, in a long file
    series: dict[str, Series]  # by ticker, which is "" if the header names none

    @property
    def values(self) -> dict[int, str]:
        """Our name for each column of numbers."""
        return {column: name for s in self.series.values() for name, column in s.items()}

    def columns(self) -> dict[str, str]:
        """The file's header for each of our names."""
        first = {"ticker": self.ticker, "date": self.date}
        for name in VALUES:
            first[name] = next((s[name] for s in self.series.values() if name in s), None)
        return {name: self.header[i] for name, i in first.items() if i is not None}


def head_of(rows: Iterable[list[str]]) -> list[list[str]]:
    return list(islice(filter(any, rows), HEAD_ROWS))


def find(head: Sequence[list[str]], columns: Columns) -> Layout | None:
    """The layout under the first row that names a close, else under a row of tickers."""
    for index, row in enumerate(head if columns else []):
        names = renamed(row, columns)
        if names and (layout := _named([*head[:index], names, *head[index + 1 :]], index)):
            return replace(layout, header=row)
    for attempt in () if columns else (_named, _closes_only):
        for index, row in enumerate(head):
            if len(row) > 1 and (layout := attempt(head, index)):
                return layout
    return None


def not_found(head: Sequence[list[str]]) -> InputError:
    """Why `find` found nothing."""
    rows = [[cell for cell in row if cell] for row in head]
    if not rows:
        return InputError("the file is empty. Save or download it again.")
    likeliest = max(rows, key=lambda row: sum(meaning(cell) is not None for cell in row))
    return InputError(
        f"no header names both a date and a close (found: {some(likeliest, 8)}).\n"
        "Give a table of daily prices, with columns named Date and Close."
    )


def _named(head: Sequence[list[str]], index: int) -> Layout | None:
    """Columns named `Close`, `MSFT.Close`, or `Close` with its ticker in the row above or below."""
    header, start = list(head[index]), index + 1
    if start < len(head) and _is_tickers(head[start], header):
        pairs = zip(head[start], _filled(header), header, strict=True)
        labels = [(ticker, merged if ticker else own) for ticker, merged, own in pairs]
        start += 1
    elif index and _is_tickers(head[index - 1], header):
        labels = list(zip(_filled(head[index - 1]), header, strict=True))
    else:
        labels = _labels(header)
    names = [name for _, name in labels]
    if not any(map(_is_close, names)):
        return None
    if start < len(head) and meaning(head[start][0]) == "date" and not any(head[start][1:]):
        header[0] = names[0] = head[start][0]  # pandas names the dates in a row of their own
        start += 1
    if (date := _date_column(names, head[start:])) is None:
        return None

    columns = defaultdict(list)
    for column, (ticker, name) in enumerate(labels):
        if column != date and meaning(name) in VALUES:
            columns[ticker].append(column)
    series = {
        ticker: _choose(names, group)
        for ticker, group in columns.items()
        if any(_is_close(names[column]) for column in group)
    }
    if "" not in series:
        return Layout(header, start, date, None, series) if series else None
    listed = _choose(names, (i for i, name in enumerate(names) if meaning(name) == "ticker"))
    ticker = "" if listed else _titled(head[:index])
    return Layout(header, start, date, listed.get("ticker"), {ticker: series[""]})


def _closes_only(head: Sequence[list[str]], index: int) -> Layout | None:
    """A column of dates, and a column of closes under each ticker."""
    header, below = head[index], head[index + 1 :]
    date = _date_column(header, below)
    if date is None or any(map(is_date, header)):
        return None
    filled = [row for row in below if len(row) >= len(header)]
    columns = [
        i
        for i, name in enumerate(header)
        if i != date
        and not _INDEX.fullmatch(key(name))
        and (_SYMBOL.fullmatch(name) or any(is_number(row[i]) for row in filled))
    ]
    tickers = [header[i] for i in columns]
    symbols = sum(bool(_SYMBOL.fullmatch(ticker)) for ticker in tickers)
    lower_case = len(tickers) > 1 and all(re.fullmatch(r"[a-z]{1,5}", t) for t in tickers)
    known = [ticker for ticker in tickers if meaning(ticker)]  # LOW and OPEN are also tickers
    if (
        not tickers
        or (2 * symbols < len(tickers) and not lower_case)
        or 2 * len(known) > len(tickers)
        or not all(ticker.isupper() and key(ticker) != "high" for ticker in known)
        or not any(len(row) > columns[-1] and any(row[i] for i in columns) for row in below[:5])
    ):
        return None
    if len(set(tickers)) < len(tickers):
        raise _twice(next(ticker for ticker in tickers if tickers.count(ticker) > 1))
    return Layout(header, index + 1, date, None, {header[i]: {"close": i} for i in columns})


def _is_close(name: str) -> bool:
    return meaning(name) in ("close", "adj_close")


def _is_tickers(row: list[str], header: list[str]) -> bool:
    """Whether `row` is the other half of a two-row header, and not data, units or a title."""
    if len(row) != len(header) or not any(row[1:]) or any(map(is_date, row[:3])):
        return False
    if meaning(header[0]) == "ticker" or not all(meaning(cell) for cell in header[1:3] if cell):
        return False
    cells = [cell for cell in row[1:] if cell]
    symbols = all(map(_SYMBOL.fullmatch, cells))
    if key(row[0]) in _TICKER_LABELS:
        return symbols or all(row)
    return not row[0] and symbols and not any(map(is_number, cells))


def _filled(row: list[str]) -> list[str]:
    """A row with each merged cell repeated over the columns that it spans."""
    filled = row[:1]
    for cell in row[1:]:
        filled.append(cell or filled[-1])
    return filled


def _labels(header: list[str]) -> list[Label]:
    """The labels of a one-row header. Its cells name tickers only if no close stands alone."""
    alone = [("", cell) for cell in header]
    if any(map(_is_close, header)):
        return alone
    labels = [_label(cell) for cell in header]
    tickers = {ticker for ticker, name in labels if _is_close(name)}
    return labels if len(tickers) > 1 or all(map(_SYMBOL.fullmatch, tickers)) else alone


def _label(cell: str) -> Label:
    """Splits `BRK.B.Adj.Close`, `Close_MSFT` or `('Close', 'MSFT')`, at the longest known name."""
    if pair := _PAIR.fullmatch(cell):
        first, second = pair.groups()
        return (second, first) if meaning(first) and not first.isupper() else (first, second)
    options = []
    for joint in _JOINT.finditer(cell[:80]):
        left, right = cell[: joint.start()], cell[joint.end() :]
        options += [(t, n) for t, n in ((left, right), (right, left)) if t and meaning(n) in VALUES]
    return max(options, key=lambda o: (not o[1].isupper(), len(key(o[1]))), default=("", cell))


def _date_column(names: list[str], below: Sequence[list[str]]) -> int | None:
    """The column named as a date, else the first that holds dates under a name that is none."""
    if named := [i for i, name in enumerate(names) if meaning(name) == "date"]:
        return min(named, key=lambda i: rank(names[i]))
    first = below[0] if below else []
    pairs = enumerate(zip(names, first, strict=False))
    return next((i for i, (name, cell) in pairs if is_date(cell) and not is_date(name)), None)


def _choose(names: list[str], columns: Iterable[int]) -> Series:
    """The best of `columns` for each meaning."""
    chosen: Series = {}
    for column in sorted(columns, key=lambda i: rank(names[i])):
        best = chosen.setdefault(str(meaning(names[column])), column)
        if best != column and names[best].casefold() == names[column].casefold():
            raise _twice(names[column])
    return chosen


def _titled(above: Sequence[list[str]]) -> str:
    """The ticker in a line such as `Symbol: IBM` above the header."""
    for row in above:
        words = " ".join(row).replace(":", " ").split()
        if len(words) == 2 and key(words[0]) in _TICKER_LABELS:
            return words[1]
    return ""


def _twice(name: str) -> InputError:
    return InputError(f"two columns are named {shown(name)}. Remove or rename one.")
