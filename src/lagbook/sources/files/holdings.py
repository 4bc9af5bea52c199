"""A file of holdings: tickers and their shares, without dates."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files import cells
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.layout import Head, Layout, under
from lagbook.sources.files.names import key
from lagbook.sources.files.numbers import is_number
from lagbook.sources.files.opening import opened
from lagbook.sources.files.quoting import shown, some
from lagbook.sources.files.spelling import decimal_mark
from lagbook.sources.files.units import size, without_size

# All are spelled as `key` gives them. Of two headers, the earlier one wins.
_TICKER_HEADERS = ("ticker", "symbol", "code", "instrument", "security", "stock", "holding")
_SHARES_HEADERS = ("shares", "quantity", "qty", "units", "position", "numberofshares", "holdings")
_SIDE_HEADERS = ("side", "direction", "longshort", "ls", "buysell")
_TYPE_HEADERS = ("positiontype", "type")  # these may hold a side, or something else altogether
_SHORT, _LONG = {"short", "sell", "shortsale", "sellshort"}, {"long", "l", "buy", "b", ""}

_TOTAL = re.compile(r"(\w+ )?totals?:?|summe|gesamt", re.IGNORECASE)


class Lot(NamedTuple):
    where: str  # for a message, as in "line 3"
    ticker: str  # as written
    shares: float | None  # negative if short; None if the cell is empty, `N/A` or the like


def read_holdings(path: Path) -> list[Lot]:
    """Reads any format that a price file may have. A refusal is an InputError that names the file.

    Titles, totals and footers are passed over, and two columns need no header.
    """
    with duckdb.connect() as con, opened(con, path, _HoldingsSearch()) as (grid, _):
        mark = decimal_mark(grid)
        return [_lot(grid, row, mark) for row in grid.body() if not _is_note(grid, row[1])]


class _HoldingsSearch:
    """A row's ticker tells it from a note, as a bar's date does, so it is the layout's `date`."""

    def find(self, head: Head) -> Layout | None:
        for index, row in enumerate(head):
            keys = [key(without_size(cell)) for cell in row]
            ticker, shares = (
                next((keys.index(name) for name in names if name in keys), None)
                for names in (_TICKER_HEADERS, _SHARES_HEADERS)
            )
            if ticker is not None and shares is not None:
                scales = {shares: size(row[shares])}
                return Layout(row, index + 1, ticker, None, {"": {"count": shares}}, scales=scales)
        if head and all(len(row) == 2 and is_number(row[1]) for row in head):
            return Layout(["ticker", "shares"], 0, 0, None, {"": {"count": 1}})
        return None

    def why_not(self, head: Head) -> str:
        return (
            f"no header names both ticker and shares (found: {some(max(head, key=len), 8)}). "
            "Rename the columns."
        )


def _is_note(grid: Grid, row: list[str]) -> bool:
    """Whether a row is no holding. One whose ticker follows a name, even `Total`, is one."""
    first, *others = filter(None, row)
    tickers = [cell for cell in under(grid.layout.date, [row]) if key(cell)]
    if tickers and tickers != [first]:
        return row == grid.layout.header
    prose = len(first.split()) > 1 and not any(map(is_number, others)) and not first.isupper()
    blank = not tickers and not any(map(is_number, row))
    return row == grid.layout.header or prose or blank or bool(_TOTAL.fullmatch(first))


def _lot(grid: Grid, row: Row, mark: str) -> Lot:
    layout, (line, texts) = grid.layout, row
    where = f"{grid.unit} {line}"
    if any(texts[len(layout.header) :]):
        raise cells.wrong_width(grid, row)
    texts = texts + [""] * (len(layout.header) - len(texts))
    if not cells.is_ticker(ticker := texts[layout.date]):
        raise InputError(f"{where} has no {layout.header[layout.date]}. Fill it in.")
    [count] = cells.numbers(grid, (line, texts), layout.values, mark)
    if count is None or not math.isfinite(count):
        return Lot(where, ticker, None)
    shares = round(count * max(layout.scales.values(), default=1), 12)
    return Lot(where, ticker, -abs(shares) if _is_short(where, layout.header, texts) else shares)


def _is_short(where: str, header: list[str], row: list[str]) -> bool:
    for name, cell in zip(map(key, header), row, strict=False):
        if name in _TYPE_HEADERS and key(cell) in _SHORT:
            return True
        if name in _SIDE_HEADERS and key(cell) not in _LONG:
            if key(cell) in _SHORT | {"s"}:
                return True
            raise InputError(f"{where}: the side {shown(cell)} is not known. Write long or short.")
    return False
