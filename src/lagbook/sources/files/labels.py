"""Tickers in a header: joined to each column's name, in a row of their own, or in a title."""

import re

from lagbook.sources.files.dates import is_date
from lagbook.sources.files.layout import Head
from lagbook.sources.files.names import SYMBOL, VALUES, is_close, key, meaning
from lagbook.sources.files.numbers import is_number

Label = tuple[str, str]  # what a column's header says: its ticker ("" if none) and its own name

_PAIR = re.compile(r"""\(['"](.*)['"], ['"](.*)['"]\)""")  # pandas: ('Close', 'AAPL')
_JOINT = re.compile(r"[._ :|/-]+")
_TICKER_LABELS = ("ticker", "tickers", "symbol", "symbols")


def labels_of(head: Head, index: int, header: list[str]) -> tuple[list[Label], int]:
    """The label of each column under the row `index`, and the first row that lies below them."""
    below = index + 1
    if below < len(head) and _is_tickers(head[below], header):
        cells = zip(head[below], _filled(header), header, strict=True)
        return [(ticker, merged if ticker else own) for ticker, merged, own in cells], below + 1
    if above := [row for row in head[max(index - 2, 0) : index] if _is_tickers(row, header)]:
        return list(zip(_filled(above[-1]), header, strict=True)), below
    return _in_one_row(header), below


def split_label(cell: str) -> Label:
    """Splits `BRK.B.Adj.Close`, `Close_MSFT` or `('Close', 'MSFT')`, at the longest known name."""
    if pair := _PAIR.fullmatch(cell):
        first, second = pair.groups()
        return (second, first) if meaning(first) and not first.isupper() else (first, second)
    options = []
    for joint in _JOINT.finditer(cell[:80]):
        left, right = cell[: joint.start()], cell[joint.end() :]
        options += [(t, n) for t, n in ((left, right), (right, left)) if t and meaning(n) in VALUES]
    return max(options, key=lambda o: (not o[1].isupper(), len(key(o[1]))), default=("", cell))


def ticker_in_title(above: Head) -> str:
    """The ticker in a line such as `Symbol: IBM` above the header."""
    for row in above:
        words = " ".join(row).replace(":", " ").split()
        if len(words) == 2 and key(words[0]) in _TICKER_LABELS:
            return words[1]
    return ""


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


def _in_one_row(header: list[str]) -> list[Label]:
    """The labels of a one-row header. Its cells name tickers only if no close stands alone."""
    alone = [("", cell) for cell in header]
    if any(map(is_close, header)):
        return alone
    labels = [split_label(cell) for cell in header]
    tickers = {ticker for ticker, name in labels if is_close(name)}
    return labels if len(tickers) > 1 or all(map(SYMBOL.fullmatch, tickers)) else alone
