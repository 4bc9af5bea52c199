"""Finds the header of a table of prices among a file's first rows."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from lagbook.sources.files.columns import EVERY, OPTION, Columns, positions, renamed, typed
from lagbook.sources.files.dates import is_date
from lagbook.sources.files.layout import (
    SYMBOL,
    Fields,
    Head,
    Layout,
    best_named,
    date_column,
    ticker_column,
    under,
)
from lagbook.sources.files.names import LETTERS, VALUES, counts_units, key, meaning
from lagbook.sources.files.numbers import has_own_size, is_number
from lagbook.sources.files.quoting import shown, some
from lagbook.sources.files.shapes import numbers_in, shares_behind
from lagbook.sources.files.units import scales, size
from lagbook.sources.files.unnamed import closes_only, headerless, holds_a_day, likely_columns

Label = tuple[str, str]  # what a column's header says: its ticker ("" if none) and its own name

_PAIR = re.compile(r"""\(['"](.*)['"], ['"](.*)['"]\)""")  # pandas: ('Close', 'AAPL')
_JOINT = re.compile(r"[._ :|/-]+")
_VOLUME_TITLE = re.compile(r"\bvolumes?( is| are)?[ :(]+in [^\s;)]+", re.IGNORECASE)
_FIGURE = re.compile(r"[2-9]|1(?![,. ]?00)")  # any digits but those of a unit such as 1,000
_TICKER_LABELS = ("ticker", "tickers", "symbol", "symbols")


@dataclass(frozen=True)
class PriceSearch:
    columns: Columns

    def find(self, head: Head) -> Layout | None:
        """The layout under a row that names a close, else under no header, else under tickers."""
        rows = [index for index, row in enumerate(head) if len(row) > 1]
        every = self.columns.get("close") == EVERY
        worded = [index for index in rows if not every and not _is_figures(head[index])]
        named = [found for index in worded if (found := self._named(head, index))]
        if named:
            return _main_table(head, named)
        if not every and (found := headerless(head, positions(self.columns))):
            return found if len(positions(self.columns)) == len(self.columns) else None
        wide = (closes_only(head, index, every) for index in rows if every or not self.columns)
        return next(filter(None, wide), None)

    def why_not(self, head: Head) -> str:
        header, likely = likely_columns(head)
        found = f"(found: {some([cell for cell in header if cell], 12)})"
        for name, wanted in self.columns.items():
            if wanted != EVERY and not any(renamed(row, {name: wanted}) for row in head):
                return f"no column is named {shown(wanted)} {found}.\nCorrect {OPTION}."
        remedy = f"Say which they are, as in {OPTION} date=Day,close=Last."
        if likely:
            given = {**likely, **self.columns}
            remedy = f"If this is right, give {OPTION} {typed(given)}"
            remedy += f" (or 'close={EVERY}' if each column is one ticker)."
        return f"no header names both a date and a close {found}.\n{remedy}"

    def _named(self, head: Head, index: int) -> Layout | None:
        if (names := renamed(head[index], self.columns)) is None:
            return None
        if positions(self.columns) and any(map(holds_a_day, head[index])):
            return None
        if {"o", "h", "l", "c"} <= set(map(key, names)) and len(names) < 12:
            spelled = [LETTERS.get(key(name), name) for name in names]
            names = names if closes_only(head, index) and "c" not in names else spelled
        if not (layout := _named(head, index, names, "volume" in self.columns)):
            return None
        header = [own or name for own, name in zip(head[index], layout.header, strict=True)]
        layout = replace(layout, header=header)
        return replace(layout, scales=_scales(layout, head))


def _scales(layout: Layout, head: Head) -> dict[int, float]:
    """By the headers, a row of units under them, or a title such as `Volume in thousands`."""
    above, below = head[: layout.start - 1], head[layout.start :]
    units = [row for row in below[:1] if not any(map(_FIGURE.search, row))]
    titles = (_VOLUME_TITLE.search(" ".join(row)) for row in above)
    title = next((found[0] for found in titles if found), "")
    found: dict[int, float] = {}
    for ticker, fields in layout.groups.items():
        headers = {}
        for name, i in fields.items():
            owner, own = _label(layout.header[i])
            headers[name] = own if ticker and owner == ticker else layout.header[i]
            headers[name] += "".join(f" ({unit})" for unit in under(i, units))
        if "volume" in fields and any(map(has_own_size, under(fields["volume"], below))):
            del headers["volume"]
        elif "volume" in fields and title and size(headers["volume"]) == 1:
            headers["volume"] = title
        found |= {fields[name]: scale for name, scale in scales(headers).items()}
    return found


def _is_figures(row: list[str]) -> bool:
    return 2 * sum(cell[:1].isdigit() and cell[-1].isdigit() for cell in row) > len(row)


def _main_table(head: Head, layouts: list[Layout]) -> Layout:
    """The first table, unless it is a summary of a row or two above a longer one."""
    ends = [layout.start - 1 for layout in layouts[1:]] + [len(head)]
    sizes = []
    for layout, end in zip(layouts, ends, strict=True):
        close = next(i for i, name in layout.values.items() if "close" in name)
        sizes.append(sum(map(is_number, under(close, head[layout.start : end]))))
    for layout, rows in zip(layouts, sizes, strict=True):
        if rows > 2 or (rows and rows == max(sizes)):
            return next(same for same in layouts if same.header == layout.header)
    return layouts[0]


def _named(head: Head, index: int, header: list[str], volume_given: bool) -> Layout | None:
    """Columns named `Close`, `MSFT.Close`, or `Close` with its ticker in a row above or below."""
    start = index + 1
    above = [row for row in head[max(index - 2, 0) : index] if _is_tickers(row, header)]
    if start < len(head) and _is_tickers(head[start], header):
        pairs = zip(head[start], _filled(header), header, strict=True)
        labels = [(ticker, merged if ticker else own) for ticker, merged, own in pairs]
        start += 1
    elif above:
        labels = list(zip(_filled(above[-1]), header, strict=True))
    else:
        labels = _labels(header)
    names = [name for _, name in labels]
    if not any(map(_is_close, names)):
        return None
    if start < len(head) and meaning(head[start][0]) == "date" and not any(head[start][1:]):
        header[0] = names[0] = head[start][0]  # pandas names the dates in a row of their own
        start += 1
    below = head[start:]
    if (date := date_column(names, below)) is None:
        return None

    columns = defaultdict(list)
    for column, (ticker, name) in enumerate(labels):
        if column != date and meaning(name) in VALUES:
            columns[ticker].append(column)
    groups = {
        ticker: _in_order(best_named(names, group))
        for ticker, group in columns.items()
        if any(_is_close(names[column]) for column in group)
    }
    if "" not in groups:
        return Layout(header, start, date, None, groups) if groups else None
    fields = groups[""] if volume_given else _with_shares(groups[""], names, below)
    listed = ticker_column(names, below)
    board = next((i for i, name in enumerate(names) if meaning(name) == "board"), None)
    if board is not None and listed is None and any(len(c) > 2 for c in under(board, below)):
        board = None  # these may be names of instruments, and not codes such as EQ
    ticker = _titled(head[:index]) if listed is None else ""
    return Layout(header, start, date, listed, {ticker: _in_order(fields)}, board)


def _with_shares(fields: Fields, names: list[str], below: Head) -> Fields:
    """`fields` with the volume in shares or coins, whatever the file calls its turnover."""
    volume = fields.get("volume", next((i for i, n in enumerate(names) if counts_units(n)), None))
    if volume is None:
        return fields
    close = fields.get("close", fields.get("adj_close", volume))
    others = [i for i, name in enumerate(names) if meaning(name) in (None, "volume")]
    return fields | {"volume": shares_behind(numbers_in(below, [close, *others]), volume, close)}


def _in_order(fields: Fields) -> Fields:
    return {name: fields[name] for name in VALUES if name in fields}


def _is_close(name: str) -> bool:
    return meaning(name) in ("close", "adj_close")


def _is_tickers(row: list[str], header: list[str]) -> bool:
    """Whether `row` is the other half of a two-row header, and not data, units or a title."""
    if len(row) != len(header) or not any(row[1:]) or any(map(is_date, row[:3])):
        return False
    if meaning(header[0]) == "ticker" or not all(meaning(cell) for cell in header[1:3] if cell):
        return False
    cells = [cell for cell in row[1:] if cell]
    symbols = all(map(SYMBOL.fullmatch, cells))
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
    return labels if len(tickers) > 1 or all(map(SYMBOL.fullmatch, tickers)) else alone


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


def _titled(above: Head) -> str:
    """The ticker in a line such as `Symbol: IBM` above the header."""
    for row in above:
        words = " ".join(row).replace(":", " ").split()
        if len(words) == 2 and key(words[0]) in _TICKER_LABELS:
            return words[1]
    return ""
